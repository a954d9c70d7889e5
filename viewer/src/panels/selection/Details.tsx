import {
  type Fact,
  Facts,
  fitSelection,
  type Flow,
  formatDuration,
  formatExact,
  formatTime,
  highlightName,
  IconButton,
  type Item,
  openPanel,
  pathOf,
  type Place,
  reveal,
  select,
  useViewer,
} from "../../kit";

function PlaceLink({ place }: { place: Place }) {
  const { state } = useViewer();
  return (
    <button class="link" onClick={() => reveal(state, place)}>
      {place.name || "(no name)"}
    </button>
  );
}

function timing(item: Item): Fact[] {
  const { dur, self_dur: self } = item;
  const length = item.fine?.length ?? dur;
  if (item.layer !== "spans") return length ? [["Duration", formatExact(length)]] : [];
  if (dur === null)
    return [["Duration", <span class="unfinished">Unfinished: it never ended</span>]];
  const share = dur > 0n && (
    <span class="muted"> {((100 * Number(self)) / Number(dur)).toFixed(0)}%</span>
  );
  return [
    ["Duration", formatExact(length ?? dur)],
    ["Self time", self === null ? null : [formatExact(self), share]],
  ];
}

function shareOfParent({ dur, parent, track_id: track }: Item) {
  if (dur === null || !parent?.dur || parent.track_id !== track) return null;
  return <span class="muted"> {((100 * Number(dur)) / Number(parent.dur)).toFixed(0)}% of it</span>;
}

function FlowList({ item }: { item: Item }) {
  const { state } = useViewer();
  const fact = (flow: Flow): Fact => {
    const leaves = flow.from.id === item.id;
    const other = leaves ? flow.to : flow.from;
    const track = state.tree.value.byId.get(other.track_id)?.name;
    const notes = [track, flow.name, formatDuration(flow.to_ts - flow.from_ts)].filter(Boolean);
    return [
      leaves ? "To" : "From",
      [<PlaceLink place={other} />, <span class="muted"> {notes.join(" · ")}</span>],
    ];
  };
  return <Facts facts={item.flows.map(fact)} />;
}

export function Details() {
  const { state } = useViewer();
  const item = state.selected.value;
  if (!item) return null;
  const isHighlighted = state.highlighted.value === item.name;
  const isExplained = state.features.value.some((each) => each.explainsArguments?.(item));
  const facts: Fact[] = [
    ...timing(item),
    ["Start", formatTime(item.ts - state.trace.value.start, item.fine?.fraction)],
    ["Track", pathOf(state.tree.value.byId.get(item.track_id))],
    ["Parent", item.parent && [<PlaceLink place={item.parent} />, shareOfParent(item)]],
    ["Category", item.category || null],
    [
      "Source",
      item.file && (
        <button class="link" onClick={() => openPanel(state, "source")}>
          {item.line === null ? item.file : `${item.file}:${item.line}`}
        </button>
      ),
    ],
    ["Timestamp", `${item.ts} ns`],
    ["Id", String(item.id)],
  ];
  return (
    <div class="details">
      <header>
        <h2>{item.name || "(no name)"}</h2>
        <span class="muted">{{ spans: "span", events: "instant" }[item.layer] ?? item.layer}</span>
        <IconButton icon="fit" label="Zoom to the selection" onClick={() => fitSelection(state)} />
        <IconButton
          icon="highlight"
          label="Highlight all of this name"
          pressed={isHighlighted}
          onClick={() => highlightName(state, isHighlighted ? null : item.name)}
        />
        <IconButton icon="close" label="Deselect" onClick={() => select(state, null)} />
      </header>
      <section>
        <Facts facts={facts} />
      </section>
      {item.args.length > 0 && !isExplained && (
        <section class="arguments">
          <h3>Arguments</h3>
          <Facts facts={item.args} />
        </section>
      )}
      {item.flows.length > 0 && (
        <section class="flows">
          <h3>Flows</h3>
          <FlowList item={item} />
        </section>
      )}
      {state.features.value.map(({ ItemDetails }) => ItemDetails && <ItemDetails item={item} />)}
    </div>
  );
}
