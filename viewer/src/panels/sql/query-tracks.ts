/** Queries that have become tracks. Their SQL is kept with the view, and run again on opening. */
import { signal } from "@preact/signals";
import { colorsOf, type Feature, keepLoaded, messageOf, plural, type State } from "../../kit";
import { QueryMarks } from "./query-marks";

export const ROW_LIMIT = 100_000;

function queriesOf(state: State) {
  return state.keep<string[]>("sql.tracks", [], {
    save: (all) => all,
    load: (saved) => (saved as unknown[]).filter((each) => typeof each === "string"),
  });
}

export function addQueryTrack(state: State, sql: string): void {
  const queries = queriesOf(state);
  if (!queries.value.includes(sql)) queries.value = [...queries.value, sql];
  state.filter.value = "";
  state.scroll.value = 0;
}

export function queryTracks(state: State): Pick<Feature, "tracks" | "busy"> {
  const queries = queriesOf(state);
  const results = signal<ReadonlyMap<string, QueryMarks | string>>(new Map());

  let placed = state.placement.peek();
  keepLoaded(state, "query", () => {
    const [wanted, placement] = [queries.value, state.placement.value];
    return async (abort) => {
      const current = placement === placed ? [...results.value] : [];
      results.value = new Map(current.filter(([sql]) => wanted.includes(sql)));
      placed = placement;
      for (const sql of wanted.filter((each) => !results.value.has(each))) {
        const result = await state.source
          .query(sql, ROW_LIMIT, abort)
          .then((rows) => new QueryMarks(state, rows), messageOf);
        if (abort.aborted) return;
        results.value = new Map(results.value).set(sql, result);
      }
    };
  });

  return {
    busy: () => queries.value.some((sql) => !results.value.has(sql)),
    tracks: () =>
      queries.value.map((sql, index) => {
        const result = results.value.get(sql) ?? "Running…";
        const marks = typeof result === "string" ? null : result;
        const cut = marks?.truncated ? ` (first ${plural(ROW_LIMIT, "row")})` : "";
        return {
          key: `sql ${sql}`,
          name: `Query ${index + 1}${cut}`,
          description: sql,
          height: marks?.height ?? 18,
          draw(sheet, frame, box): void {
            if (typeof result !== "string") return result.draw(sheet, frame, box);
            sheet.ctx.fillStyle = colorsOf(state.theme.value).muted;
            sheet.ctx.fillText(result, 8, box.y + 13);
          },
          hit: (at, frame, box) => marks?.hit(at, frame, box) ?? null,
          remove: () => (queries.value = queries.value.filter((each) => each !== sql)),
        };
      }),
  };
}
