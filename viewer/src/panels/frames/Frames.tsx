import type { Signal } from "@preact/signals";
import { frameChoices, frameParameters, stripBounds, threadLabel } from "../../analysis/choices";
import { chosenFrame, FrameList } from "../../analysis/FrameList";
import { type FrameRow, type FramesReply, useRows } from "../../analysis/replies";
import {
  Await,
  Check,
  type Column,
  Facts,
  formatCount,
  formatDuration,
  highlightName,
  Notice,
  PanelBar,
  plural,
  Table,
  useRoute,
  useViewer,
} from "../../kit";

interface Difference {
  name: string;
  self: number;
  typical_self: number;
  count: number;
  typical_count: number;
}

const COLUMNS: Column<Difference>[] = [
  { id: "name", title: "Name", kind: "name", value: (row) => row.name },
  { id: "more", title: "More", kind: "duration", value: (row) => row.self - row.typical_self },
  { id: "self", title: "Self", kind: "duration", value: (row) => row.self },
  { id: "typical", title: "Typical", kind: "duration", value: (row) => row.typical_self },
  { id: "count", title: "Calls", kind: "count", width: 64, value: (row) => row.count },
  { id: "usual", title: "Usually", kind: "count", width: 76, value: (row) => row.typical_count },
];

function Differences({ frame }: { frame: FrameRow }) {
  const { state } = useViewer();
  const loaded = useRoute<{ differences: Difference[]; off_cpu: number | null }>("frame", {
    tracks: state.scope.value.tracks,
    span: frameParameters(state).span,
    number: frame.number,
  });
  return (
    <Await loaded={loaded}>
      {({ differences, off_cpu }) => (
        <Table
          id="frame-differences"
          label="What differed from a typical frame"
          columns={COLUMNS}
          rows={differences}
          onActivate={(row) => row.count > 0 && highlightName(state, row.name)}
          empty={<Notice>Nothing took longer than in a typical frame.</Notice>}
        >
          <strong>What grew in frame {formatCount(frame.number)}</strong>
          {!!off_cpu && <span class="muted">{formatDuration(off_cpu)} off the CPU</span>}
        </Table>
      )}
    </Await>
  );
}

function Figures({ frames }: { frames: Extract<FramesReply, { why_none: null }> }) {
  const time = (value: number | null) => (value === null ? null : formatDuration(value));
  const times = (...values: number[]) => values.map(time).join(" · ");
  const share = ((100 * frames.over_budget) / frames.count).toFixed(1);
  const missed = frames.missed_deadlines;
  return (
    <div class="frames-figures">
      <Facts
        facts={[
          ["Rate", frames.rate === null ? null : `${frames.rate.toFixed(1)} fps`],
          ["Over budget", `${formatCount(frames.over_budget)} (${share}%)`],
          ["Budget", `${time(frames.budget)}, ${frames.budget_reason}`],
          ["Median, mean", times(frames.median, frames.mean)],
          ["p90, p99", times(frames.p90, frames.p99)],
          ["Min, max", times(frames.min, frames.max)],
          ["Period", time(frames.period)],
          [
            "Jitter",
            frames.jitter
              ? `${time(frames.jitter)}, at worst ${time(frames.max_jitter)}`
              : time(frames.jitter),
          ],
          ["Missed deadlines", missed === null ? null : formatCount(missed)],
        ]}
      />
    </div>
  );
}

function Setting(props: { label: string; value: Signal<string>; isTime?: boolean }) {
  return (
    <label class="control">
      {props.label}
      <span class={props.isTime ? "field frames-time" : "field frames-span"}>
        <input
          placeholder="auto"
          inputMode={props.isTime ? "decimal" : "text"}
          spellcheck={false}
          value={props.value.value}
          onInput={(event) => (props.value.value = event.currentTarget.value)}
        />
      </span>
    </label>
  );
}

export function Frames({ strip }: { strip: { isShown(): boolean; toggle(): void } }) {
  const { state } = useViewer();
  const { span, budget, period } = frameChoices(state);
  const { low, high } = stripBounds(state);
  const loaded = useRoute<FramesReply>("frames", {
    ...state.scope.value,
    ...frameParameters(state),
  });
  const frames = useRows<FrameRow>(loaded.value);
  const frame = chosenFrame(state, frames);
  const name = state.selected.value?.name ?? state.highlighted.value;
  const found = loaded.value?.why_none === null ? loaded.value : null;
  return (
    <div class="stack">
      <PanelBar>
        <Setting label="Frame span" value={span} />
        <Setting label="Budget in ms" value={budget} isTime />
        <Setting label="Period in ms" value={period} isTime />
        {found && <Check label="Strip" value={strip.isShown()} onChange={() => strip.toggle()} />}
        {found && strip.isShown() && (
          <>
            <Setting label="from ms" value={low} isTime />
            <Setting label="to ms" value={high} isTime />
          </>
        )}
        {name && name !== span.value && (
          <button class="frames-use" onClick={() => (span.value = name)}>
            <span class="name">Take {name} as the frame</span>
          </button>
        )}
        {found && (
          <span class="muted name">
            {plural(found.count, "frame")}: {found.source}, on {threadLabel(state, found.thread)}
            {found.is_guess && " (a guess)"}
          </span>
        )}
      </PanelBar>
      <Await loaded={loaded}>
        {(reply) =>
          reply.why_none !== null ? (
            <Notice title="There are no frames">{reply.why_none}</Notice>
          ) : (
            <div class="panes">
              <Figures frames={reply} />
              <FrameList id="frames" frames={frames} budget={reply.budget} slowestFirst>
                {frames.length < reply.count && <span class="muted">The slowest</span>}
              </FrameList>
              {frame && <Differences frame={frame} />}
            </div>
          )
        }
      </Await>
    </div>
  );
}
