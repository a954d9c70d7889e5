import type { Feature, State } from "../../kit";
import { queryTracks } from "./query-tracks";
import { Sql } from "./Sql";
import "./sql.css";

export default (state: State): Feature => ({
  needs: ["query"],
  panels: [{ id: "sql", title: "SQL", order: 80, Content: Sql }],
  ...queryTracks(state),
});
