import type { Feature } from "../../kit";
import { Details } from "./Details";

export default (): Feature => ({
  needs: ["item"],
  panels: [{ id: "details", title: "Selection", order: 10, Content: Details }],
});
