import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { fileLabels } from "../../files/labels";
import { sourceOfTrack } from "../../files/rebasing";
import {
  Check,
  type Column,
  Failure,
  formatCount,
  goToTime,
  goToTrack,
  Notice,
  rangeOf,
  select,
  Select,
  setMarker,
  type State,
  Table,
  useRoute,
  useShown,
  useViewer,
} from "../../kit";
import { lookUp, plotsOf } from "../../plots/store";
import type { Filter } from "./filter";
import { ColumnSearch } from "./ColumnSearch";
import { FilterBar } from "./FilterBar";
import { MatchSteps } from "./MatchSteps";
import { type EventRow, Pages } from "./pages";

const FOLLOW_DELAY_MS = 150;
const MOST_SAVED_ROWS = 10_000;

function MarkerButtons({ row }: { row: EventRow }) {
  const { state } = useViewer();
  return (["a", "b"] as const).map((which) => {
    const isHere = state.markers[which].value?.id === row.id;
    return (
      <button
        class="events-marker"
        tabIndex={-1}
        aria-label={`Marker ${which.toUpperCase()}`}
        aria-pressed={isHere}
        onClick={(event) => {
          event.stopPropagation();
          setMarker(state, which, isHere ? null : { ts: row.ts, id: row.id });
        }}
      >
        {which.toUpperCase()}
      </button>
    );
  });
}

function columnsFor(state: State): Column<EventRow>[] {
  const hidden = !state.trace.value.tracks.some(({ kind }) => kind === "cpu");
  const trackName = ({ track_id }: EventRow) => state.tree.value.byId.get(track_id)?.name ?? null;
  const files = new Map(fileLabels(state.trace.value));
  const markersOn = ({ id }: EventRow) =>
    (["a", "b"] as const).filter((which) => state.markers[which].value?.id === id).join("");
  return [
    { id: "number", title: "#", kind: "count", value: (row) => row.number },
    {
      id: "marker",
      title: "Marker",
      width: 62,
      value: markersOn,
      render: (row) => <MarkerButtons row={row} />,
    },
    { id: "ts", title: "Time", kind: "time", value: (row) => row.ts },
    {
      id: "file",
      title: "File",
      width: 110,
      hidden: files.size < 2,
      value: (row) => files.get(sourceOfTrack(row.track_id)) ?? null,
    },
    { id: "cpu", title: "CPU", kind: "count", width: 52, hidden, value: (row) => row.cpu },
    {
      id: "task",
      title: hidden ? "Track" : "Task",
      width: 140,
      value: (row) => row.comm ?? trackName(row),
    },
    { id: "tid", title: hidden ? "TID" : "PID", width: 70, value: (row) => row.task },
    { id: "flags", title: "Flags", width: 60, hidden, value: (row) => row.flags },
    { id: "name", title: "Event", kind: "name", width: 190, value: (row) => row.name },
    { id: "dur", title: "Duration", kind: "duration", hidden: !hidden, value: (row) => row.dur },
    { id: "info", title: "Fields", grows: true, value: (row) => row.info },
    { id: "id", title: "Id", kind: "number", hidden: true, value: (row) => row.id },
  ];
}

/** Where the list should be: at the selected event if that is in view, or else at the view. */
function useAnchor(follows: boolean): { ts: bigint; id?: number } | null {
  const { state } = useViewer();
  const { start, end } = rangeOf(state.view.value);
  const [settled, setSettled] = useState(start);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(start), FOLLOW_DELAY_MS);
    return () => clearTimeout(timer);
  }, [start]);
  const item = state.selected.value;
  const isInView = item && item.ts <= end && item.ts + (item.dur ?? end - item.ts) >= start;
  if (item && (isInView || !follows)) return { ts: item.ts, id: item.id };
  return follows ? { ts: settled } : null;
}

