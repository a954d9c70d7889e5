import { hasCalls } from "../../analysis/choices";
import { type Feature, highlightName, openPanel, type State } from "../../kit";
import { Flame, isAroundOneName } from "./Flame";
import "./flame.css";

export default (state: State): Feature => {
  const show = (around: boolean) => {
    isAroundOneName(state).value = around;
    openPanel(state, "flame");
  };
  const name = () => state.selected.value?.name ?? state.highlighted.value;
  return {
    applies: hasCalls,
    needs: ["tree"],
    panels: [{ id: "flame", title: "Flame graph", order: 25, Content: Flame }],
    commands: [
      { title: "Show the flame graph", key: "g", group: "Analyses", run: () => show(false) },
      {
        title: "Show the callers and callees of the selected name",
        key: "shift+g",
        group: "Analyses",
        enabled: () => name() !== "",
        run() {
          highlightName(state, name());
          show(true);
        },
      },
    ],
  };
};
