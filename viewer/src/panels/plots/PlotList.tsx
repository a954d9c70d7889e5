import { fileLabels } from "../../files/labels";
import { sourceOfTrack } from "../../files/rebasing";
import {
  Check,
  Failure,
  formatCount,
  goToTrack,
  IconButton,
  Menu,
  MenuItem,
  Notice,
  PanelBar,
  plural,
  useRoute,
  useViewer,
} from "../../kit";
import { plotsOf } from "../../plots/store";
import { OWN_TRACK, type Plot } from "../../plots/types";
import { Unloaded } from "./Unloaded";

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

/** Switches a plot on and off in each of the files that it has tracks in. */
function Files({ plot }: { plot: Plot }) {
  const { state } = useViewer();
  const plots = plotsOf(state);
  const sources = new Set(plot.tracks.map(sourceOfTrack));
  const files = fileLabels(state.trace.value).filter(([source]) => sources.has(source));
  const on = files.filter(([source]) => plots.isOnIn(plot.key, source));
  if (files.length < 2 && on.length === files.length) return null;
  const share = on.length < files.length ? `${on.length} of ` : "";
  return (
    <Menu label={`Files of ${plot.name}`} text={`in ${share}${plural(files.length, "file")}`}>
      {files.map(([source, label]) => {
        const isOn = plots.isOnIn(plot.key, source);
        return (
          <MenuItem stays checked={isOn} onClick={() => plots.showIn(plot.key, source, !isOn)}>
            {label}
          </MenuItem>
        );
      })}
    </Menu>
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
      <Unloaded />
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
                  value={!plot.dormant && !plots.hidden.value.includes(plot.key)}
                  onChange={(on) => plots.show(plot.key, on)}
                />
                {plot.origin !== "chosen" && <span>{plot.origin}</span>}
                <Status plot={plot} share={shares.value?.[plot.key]} />
                <Files plot={plot} />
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
