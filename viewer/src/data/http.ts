import { type DataSource, NoTrace, type Parameters, Unreachable } from "./source";
import { decodeTiles, type TileAddress } from "./tile";
import type * as Data from "./types";

/** The fields that hold a time as a decimal string. `total` is a plain number in a search. */
const TIME_FIELD = /^(start|end|total|self|ts|dur)$|_(ts|dur|ns)$/;

export function reviveTimes(key: string, value: unknown): unknown {
  const isTime = typeof value === "string" && TIME_FIELD.test(key) && /^-?\d+$/.test(value);
  return isTime ? BigInt(value) : value;
}

export const toJson = (value: unknown) =>
  JSON.stringify(value, (_, each: unknown) => (typeof each === "bigint" ? String(each) : each));

function route(name: string, parameters: Parameters) {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) {
    if (value !== undefined) query.set(key, (value as string | number | bigint).toString());
  }
  return `${name}?${query.toString()}`.replace(/\?$/, "");
}

function refusal(response: Response, body: string): Error {
  try {
    return new Error((JSON.parse(body) as { error: string }).error);
  } catch {
    return new Error(`The server answered ${response.status} ${response.statusText}.`);
  }
}

const asText = (bytes: ArrayBuffer) => new TextDecoder().decode(bytes);

async function request(path: string, signal?: AbortSignal, body?: object): Promise<ArrayBuffer> {
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: toJson(body),
  };
  let response: Response;
  let bytes: ArrayBuffer;
  try {
    response = await fetch(`api/${path}`, { signal, ...post });
    bytes = await response.arrayBuffer();
  } catch (error) {
    throw signal?.aborted ? error : new Unreachable();
  }
  if (!response.ok) throw refusal(response, asText(bytes));
  return bytes;
}

async function json<Reply>(path: string, signal?: AbortSignal, body?: object): Promise<Reply> {
  return JSON.parse(asText(await request(path, signal, body)), reviveTimes) as Reply;
}

type WrittenRange = Record<"start" | "end", string>;
export type WrittenDescription = WrittenRange & { window: WrittenRange | null } & Omit<
    Data.Description,
    keyof WrittenRange | "window"
  >;

/** Converts its few times by hand: a reviver is slow over thousands of tracks. */
export function withExactTimes(trace: WrittenDescription): Data.Description {
  const exact = ({ start, end }: WrittenRange) => ({ start: BigInt(start), end: BigInt(end) });
  return { ...trace, ...exact(trace), window: trace.window && exact(trace.window) };
}

async function describe(): Promise<Data.Description> {
  const text = asText(await request("trace"));
  if (text === "null") throw new NoTrace();
  return withExactTimes(JSON.parse(text) as WrittenDescription);
}

const toWire = ({ track, layer, level, index, band }: TileAddress) => ({
  track,
  layer,
  level,
  index: String(index),
  band,
});

/** The routes of docs/http.md, relative to the page. */
export const httpSource: DataSource = {
  capabilities: { has: () => true },
  call: (name, given, signal) =>
    name.startsWith("GET ") ? json(route(name.slice(4), given), signal) : json(name, signal, given),
  describe,
  async tiles(addresses, signal, via) {
    const given = { ...via?.given, tiles: addresses.map(toWire) };
    return decodeTiles(await request(via?.route ?? "tiles", signal, given), addresses);
  },
  overview: async (bins, signal) =>
    (await json<{ counts: number[] }>(route("overview", { bins }), signal)).counts,
  item: (id, signal) => json(route("item", { id }), signal),
  search: (search, signal) => json(route("search", { ...search }), signal),
  flows: ({ start, end }, limit, signal) => json(route("flows", { start, end, limit }), signal),
  query: (sql, limit, signal) => json("query", signal, { sql, limit }),
};
