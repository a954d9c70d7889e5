import { type Feature, useViewer } from "../../kit";
import { Findings } from "./Findings";
import { Names } from "./Names";
import "./summary.css";

function Summary() {
  const { counts } = useViewer().state.trace.value;
  return (
    <div class="panes">
      <Findings />
      {Boolean(counts.spans) && <Names />}
    </div>
  );
}

export default (): Feature => ({
  needs: ["name-totals"],
  panels: [{ id: "summary", title: "Summary", order: 0, Content: Summary }],
});
