/** The data source of a one-file report; see docs/html-report.md. */
import { withExactTimes, type WrittenDescription } from "../http";
import type { DataSource, Parameters } from "../source";
import type { Description, FileNotes, TrackTotal } from "../types";
import { Answers, type Listed, searchedTree } from "./answers";
import { type Area, nameTotals, trackTotals } from "./area";
import { Lookup, type StepRequest } from "./lookup";
import { Pack, type PackedSheet } from "./packing";
import { plotDrawing } from "./plots";
import { firstFrom, Rows, type WrittenLane } from "./rows";
import { cutTile } from "./tiles";

/** Their panels open in any file, even if it is to say that the answer did not fit. */
const ALWAYS = [
  ...["item", "search", "flows", "step", "span-at", "fine-extent", "name-totals", "track-totals"],
  ...["name", "frame", "values", "instructions/annotation"],
];

interface Contents {
  trace: WrittenDescription;
  notes: Omit<FileNotes, "thinned">;
  lanes: WrittenLane[];
  sheets: Record<string, PackedSheet>;
  answers: Listed[];
  ranks: number[][];
}

type Routes = Partial<Record<string, (given: Parameters) => unknown>>;

function eventRoutes(answers: Answers): Routes {
  type Page = { rows: { ts: bigint; id: number }[] };
  let all: Promise<Page> | undefined;
  const listed = async (given: Parameters) => {
    await answers.get("events/count", { filter: given.filter });
    return (await (all ??= answers.get<Page>("events/page"))).rows;
  };
  return {
    async "events/page"(given) {
      const { first, count } = given as { first: number; count: number };
      return { rows: (await listed(given)).slice(first, first + count) };
    },
    async "events/position"(given) {
      const [rows, { ts, id = -1 }] = [await listed(given), given as { ts: bigint; id?: number }];
      const isLater = (row = { ts, id }) => row.ts > ts || (row.ts === ts && row.id >= id);
      return { position: firstFrom(0, rows.length, (at) => isLater(rows[at])) };
    },
  };
}

/** Outside the time that was selected, the file holds nothing. */
function withinWindow(counts: number[], { start, end, window }: Description): number[] {
  if (!window) return counts;
  const binOf = (ts: bigint) => (Number(ts - start) / Number(end - start)) * counts.length;
  const [first, last] = [Math.floor(binOf(window.start)), binOf(window.end)];
  return counts.map((count, bin) => (bin >= first && bin <= last ? count : 0));
}

export async function embeddedSource(base64: string): Promise<DataSource> {
  const pack = new Pack(base64);
  const contents = JSON.parse(await pack.contents()) as Contents;
  const thinned = contents.lanes.filter(({ kept, count }) => kept < count);
  const trace = { ...withExactTimes(contents.trace), one_file: { ...contents.notes, thinned } };
  const rows = await Rows.load(pack, contents.sheets, contents.lanes);
  const lookup = new Lookup(pack, contents.sheets, rows);
  const answers = new Answers(pack, contents.answers);

  const routes: Routes = {
    ...eventRoutes(answers),
    "plots/draw": plotDrawing(answers),
    step: (given) => lookup.step(given as unknown as StepRequest),
    "span-at": (given) => lookup.spanAt(given as { track: number; ts: bigint; dur: bigint }),
    "fine-extent": ({ id }) => lookup.fineExtent(id as number),
    switches: () => answers.get("switches"),
    async tree({ search, ...given }) {
      const tree = await answers.get<Parameters & { columns: Record<string, unknown[]> }>(
        "tree",
        given,
      );
      return search ? searchedTree(tree, search as string) : tree;
    },
    async "name-totals"(area: Area) {
      if (answers.has("name-totals", area)) return answers.get("name-totals");
      return nameTotals(rows, area, trace, contents.ranks, await lookup.details("spans"));
    },
    async "track-totals"(area: Area) {
      const isAllTime = area.start === undefined && answers.has("track-totals", {});
      if (!isAllTime) return trackTotals(rows, area, trace);
      const { tracks } = await answers.get<{ tracks: TrackTotal[] }>("track-totals");
      return { tracks: tracks.filter(({ track_id: id }) => area.tracks?.includes(id) ?? true) };
    },
  };

  return {
    capabilities: new Set([...ALWAYS, ...answers.routes]),
    call: async <Reply>(route: string, given: Parameters) =>
      (await (routes[route] ? routes[route](given) : answers.get(route, given))) as Reply,
    describe: () => Promise.resolve(trace),
    tiles: (addresses) =>
      Promise.resolve(addresses.map((address) => cutTile(rows, address, trace.window?.end))),
    overview: async () =>
      withinWindow((await answers.get<{ counts: number[] }>("overview")).counts, trace),
    item: (id) => lookup.item(id),
    search: (request) => Promise.resolve(lookup.search(request)),
    flows: (range, limit) => lookup.flows(range, limit),
    query: () => answers.get("query"),
  };
}

/** The source in this page, if it is a one-file report. */
export async function openEmbedded(): Promise<DataSource | null> {
  if (!document.documentElement.hasAttribute("data-one-file")) return null;
  const element = document.getElementById("trace");
  element?.remove();
  try {
    return await embeddedSource(element?.textContent ?? "");
  } catch (cause) {
    const isOld = typeof DecompressionStream === "undefined";
    const why = isOld
      ? "This browser is too old for this file. Use one of 2023 or later."
      : "This file is damaged or cut short. Ask for another copy.";
    throw new Error(why, { cause });
  }
}
