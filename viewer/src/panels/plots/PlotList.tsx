import {
  Check,
  Failure,
  formatCount,
  goToTrack,
  IconButton,
  Notice,
  PanelBar,
  plural,
  useRoute,
  useViewer,
} from "../../kit";
import { plotsOf } from "../../plots/store";
import { OWN_TRACK, type Plot } from "../../plots/types";

/** What a plot has in the selected area. */
interface Share {
  count: number;
  tracks: number[];
}

function Status({ plot, share }: { plot: Plot; share?: Share }) {
  const { state } = useViewer();
  const { tracks } = share ?? plot;
  const [first] = tracks;
  if (plot.error !== null) return null;
  if (plot.dormant) return <span>off, since it takes a while in so long a trace</span>;
  if (share?.count === 0) return <span>nothing in the selected area</span>;
  if (first === undefined)
    return <span>{plot.ready ? "no event matches" : "working it out…"}</span>;
  const reveal = () => {
    const shown = state.tree.value.nodes.find(({ id }) => tracks.includes(id));
    if (first === OWN_TRACK || !shown) state.scroll.value = 0;
    else goToTrack(state, shown.id);
  };
  return (
    <>
      <button class="link" onClick={reveal}>
        {share && `${formatCount(share.count)} in the selected area, `}
        on {plural(tracks.length, "track")}
      </button>
      {plot.across_losses > 0 && (
        <span>{plural(plot.across_losses, "pair")} across lost events left out</span>
      )}
    </>
  );
}

export function PlotList({ onAdd }: { onAdd: () => void }) {
  const { state } = useViewer();
  const plots = plotsOf(state);
  const scope = state.scope.value;
  const canCount = scope.start !== undefined && state.source.capabilities.has("plots/shares");
  // The versions are there to ask again when a plot has changed.
  const versions = plots.all.value.map(({ version }) => version);
  const shares = useRoute<Record<string, Share | undefined>>(
    "plots/shares",
    canCount ? { ...scope, versions } : null,
  );
  return (
    <div class="stack">
      <PanelBar>
        <button class="primary" onClick={onAdd}>
          Add a plot
        </button>
        <span class="muted">
          To write your own in Python, run <code>traceglass view TRACE --plugin FILE.py</code>
        </span>
      </PanelBar>
      {shares.error && <Failure message={shares.error} />}
      {plots.all.value.length === 0 ? (
        <Notice title="No plots yet">
          Plot a field of any event, or the latency from one event to another.
        </Notice>
      ) : (
        <ul class="plots-list">
          {plots.all.value.map((plot) => (
            <li key={plot.key}>
              <div class="plots-line">
                <Check
                  label={plot.name}
                  value={plots.shown.value.includes(plot)}
                  onChange={(on) => plots.show(plot.key, on)}
                />
                {plot.origin !== "chosen" && <span>{plot.origin}</span>}
                <Status plot={plot} share={shares.value?.[plot.key]} />
                {plot.origin === "chosen" && (
                  <IconButton
                    icon="close"
                    label={`Remove ${plot.name}`}
                    onClick={() => plots.remove(plot)}
                  />
                )}
              </div>
              {plot.error !== null && <Failure message={plot.error} />}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
