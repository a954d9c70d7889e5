import type { Feature } from "../../kit";
import { Summary } from "./Summary";

export default (): Feature => ({
  needs: ["summary"],
  panels: [{ id: "summary", title: "Summary", order: 0, Content: Summary }],
});
