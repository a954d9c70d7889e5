import { type Feature, highlightName, openPanel, type State } from "../../kit";
import { OneName } from "./OneName";
import "./name.css";

export default (state: State): Feature => {
  const show = (name?: string) => {
    if (name) highlightName(state, name);
    openPanel(state, "name");
  };
  return {
    applies: ({ counts }) => !!counts.spans,
    needs: ["name", "tree"],
    panels: [{ id: "name", title: "Name", order: 30, Content: OneName }],
    commands: [
      {
        title: "Show all calls of the selected name",
        key: "o",
        group: "Analyses",
        run: () => show(state.selected.value?.name),
      },
    ],
    ItemDetails: ({ item }) =>
      item.layer === "spans" && (
        <button onClick={() => show(item.name)}>All calls of this name</button>
      ),
  };
};
