/** What a query's columns mean to the timeline, going by their names. */
import { goToItem, goToTrack, pointOut, type QueryResult, type State } from "../../kit";

export type Row = QueryResult["rows"][number];

export const wholeNumber = (text: string | null | undefined) =>
  text && /^-?\d+(\.\d*)?$/.test(text) ? BigInt(text.split(".")[0] ?? "") : null;

export function fieldsOf({ columns }: QueryResult) {
  const at = (name: string, numeric = true) =>
    columns.findIndex((column) => column.name === name && (column.numeric || !numeric));
  return {
    id: at("id"),
    ts: at("ts"),
    dur: at("dur"),
    track: at("track_id"),
    value: at("value"),
    name: at("name", false),
  };
}

export type Fields = ReturnType<typeof fieldsOf>;

/** An `id` counts only beside a `ts`: tracks and sources have ids too. */
export function goToRow(state: State, fields: Fields, row: Row): void {
  const [id, ts, dur, track] = [fields.id, fields.ts, fields.dur, fields.track].map((index) =>
    wholeNumber(row[index]),
  );
  if (typeof id === "bigint" && fields.ts >= 0) return goToItem(state, Number(id));
  if (typeof track === "bigint") goToTrack(state, Number(track));
  if (typeof ts === "bigint") pointOut(state, ts, dur);
}
