import { signal } from "@preact/signals";
import { LRUCache } from "lru-cache";
import type { DataSource, TileRoute } from "./source";
import { COARSEST_LEVEL, type Tile, type TileAddress } from "./tile";

const CACHE_BYTES = 96 << 20;
/** Within that, it keeps a few screens' worth, so that memory follows the screen and not the trace. */
const KEPT = { screens: 3, leastBytes: 12 << 20 };
/** An allowance for a tile's objects and its share of the labels, so that empty tiles count too. */
const TILE_OVERHEAD_BYTES = 2048;
const BATCH_TILES = 1024;
const BATCHES_AT_ONCE = 2;
const FINER_STAND_IN_LEVELS = 3;
const COARSER_STAND_IN_LEVELS = 12;

interface Batch {
  keys: Set<string>;
  abort: AbortController;
}

/** A tile to draw, and the stretch of time (a tile's own address) to draw it in. */
export interface Piece {
  tile: Tile;
  level: number;
  index: bigint;
}

function keyOf({ track, layer, level, index, band }: TileAddress): string {
  return `${track}/${level}/${index}/${band}/${layer}`;
}

/** Keeps recent tiles, and fetches those that the screen lacks. */
export class TileCache {
  /** Rises whenever there is a reason to draw again. */
  readonly revision = signal(0);
  private readonly tiles: LRUCache<string, { tile: Tile; generation: number }>;
  private readonly batches = new Set<Batch>();
  /** Not asked for again until `retry`, so that a failing server is not hammered. */
  private readonly failed = new Set<string>();
  private from?: TileRoute;

  constructor(
    private readonly source: Pick<DataSource, "tiles">,
    private readonly onError: (error: unknown) => void,
    maxBytes = CACHE_BYTES,
  ) {
    this.tiles = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: ({ tile }) => tile.bytes + TILE_OVERHEAD_BYTES,
    });
  }

  /**
   * Declares all that is on screen: fetches what is missing or out of date, and aborts requests
   * that are of no more use. Returns whether everything is here.
   */
  require(addresses: TileAddress[], generation: number): boolean {
    const missing = new Map<string, TileAddress>();
    let bytesOnScreen = 0;
    for (const address of addresses) {
      const key = keyOf(address);
      const cached = this.tiles.get(key);
      if (cached?.generation !== generation) missing.set(key, address);
      else bytesOnScreen += cached.tile.bytes + TILE_OVERHEAD_BYTES;
    }
    const complete = missing.size === 0;
    const room = Math.max(KEPT.leastBytes, KEPT.screens * bytesOnScreen);
    while (complete && this.tiles.calculatedSize > room) this.tiles.pop();
    for (const batch of this.batches) {
      let useful = false;
      for (const key of batch.keys) useful = missing.delete(key) || useful;
      if (!useful) {
        batch.abort.abort();
        this.batches.delete(batch);
      }
    }
    for (const key of this.failed) if (!missing.delete(key)) this.failed.delete(key);
    if (missing.size > 0 && this.batches.size < BATCHES_AT_ONCE) {
      void this.fetch([...missing.values()].slice(0, BATCH_TILES), generation);
    }
    return complete;
  }

  /** The tile itself, of any generation, or else the closest cached levels that can stand in. */
  pieces(address: TileAddress): Piece[] {
    const { level, index } = address;
    const exact = this.cached(address, level, index);
    if (exact) return [{ tile: exact, level, index }];

    let partial: Piece[] = [];
    let partialShare = 0;
    for (let distance = 1; distance <= COARSER_STAND_IN_LEVELS; distance++) {
      if (distance <= FINER_STAND_IN_LEVELS) {
        const finer = this.finerPieces(address, distance);
        const share = finer.length / 2 ** distance;
        if (share === 1) return finer;
        if (share > partialShare) [partial, partialShare] = [finer, share];
      }
      if (level + distance > COARSEST_LEVEL) continue;
      const coarser = this.cached(address, level + distance, index >> BigInt(distance));
      if (coarser) return [{ tile: coarser, level, index }];
    }
    return partial;
  }

  /** Fetches from another route from now on. What is here stands in until it is replaced. */
  use(from?: TileRoute): void {
    this.from = from;
    for (const { abort } of this.batches) abort.abort();
    this.batches.clear();
    for (const cached of this.tiles.values()) cached.generation = NaN;
    this.retry();
  }

  retry(): void {
    this.failed.clear();
    this.revision.value++;
  }

  private finerPieces(address: TileAddress, distance: number): Piece[] {
    const level = address.level - distance;
    const pieces: Piece[] = [];
    const end = (address.index + 1n) << BigInt(distance);
    for (let index = address.index << BigInt(distance); index < end; index++) {
      const tile = this.cached(address, level, index);
      if (tile) pieces.push({ tile, level, index });
    }
    return pieces;
  }

  private cached(address: TileAddress, level: number, index: bigint): Tile | undefined {
    return this.tiles.get(keyOf({ ...address, level, index }))?.tile;
  }

  private async fetch(addresses: TileAddress[], generation: number): Promise<void> {
    const batch = { keys: new Set(addresses.map(keyOf)), abort: new AbortController() };
    this.batches.add(batch);
    try {
      for (const tile of await this.source.tiles(addresses, batch.abort.signal, this.from)) {
        this.tiles.set(keyOf(tile.address), { tile, generation });
      }
    } catch (error) {
      if (batch.abort.signal.aborted) return;
      for (const key of batch.keys) this.failed.add(key);
      this.onError(error);
    }
    this.batches.delete(batch);
    this.revision.value++;
  }
}
