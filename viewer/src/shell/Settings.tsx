import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { unitsOffered } from "../state/commands";
import { drawEverything } from "../state/drawing-less";
import { plural } from "../time/format";
import { useViewer } from "../ui/context";
import { Check, Choice, Select } from "../ui/controls";
import { Dialog } from "../ui/popups";

type Options<Value> = (readonly [Value, string])[];

const DEPTHS: Options<number> = [
  [0, "automatic"],
  ...[1, 2, 3, 4, 6, 8, 16, 32, 64].map((rows) => [rows, plural(rows, "row")] as const),
];
const WIDTHS: Options<number> = [
  [0, "draw them all"],
  ...[2, 4, 8, 16, 32].map((pixels) => [pixels, `${pixels} px`] as const),
];

const boundTo = <Value,>(setting: Signal<Value>) => ({
  value: setting.value,
  onChange: (value: Value) => (setting.value = value),
});

function Either<Value>(props: { label: string; setting: Signal<Value>; options: Options<Value> }) {
  return (
    <div class="control">
      <span aria-hidden="true">{props.label}</span>
      <Choice label={props.label} options={props.options} {...boundTo(props.setting)} />
    </div>
  );
}

const Group = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <section>
    <h3>{title}</h3>
    {children}
  </section>
);

export function Settings({ onClose }: { onClose: () => void }) {
  const { state } = useViewer();
  const units = unitsOffered(state).map((name) => [name, name] as const);
  return (
    <Dialog title="Settings" onClose={onClose}>
      <div class="settings">
        <Group title="Look and feel">
          <Either
            label="Theme"
            setting={state.theme}
            options={[
              ["light", "Light"],
              ["dark", "Dark"],
            ]}
          />
          <Either
            label="Colours"
            setting={state.ownColors}
            options={[
              [true, "The trace’s own"],
              [false, "Colour-blind-safe"],
            ]}
          />
          <Either
            label="Thread ids"
            setting={state.hexThreadIds}
            options={[
              [false, "Decimal"],
              [true, "Hexadecimal"],
            ]}
          />
          <Either
            label="The wheel"
            setting={state.wheelZooms}
            options={[
              [true, "Zooms"],
              [false, "Scrolls"],
            ]}
          />
          <Select label="Unit for this trace" options={units} {...boundTo(state.unit)} />
        </Group>
        <Group title="What the timeline draws">
          <Select label="Depth of a track" options={DEPTHS} {...boundTo(state.depthLimit)} />
          <Select
            label="Hide spans narrower than"
            options={WIDTHS}
            {...boundTo(state.narrowestSpan)}
          />
          <div class="settings-checks">
            <Check label="Labels" {...boundTo(state.showLabels)} />
            <Check label="Instants" {...boundTo(state.showInstants)} />
            <Check label="Flows" {...boundTo(state.showFlows)} />
            <Check label="Context switches" {...boundTo(state.showSwitches)} />
          </div>
        </Group>
      </div>
      <footer class="settings-footer">
        <span class="muted">The panels still count everything.</span>
        <button onClick={() => drawEverything(state)}>Draw everything</button>
      </footer>
    </Dialog>
  );
}
