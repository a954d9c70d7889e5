import { type Feature, Notice, openPanel, type State, useViewer } from "../../kit";
import { AreaTracks } from "./AreaTracks";
import { Details } from "./Details";
import { stepCommands } from "./stepping";

function Selection() {
  const { state } = useViewer();
  if (state.selectedId.value !== null) return <Details />;
  if (state.source.capabilities.has("track-totals")) return <AreaTracks />;
  return <Notice title="Nothing is selected">Click a span or an instant.</Notice>;
}

export default (state: State): Feature => ({
  needs: ["item"],
  panels: [{ id: "details", title: "Selection", order: 10, Content: Selection }],
  inspector: { panel: "details", shown: () => state.selected.value !== null, Content: Details },
  commands: [
    ...(state.source.capabilities.has("step") ? stepCommands(state) : []),
    {
      title: "Show what each track holds",
      replaces: { command: "traceglass summary", words: "The Selection panel" },
      run() {
        state.selectedId.value = null;
        openPanel(state, "details");
      },
    },
  ],
});
