import { signal } from "@preact/signals";
import { type Feature, openPanel, type State } from "../../kit";
import type { Choices } from "./changes";
import { Compare } from "./Compare";
import "./compare.css";

export default (state: State): Feature => {
  /** Null unless the server has another side to compare the trace with. */
  const first = signal<Choices | null>(null);
  const isLinked = location.hash.length > 1;
  if (state.source.capabilities.has("compared")) {
    state.source.call<Choices | null>("compared", {}).then(
      (reply) => {
        first.value = reply;
        if (!reply || isLinked) return;
        openPanel(state, "compare");
        state.panelEnlarged.value = true;
      },
      () => {}, // the status line tells of a server that does not answer
    );
  }
  const Content = () => first.value && <Compare first={first.value} />;
  return {
    applies: () => first.value !== null,
    needs: ["comparison", "distributions"],
    panels: [{ id: "compare", title: "Compare", order: 5, Content }],
    commands: [
      { title: "Show the comparison", group: "Analyses", run: () => openPanel(state, "compare") },
    ],
  };
};
