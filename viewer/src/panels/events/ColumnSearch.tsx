import { useState } from "preact/hooks";
import { Check, type Column, Dialog, Icon, Select } from "../../kit";
import type { Filter } from "./filter";
import type { EventRow } from "./pages";

const SEARCHED = ["name", "info", "task", "tid", "cpu", "flags"];
const MATCHES: [string, string][] = [
  ["has", "contains"],
  ["is", "is exactly"],
  ["lacks", "does not contain"],
];

export function ColumnSearch(props: { search: Filter["search"]; columns: Column<EventRow>[] }) {
  const { column, match, text, narrows } = props.search;
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  const options = SEARCHED.flatMap((id) => props.columns.filter((each) => each.id === id)).map(
    ({ id, title }) => [id, title] as const,
  );
  return (
    <>
      <button class={text.value && "events-set"} onClick={() => setOpen(true)}>
        <Icon name="search" />
        <span class="name events-sought">{text.value ? `Search: ${text.value}` : "Search"}</span>
      </button>
      {open && (
        <Dialog title="Search one column" onClose={close}>
          <div class="events-facet">
            <input
              type="text"
              aria-label="Text to look for"
              placeholder="Text to look for"
              spellcheck={false}
              value={text.value}
              onInput={(event) => (text.value = event.currentTarget.value)}
              onKeyDown={(event) => {
                if (event.key !== "Enter") return;
                event.preventDefault();
                close();
              }}
            />
            <Select
              label="Column"
              options={options}
              value={column.value}
              onChange={(id) => (column.value = id)}
            />
            <Select
              label="A row matches if it"
              options={MATCHES}
              value={match.value}
              onChange={(how) => (match.value = how)}
            />
            <Check
              label="Hide the other rows"
              value={narrows.value}
              onChange={(on) => (narrows.value = on)}
            />
          </div>
          <footer>
            <button onClick={() => (text.value = "")}>Clear the text</button>
            <button class="primary" onClick={close}>
              Done
            </button>
          </footer>
        </Dialog>
      )}
    </>
  );
}