function List({ filter }: { filter: Filter }) {
  const { state } = useViewer();
  const follows = state.keep("events.follow", true);
  const given = filter.forList.value;
  const count = useRoute<{ size: number; tables: string[] }>("events/count", { filter: given });
  const size = count.value?.size ?? 0;
  const pages = useMemo(() => new Pages(state, given, size), [count.value]);
  const visible = useRef({ first: 0, end: 0 });
  useEffect(() => pages.require(visible.current.first, visible.current.end), [pages]);

  const anchor = useAnchor(follows.value);
  const asked = anchor && size > 0 && !count.busy ? { filter: given, ...anchor } : null;
  const found = useRoute<{ position: number }>("events/position", asked).value;
  // The table scrolls no further than it must, so a row reaches the top by way of a later one.
  const [stops, setStops] = useState<number[]>([]);
  useEffect(() => {
    if (!found) return;
    const { first, end } = visible.current;
    const row = Math.min(found.position, size - 1);
    const isInPlace = anchor?.id !== undefined && row >= first && row < end;
    const ahead = anchor?.id === undefined ? end - first : Math.floor((end - first) / 2);
    setStops(isInPlace ? [row] : [Math.min(row + ahead, size - 1), row]);
  }, [found]);
  useEffect(() => {
    if (stops.length > 1) setStops(stops.slice(1));
  }, [stops]);

  const activate = ({ id, ts, track_id }: EventRow) =>
    void lookUp(state, [id]).then(([item]) => {
      select(state, item?.id ?? null);
      goToTime(state, ts);
      goToTrack(state, track_id);
    });
  const { start, end } = rangeOf(state.view.value);
  const picked = plotsOf(state).picked.value;
  const partners = picked?.ids.includes(state.selectedId.value ?? NaN) ? picked.ids : [];
  const rowClass = ({ id, ts, dur }: EventRow) => {
    if (partners.includes(id)) return "events-picked";
    return ts > end || ts + (dur ?? 0n) < start ? "events-outside" : "";
  };
  const allRows = () => {
    const isCut = size > MOST_SAVED_ROWS;
    if (isCut) state.announce(`Only ${formatCount(MOST_SAVED_ROWS)} rows, from the top one on`);
    return pages.read(isCut ? visible.current.first : 0, MOST_SAVED_ROWS);
  };
  const error = count.error ?? filter.timeline.value.error;
  const tables = count.value?.tables ?? [];
  const columns = columnsFor(state);
  const whyEmpty = state.area.value
    ? "No event in the selected area passes the filter. Widen the area, or clear it."
    : "No event passes the filter.";
  return (
    <Table
      id="events"
      label="Events"
      columns={columns}
      rows={error === undefined ? pages : []}
      current={stops[0]}
      onVisible={(first, last) => {
        visible.current = { first, end: last };
        pages.require(first, last);
      }}
      onActivate={activate}
      rowClass={rowClass}
      allRows={allRows}
      empty={
        error === undefined ? (
          <Notice>{count.value ? whyEmpty : "Working it out…"}</Notice>
        ) : (
          <Failure message={error} />
        )
      }
    >
      <FilterBar filter={filter} />
      <ColumnSearch search={filter.search} columns={columns} />
      <MatchSteps filter={filter} onFound={activate} />
      {(tables.length > 1 || filter.table.value) && (
        <Select
          label="Table"
          options={[["", "recorded"], ...tables.map((name) => [name, name] as const)]}
          value={filter.table.value}
          onChange={(table) => (filter.table.value = table)}
        />
      )}
      <Check label="Follow" value={follows.value} onChange={(on) => (follows.value = on)} />
      {((count.busy && count.value) || pages.isFetching.value) && (
        <span class="muted">Working…</span>
      )}
    </Table>
  );
}

/** It reads the view, so while hidden it would redraw on every pan for nothing. */
export const EventList = ({ filter }: { filter: Filter }) =>
  useShown() ? <List filter={filter} /> : null;
