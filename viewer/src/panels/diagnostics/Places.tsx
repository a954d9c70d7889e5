import {
  type Column,
  formatCount,
  goToItem,
  goToTrack,
  Notice,
  pathOf,
  plural,
  pointOut,
  Table,
  useViewer,
} from "../../kit";

/** A span that never ended or, without an id, a loss. */
interface Damaged {
  ts: bigint;
  dur: bigint | null;
  track_id: number;
  id: number | null;
  name: string | null;
  lost: number | null;
}

export interface Damage {
  /** For each diagnostic, its places; null if it has no time. */
  in_area: (number | null)[];
  /** Whether the trace has any, in the area or not. */
  has_places: boolean;
  place_count: number;
  places: Damaged[];
}

function whatHappened({ id, name, lost }: Damaged): string {
  if (id !== null) return `${name || "(no name)"} never ended`;
  return lost === null ? "Data lost" : `${plural(lost, "record")} lost`;
}

export function Places({ damage: { places, place_count: count } }: { damage: Damage }) {
  const { state } = useViewer();
  const { byId } = state.tree.value;
  const columns: Column<Damaged>[] = [
    { id: "ts", title: "Start", kind: "time", value: (row) => row.ts },
    { id: "what", title: "What", value: whatHappened },
    { id: "track", title: "Track", value: (row) => pathOf(byId.get(row.track_id)) },
  ];
  const show = ({ id, track_id: track, ts, dur }: Damaged) => {
    goToTrack(state, track);
    if (id === null) pointOut(state, ts, dur);
    else goToItem(state, id);
  };
  return (
    <div class="stack">
      <Table
        id="damage"
        label="Places of damage"
        columns={columns}
        rows={places}
        onActivate={show}
        empty={<Notice>The area has no lost data and no unfinished span.</Notice>}
      >
        <h2>Where{state.area.value && " in the area"}</h2>
        {count > places.length && <span class="muted">The first of {formatCount(count)}</span>}
      </Table>
    </div>
  );
}
