import type { Tile, TileAddress } from "./tile";
import type {
  Description,
  FlowList,
  Item,
  QueryResult,
  SearchRequest,
  SearchResult,
  TimeRange,
} from "./types";

/** The name of a route. Every source can describe its trace and give tiles. */
export type Capability = string;

/** What a route is given. A bigint travels as a decimal string, and `undefined` not at all. */
export type Parameters = Readonly<Record<string, unknown>>;

/** A route that answers as `tiles` does, and takes further parameters. */
export interface TileRoute {
  route: string;
  given: Parameters;
}

/** The viewer's only way to a trace. Call an optional method only if `capabilities` has it. */
export interface DataSource {
  readonly capabilities: Pick<ReadonlySet<Capability>, "has">;
  /**
   * Posts to any route, or gets one that is written "GET name". In the reply, whole numbers in
   * strings become bigints under the keys ts, dur, start, end, total, self, *_ts, *_dur and *_ns.
   */
  call<Reply>(route: string, given: Parameters, signal?: AbortSignal): Promise<Reply>;
  describe(): Promise<Description>;
  tiles(addresses: TileAddress[], signal: AbortSignal, via?: TileRoute): Promise<Tile[]>;
  overview(bins: number, signal: AbortSignal): Promise<number[]>;
  item(id: number, signal: AbortSignal): Promise<Item>;
  search(request: SearchRequest, signal: AbortSignal): Promise<SearchResult>;
  flows(range: TimeRange, limit: number, signal: AbortSignal): Promise<FlowList>;
  query(sql: string, limit: number, signal: AbortSignal): Promise<QueryResult>;
}

/** The source did not answer at all, as opposed to refusing one request. */
export class Unreachable extends Error {
  constructor() {
    super("The server is not answering. Run traceglass view again and open the address it prints.");
  }
}

/** The server was started without a trace. */
export class NoTrace extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
