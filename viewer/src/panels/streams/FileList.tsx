import { useEffect, useState } from "preact/hooks";
import { formatOffset, move, type OpenFile, remove } from "../../files/arranging";
import { fileLabels } from "../../files/labels";
import { chooseToAppend } from "../../files/sending";
import {
  Await,
  Failure,
  formatDuration,
  formatTime,
  Icon,
  IconButton,
  Menu,
  MenuItem,
  messageOf,
  PanelBar,
  type TimeRange,
  useRoute,
  useViewer,
} from "../../kit";
import { mayHaveGuests } from "./guests";

function Extent({ range }: { range: TimeRange }) {
  const { start, end } = useViewer().state.trace.value;
  const percent = (ns: bigint) => `${(100 * Number(ns)) / Math.max(Number(end - start), 1)}%`;
  return (
    <div class="streams-extent" aria-hidden="true">
      <div
        style={{ left: percent(range.start - start), width: percent(range.end - range.start) }}
      />
    </div>
  );
}

function OffsetField(props: { label: string; offset: bigint; onChange: (text: string) => void }) {
  const applied = formatOffset(props.offset);
  const [text, setText] = useState(applied);
  useEffect(() => setText(applied), [applied]);
  return (
    <input
      type="text"
      aria-label={`Offset of ${props.label}`}
      autocomplete="off"
      spellcheck={false}
      value={text}
      onFocus={(event) => event.currentTarget.select()}
      onInput={(event) => setText(event.currentTarget.value)}
      onChange={(event) => props.onChange(event.currentTarget.value)}
    />
  );
}

function Rows({ files, attempt }: { files: OpenFile[]; attempt: (work: Promise<void>) => void }) {
  const { state } = useViewer();
  const trace = state.trace.value;
  const labels = new Map(fileLabels(trace));
  const [a, b] = [state.markers.a.value, state.markers.b.value];
  return files.map(({ name, path, range, offset_ns: offset }, source) => {
    const label = labels.get(source) ?? name;
    const moveBy = (ns: bigint) => attempt(move(state, source, formatOffset(offset + ns)));
    const other = source === 0 ? 1 : 0;
    const theirs = files[other]?.range;
    return (
      <tr key={source}>
        <th scope="row" class="name" title={path ?? undefined}>
          {label} <span class="muted">{trace.sources[source]?.format}</span>
        </th>
        <td class="streams-number">{range && formatTime(range.start - trace.start)}</td>
        <td class="streams-number">{range && formatDuration(range.end - range.start)}</td>
        <td>{range && <Extent range={range} />}</td>
        <td>
          <OffsetField
            label={label}
            offset={offset}
            onChange={(text) => attempt(move(state, source, text))}
          />
        </td>
        <td>
          <Menu label={`Move ${label}`} icon="more">
            <MenuItem
              disabled={!range || !theirs}
              onClick={() => range && theirs && moveBy(theirs.start - range.start)}
            >
              Start with {labels.get(other)}
            </MenuItem>
            <MenuItem disabled={!a || !b} onClick={() => a && b && moveBy(a.ts - b.ts)}>
              Move it from marker B to marker A
            </MenuItem>
            <MenuItem disabled={offset === 0n} onClick={() => moveBy(-offset)}>
              Clear the offset
            </MenuItem>
          </Menu>
          <IconButton
            icon="close"
            label={`Remove ${label}`}
            onClick={() => attempt(remove(state, source))}
          />
        </td>
      </tr>
    );
  });
}

export function FileList({ onStack }: { onStack: () => void }) {
  const { state } = useViewer();
  const files = useRoute<OpenFile[]>("files", {});
  const [error, setError] = useState("");
  const attempt = (work: Promise<void>) => {
    setError("");
    work.catch((failure: unknown) => setError(messageOf(failure)));
  };
  return (
    <div class="stack streams">
      <PanelBar>
        <button onClick={() => chooseToAppend(state)}>
          <Icon name="plus" />
          Append a file
        </button>
        {mayHaveGuests(state.trace.value) && <button onClick={onStack}>Stack guest CPUs</button>}
        <span class="muted">An offset, such as -3ms or 1.5s, moves a file in time.</span>
      </PanelBar>
      {error && <Failure message={error} />}
      <Await loaded={files}>
        {(all) => (
          <div class="streams-files">
            <table aria-label="Files">
              <thead>
                <tr>
                  <th>File</th>
                  <th class="streams-number">Start</th>
                  <th class="streams-number">Duration</th>
                  <th>Place in the trace</th>
                  <th>Offset</th>
                  <td />
                </tr>
              </thead>
              <tbody>
                <Rows files={all} attempt={attempt} />
              </tbody>
            </table>
          </div>
        )}
      </Await>
    </div>
  );
}
