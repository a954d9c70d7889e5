import type { Feature } from "../../kit";
import { Pipeline } from "./Pipeline";
import "./pipeline.css";

export default (): Feature => ({
  applies: (trace) => trace.sources.some(({ tables }) => "gst_raw_proctime" in tables),
  needs: ["pipeline"],
  panels: [{ id: "pipeline", title: "Pipeline", order: 40, Content: Pipeline }],
});
