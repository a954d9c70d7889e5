import type { Feature } from "../../kit";
import { Values } from "./Values";

export default (): Feature => ({
  needs: ["values"],
  panels: [{ id: "values", title: "Values", order: 60, Content: Values }],
});
