/** Small parts that several panels share. */
import type { ComponentChildren } from "preact";
import { colorOfName } from "../timeline/colors";
import { type Loaded, useViewer } from "./context";

/** Strokes on a 16 by 16 grid. */
const ICONS = {
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  right: "M6 4l4 4-4 4",
  collapse: "M4.5 2.5L8 6l3.5-3.5M4.5 13.5L8 10l3.5 3.5",
  expand: "M4.5 6L8 2.5 11.5 6M4.5 10L8 13.5l3.5-3.5",
  fit: "M2 3v10M14 3v10M4.5 8h7M6.5 6l-2 2 2 2M9.5 6l2 2-2 2",
  flow: "M2 4c6 0 3 8 11 8M11 9.5l2.5 2.5-2.5 2.5",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5L14 14",
  filter: "M2.5 4h11M4.5 8h7M6.5 12h3",
  settings:
    "M2 4.5h6.5M12 4.5h2M2 11.5h2M7.5 11.5H14M10.2 2.8a1.7 1.7 0 100 3.4 1.7 1.7 0 000-3.4zM5.8 9.8a1.7 1.7 0 100 3.4 1.7 1.7 0 000-3.4z",
  theme: "M13.5 9.5A5.8 5.8 0 016.5 2.5a5.8 5.8 0 107 7z",
  help: "M5.5 5.5a2.5 2.5 0 113.8 2.1C8.5 8.1 8 8.6 8 9.8M8 12.8v.2",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  close: "M4 4l8 8M12 4l-8 8",
  none: "",
  left: "M10 4L6 8l4 4",
  check: "M3.5 8.5l3 3 6-7",
  plus: "M8 3v10M3 8h10",
  more: "M3.4 8h.2M7.9 8h.2M12.4 8h.2",
  columns: "M2.5 3h11v10h-11zM6.2 3v10M9.8 3v10",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  save: "M8 2.5v8M5 7.5l3 3 3-3M3 13.5h10",
  open: "M2 4h4l1.5 1.5H14V13H2z",
  share: "M8 10V2.5M5.5 5L8 2.5 10.5 5M5 7.5H3.5v6h9v-6H11",
  pin: "M6 2.5h4l-.5 4 2.5 3H4l2.5-3zM8 9.5V14",
  bookmark: "M4.5 2.5h7v11L8 11l-3.5 2.5z",
  command: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  play: "M5 3l8 5-8 5z",
  stop: "M4 4h8v8H4z",
  record: "M8 4a4 4 0 100 8 4 4 0 000-8z",
  info: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 7.5V11M8 5v.1",
  edit: "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
  highlight: "M8 5.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5zM8 1.5V3M8 13v1.5M1.5 8H3M13 8h1.5",
  grip: "M6 4h.1M10 4h.1M6 8h.1M10 8h.1M6 12h.1M10 12h.1",
  taller: "M3 9.5V13h3.5M13 6.5V3H9.5M3 13l4-4M13 3L9 7",
};

export type IconName = keyof typeof ICONS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" data-name={name} viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function IconButton(props: {
  icon: IconName;
  label: string;
  onClick: () => void;
  disabled?: boolean;
  pressed?: boolean;
}) {
  const { icon, label, pressed, ...rest } = props;
  return (
    <button class="quiet square" aria-label={label} title={label} aria-pressed={pressed} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

/** Says why there is nothing to show. */
export function Notice({ title, children }: { title?: string; children: ComponentChildren }) {
  return (
    <p class="notice">
      {title && <strong>{title}</strong>}
      {children}
    </p>
  );
}

export const Code = ({ text }: { text: string }) => <code>{text}</code>;

/** Text that is also written for a terminal, with names between backticks. */
export const Prose = ({ text, Quoted = Code }: { text: string; Quoted?: typeof Code }) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <Quoted text={part} /> : part));

export function Failure({ message }: { message: string }) {
  return (
    <pre class="failure" role="alert">
      {message}
    </pre>
  );
}

export function Swatch({ name }: { name: string }) {
  const background = colorOfName(name, useViewer().state.theme.value);
  return <span class="swatch" style={{ background }} />;
}

export type Fact = [term: string, value: ComponentChildren];

/** A list of terms and values. One whose value is null is left out. */
export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts.map(
        ([term, value]) =>
          value !== null && (
            <div>
              <dt>{term}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** The row of controls at the top of a panel. A `Table` has its own. */
export const PanelBar = ({ children }: { children: ComponentChildren }) => (
  <div class="panel-bar">{children}</div>
);

/** Shows what was loaded, or else the error, or that it is on its way. Fills its parent. */
export function Await<Value>(props: {
  loaded: Loaded<Value>;
  children: (value: Value) => ComponentChildren;
}) {
  const { value, error, busy } = props.loaded;
  if (error !== undefined) return <Failure message={error} />;
  return (
    <div class="stack" aria-busy={busy}>
      {value === undefined ? <Notice>Working it out…</Notice> : props.children(value)}
    </div>
  );
}

interface Options<Value> {
  label: string;
  /** The text of each value. */
  options: readonly (readonly [value: Value, text: string])[];
  value: Value;
  onChange: (value: Value) => void;
}

/** One of a few, all in sight. */
export function Choice<Value>({ label, options, value, onChange }: Options<Value>) {
  return (
    <div class="choice" role="group" aria-label={label}>
      {options.map(([each, text]) => (
        <button aria-pressed={each === value} onClick={() => onChange(each)}>
          {text}
        </button>
      ))}
    </div>
  );
}

/** One of many. */
export function Select<Value>({ label, options, value, onChange }: Options<Value>) {
  return (
    <label class="control">
      <span aria-hidden="true">{label}</span>
      <select
        aria-label={label}
        value={options.findIndex(([each]) => each === value)}
        onChange={(event) => {
          const chosen = options[event.currentTarget.selectedIndex];
          if (chosen) onChange(chosen[0]);
        }}
      >
        {options.map(([, text], index) => (
          <option value={index}>{text}</option>
        ))}
      </select>
    </label>
  );
}

export function Check(props: { label: string; value: boolean; onChange: (on: boolean) => void }) {
  return (
    <label class="control">
      <input
        type="checkbox"
        checked={props.value}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}

export function SearchField(props: {
  label: string;
  value: string;
  onChange: (text: string) => void;
  onEnter?: (backwards: boolean) => void;
}) {
  return (
    <div class="field">
      <Icon name="search" />
      <input
        aria-label={props.label}
        placeholder={props.label}
        autocomplete="off"
        spellcheck={false}
        value={props.value}
        onInput={(event) => props.onChange(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter") props.onEnter?.(event.shiftKey);
          if (event.key === "Escape") event.currentTarget.blur();
        }}
      />
    </div>
  );
}
