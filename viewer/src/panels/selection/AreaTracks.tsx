import {
  Await,
  type Column,
  goToTrack,
  Notice,
  pathOf,
  Table,
  type TrackTotal,
  useRoute,
  useViewer,
} from "../../kit";

/** What each track holds within the selected area. */
export function AreaTracks() {
  const { state } = useViewer();
  const loaded = useRoute<{ tracks: TrackTotal[] }>("track-totals", state.scope.value);
  const { byId } = state.tree.value;
  const columns: Column<TrackTotal>[] = [
    { id: "track", title: "Track", value: (row) => pathOf(byId.get(row.track_id)) },
    {
      id: "busy",
      title: "In spans",
      help: "The time in the range that its outermost spans cover",
      kind: "duration",
      value: (row) => (row.spans ? row.busy_ns : null),
    },
    { id: "share", title: "Of the range", kind: "share", value: (row) => row.share },
    {
      id: "off",
      title: "Off the CPU",
      kind: "duration",
      value: (row) => row.off_cpu_ns,
      hidden: !state.trace.value.sources.some(({ tables }) => tables.context_switches),
    },
    { id: "spans", title: "Spans", kind: "count", value: (row) => row.spans },
    {
      id: "others",
      title: "Other rows",
      help: "Instants, samples, values and the like",
      kind: "count",
      value: (row) => row.others,
    },
  ];
  return (
    <Await loaded={loaded}>
      {({ tracks }) => (
        <Table
          id="tracks"
          label="Selected tracks"
          columns={columns}
          rows={tracks}
          onActivate={(row) => goToTrack(state, row.track_id)}
          empty={<Notice title="The area is empty">Widen it, or make it intersecting.</Notice>}
        >
          <h2>{state.area.value ? "The selected area" : "The whole trace"}</h2>
          <span class="muted">Click a span or an instant for its details.</span>
        </Table>
      )}
    </Await>
  );
}
