import { signal } from "@preact/signals";
import { type Feature, openPanel, plural, type State } from "../../kit";
import { plotsOf } from "../../plots/store";
import { onTimeline } from "../../plots/timeline";
import { Chooser } from "./Chooser";
import { PickedShape } from "./PickedShape";
import { PlotList } from "./PlotList";
import "./plots.css";

export default (state: State): Feature => {
  const plots = plotsOf(state);
  const choosing = signal(false);
  const choose = () => (choosing.value = true);
  if (state.source.capabilities.has("plots/list")) plots.start();
  return {
    ...onTimeline(state, plots),
    needs: ["plots/list"],
    panels: [
      { id: "plots", title: "Plots", order: 55, Content: () => <PlotList onAdd={choose} /> },
    ],
    commands: [{ title: "Plot a field or a latency", key: "l", group: "Panels", run: choose }],
    Toolbar: () => (
      <>
        {plots.unloaded.value.length > 0 && (
          <button class="badge info" onClick={() => openPanel(state, "plots")}>
            {plural(plots.unloaded.value.length, "plugin")} not loaded
          </button>
        )}
        {choosing.value && <Chooser onClose={() => (choosing.value = false)} />}
      </>
    ),
    ItemDetails: PickedShape,
  };
};
