import type { Feature } from "../../kit";
import { Diagnostics } from "./Diagnostics";
import "./diagnostics.css";

export default (): Feature => ({
  panels: [{ id: "diagnostics", title: "Diagnostics", order: 90, Content: Diagnostics }],
});
