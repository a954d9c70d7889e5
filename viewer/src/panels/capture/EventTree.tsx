import { useMemo, useState } from "preact/hooks";
import { Check, Icon, SearchField } from "../../kit";
import { groupBy } from "../../state/tree";

const MOST_FOUND = 300;

const systemOf = (event: string) => event.split(":", 1)[0] ?? "";

interface Props {
  /** Each as system:event. */
  offered: string[];
  /** A system whose events are all chosen goes by its own name. */
  chosen: string[];
  onChange: (chosen: string[]) => void;
}

/** The kernel's events, by system. */
export function EventTree({ offered, chosen, onChange }: Props) {
  const [text, setText] = useState("");
  const [unfolded, setUnfolded] = useState<string[]>([]);
  const systems = useMemo(() => groupBy(offered, systemOf), [offered]);
  const sought = text.trim().toLowerCase();
  const found = offered.filter((event) => event.toLowerCase().includes(sought));
  const isOn = (event: string) => chosen.includes(event) || chosen.includes(systemOf(event));
  const tick = (system: string, events: string[], on: boolean) => {
    const all = systems.get(system) ?? [];
    const own = all.filter((event) => (events.includes(event) ? on : isOn(event)));
    const others = chosen.filter((each) => systemOf(each) !== system);
    onChange([...others, ...(own.length === all.length ? [system] : own)]);
  };
  return (
    <div class="capture-events">
      <SearchField label="Find an event" value={text} onChange={setText} />
      <ul aria-label="The kernel's events">
        {[...groupBy(found, systemOf)].map(([system, events]) => {
          const count = events.filter(isOn).length;
          const isOpen =
            unfolded.includes(system) !== (sought !== "" && found.length <= MOST_FOUND);
          const others = unfolded.filter((each) => each !== system);
          return (
            <li key={system}>
              <div>
                <button
                  class="quiet square"
                  aria-label={`Events of ${system}`}
                  aria-expanded={isOpen}
                  onClick={() =>
                    setUnfolded(unfolded.includes(system) ? others : [...others, system])
                  }
                >
                  <Icon name={isOpen ? "down" : "right"} />
                </button>
                <label class="control">
                  <input
                    type="checkbox"
                    checked={count === events.length}
                    indeterminate={count > 0 && count < events.length}
                    onChange={(event) => tick(system, events, event.currentTarget.checked)}
                  />
                  {system}
                </label>
                <span class="muted hint">
                  {count > 0 && `${count} of `}
                  {events.length}
                </span>
              </div>
              {isOpen &&
                events.map((event) => (
                  <Check
                    key={event}
                    label={event.slice(system.length + 1)}
                    value={isOn(event)}
                    onChange={(on) => tick(system, [event], on)}
                  />
                ))}
            </li>
          );
        })}
        {found.length === 0 && <li class="muted">No event has that in its name.</li>}
      </ul>
    </div>
  );
}
