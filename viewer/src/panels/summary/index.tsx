import type { Feature } from "../../kit";
import { Findings } from "./Findings";
import { Names } from "./Names";
import "./summary.css";

function Summary() {
  return (
    <div class="panes">
      <Findings />
      <Names />
    </div>
  );
}

export default (): Feature => ({
  needs: ["name-totals"],
  panels: [{ id: "summary", title: "Summary", order: 0, Content: Summary }],
});
