/** The pages of a long list that are near the screen. */
import { signal } from "@preact/signals";
import { LRUCache } from "lru-cache";
import type { State } from "../../kit";

const PAGE_ROWS = 250;
const PAGES_KEPT = 40;

export interface EventRow {
  id: number;
  ts: bigint;
  dur: bigint | null;
  name: string | null;
  track_id: number;
  cpu: number | null;
  task: string | null;
  comm: string | null;
  flags: string | null;
  info: string | null;
  /** Its place in the list. */
  number: number;
}

export class Pages {
  private readonly arrived = signal(0);
  private readonly pages = new LRUCache<number, EventRow[]>({ max: PAGES_KEPT });
  private wanted: number[] = [];
  readonly isFetching = signal(false);

  constructor(
    private readonly state: State,
    private readonly filter: object,
    readonly length: number,
  ) {}

  at(index: number): EventRow | undefined {
    this.arrived.valueOf();
    return this.pages.get(Math.floor(index / PAGE_ROWS))?.[index % PAGE_ROWS];
  }

  /** One page is fetched at a time, so dragging the scroll bar skips those that it passes. */
  require(first: number, end: number): void {
    this.wanted = end > first ? [first, end - 1].map((row) => Math.floor(row / PAGE_ROWS)) : [];
    void this.fetchWanted();
  }

  async read(first: number, count: number): Promise<EventRow[]> {
    const given = { filter: this.filter, first, count };
    const { rows } = await this.state.source.call<{ rows: EventRow[] }>("events/page", given);
    return rows.map((row, index) => ({ ...row, number: first + index }));
  }

  private async fetchWanted(): Promise<void> {
    const missing = () => this.wanted.find((each) => !this.pages.has(each));
    if (this.isFetching.peek() || missing() === undefined) return;
    this.isFetching.value = true;
    try {
      for (let page = missing(); page !== undefined; page = missing()) {
        this.pages.set(page, await this.read(page * PAGE_ROWS, PAGE_ROWS));
        this.arrived.value++;
      }
    } catch (error) {
      this.state.report(error);
    }
    this.isFetching.value = false;
  }
}
