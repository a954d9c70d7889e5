/** Small parts that several panels share. */
import type { ComponentChildren } from "preact";
import { colorOfName } from "../timeline/colors";
import { useViewer } from "./context";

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
  theme: "M13.5 9.5A5.8 5.8 0 016.5 2.5a5.8 5.8 0 107 7z",
  help: "M5.5 5.5a2.5 2.5 0 113.8 2.1C8.5 8.1 8 8.6 8 9.8M8 12.8v.2",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  close: "M4 4l8 8M12 4l-8 8",
};

export function Icon({ name }: { name: keyof typeof ICONS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function IconButton(props: {
  icon: keyof typeof ICONS;
  label: string;
  onClick: () => void;
  disabled?: boolean;
}) {
  const { icon, label, ...rest } = props;
  return (
    <button class="quiet square" aria-label={label} title={label} {...rest}>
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
