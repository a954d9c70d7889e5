import type { Feature } from "../../kit";
import { Names } from "./Names";
import "./summary.css";

function Summary() {
  return (
    <div class="panes">
      <Names />
    </div>
  );
}

export default (): Feature => ({
  needs: ["name-totals"],
  panels: [{ id: "summary", title: "Summary", order: 0, Content: Summary }],
});
