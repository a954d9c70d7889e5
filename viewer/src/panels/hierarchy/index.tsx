import { hasCalls } from "../../analysis/choices";
import { type Feature, openPanel, type State } from "../../kit";
import { Calls } from "./Calls";
import { modeOf } from "./controls";
import { Loops } from "./Loops";
import { Parallel } from "./Parallel";
import { PerFrame } from "./PerFrame";
import "./hierarchy.css";

export default (state: State): Feature => {
  const mode = modeOf(state);
  function Hierarchy() {
    if (mode.value === "frames") return <PerFrame />;
    if (mode.value === "loops") return <Loops />;
    if (mode.value === "parallel") return <Parallel />;
    const shown = ["bottom-up", "flat"].includes(mode.value) ? mode.value : "top-down";
    return <Calls key={shown} mode={shown} />;
  }
  const show = (title: string, wanted: string, key?: string) => ({
    title,
    key,
    group: "Analyses",
    run() {
      mode.value = wanted;
      openPanel(state, "hierarchy");
    },
  });
  return {
    applies: hasCalls,
    needs: ["tree"],
    panels: [{ id: "hierarchy", title: "Hierarchy", order: 20, Content: Hierarchy }],
    commands: [
      show("Show the call tree", "top-down", "h"),
      {
        ...show("Show the calls bottom-up", "bottom-up"),
        replaces: { command: "traceglass tree --mode bottom-up", words: "The bottom-up hierarchy" },
      },
      show("Show the totals of each name", "flat"),
      show("Show the calls of each frame", "frames"),
      show("Show the folded loops", "loops"),
    ],
  };
};
