import type { Tile, TileAddress } from "./tile";
import type {
  Description,
  FlowList,
  Item,
  NameTotals,
  QueryResult,
  SearchRequest,
  SearchResult,
  TimeRange,
} from "./types";

/** The optional methods of a source. Every source can describe its trace and give tiles. */
export type Capability = "overview" | "item" | "search" | "flows" | "summary" | "query";

/** The viewer's only way to a trace. Call an optional method only if `capabilities` has it. */
export interface DataSource {
  readonly capabilities: ReadonlySet<Capability>;
  describe(): Promise<Description>;
  tiles(addresses: TileAddress[], signal: AbortSignal): Promise<Tile[]>;
  overview(bins: number, signal: AbortSignal): Promise<number[]>;
  item(id: number, signal: AbortSignal): Promise<Item>;
  search(request: SearchRequest, signal: AbortSignal): Promise<SearchResult>;
  flows(range: TimeRange, limit: number, signal: AbortSignal): Promise<FlowList>;
  summary(signal: AbortSignal): Promise<NameTotals[]>;
  query(sql: string, limit: number, signal: AbortSignal): Promise<QueryResult>;
}

/** The source did not answer at all, as opposed to refusing one request. */
export class Unreachable extends Error {
  constructor() {
    super("The server is not answering. Run traceglass view again and open the address it prints.");
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
