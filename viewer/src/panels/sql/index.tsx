import type { Feature } from "../../kit";
import { Sql } from "./Sql";

export default (): Feature => ({
  needs: ["query"],
  panels: [{ id: "sql", title: "SQL", order: 80, Content: Sql }],
});
