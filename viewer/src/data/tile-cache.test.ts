import { expect, test, vi } from "vitest";
import { decodeTiles, Tile, type TileAddress } from "./tile";
import { TileCache } from "./tile-cache";

const at = (level: number, index: number): TileAddress => {
  return { track: 1, layer: "spans", values: false, level, index: BigInt(index), band: 0 };
};

/** A cache over a source that answers only when the test says so. */
function setUp(maxBytes?: number) {
  const requests: {
    addresses: TileAddress[];
    signal: AbortSignal;
    settle: (error?: Error) => Promise<void>;
  }[] = [];
  const tiles = (addresses: TileAddress[], signal: AbortSignal) =>
    new Promise<Tile[]>((resolve, reject) => {
      const settle = async (error?: Error) => {
        if (error) reject(error);
        else resolve(addresses.map((address) => new Tile(address, new ArrayBuffer(4800), [])));
        await new Promise((done) => setTimeout(done));
      };
      requests.push({ addresses, signal, settle });
    });
  const onError = vi.fn();
  const cache = new TileCache({ tiles }, onError, maxBytes);
  const load = async (...addresses: TileAddress[]) => {
    cache.require(addresses, 1);
    await requests.at(-1)?.settle();
  };
  const levels = (address: TileAddress) => cache.pieces(address).map((p) => p.tile.address.level);
  return { cache, requests, onError, load, levels };
}

test("asks once for each missing tile, in batches that the server accepts", async () => {
  const { cache, requests } = setUp();
  const screen = Array.from({ length: 1500 }, (_, index) => at(3, index));
  for (let frame = 0; frame < 3; frame++) expect(cache.require(screen, 1)).toBe(false);
  expect(requests.map(({ addresses }) => addresses.length)).toEqual([1024, 476]);
  for (const request of requests) await request.settle();
  expect(cache.require(screen, 1)).toBe(true);
});

test("aborts a request only when none of its tiles is on screen", () => {
  const { cache, requests } = setUp();
  cache.require([at(3, 0), at(3, 1)], 1);
  cache.require([at(3, 1), at(3, 2)], 1);
  expect(requests.map(({ signal }) => signal.aborted)).toEqual([false, false]);
  cache.require([at(3, 2)], 1);
  expect(requests.map(({ signal }) => signal.aborted)).toEqual([true, false]);
});

test("the nearest complete level stands in for a missing tile", async () => {
  const { load, levels } = setUp();
  expect(levels(at(5, -3))).toEqual([]);
  await load(at(4, -6));
  expect(levels(at(5, -3))).toEqual([4]);
  await load(at(9, -1));
  expect(levels(at(5, -3))).toEqual([9]);
  await load(at(4, -5));
  expect(levels(at(5, -3))).toEqual([4, 4]);
});

test("a tile of an older generation is drawn while it is fetched again", async () => {
  const { cache, requests, load, levels } = setUp();
  await load(at(3, 0));
  expect(cache.require([at(3, 0)], 2)).toBe(false);
  expect(levels(at(3, 0))).toEqual([3]);
  await requests[1]?.settle();
  expect(cache.require([at(3, 0)], 2)).toBe(true);
});

test("forgets the least recently used tiles", async () => {
  const { load, levels } = setUp(15_000);
  for (const index of [0, 1, 0, 2]) await load(at(3, index));
  expect([0, 1, 2].map((index) => levels(at(3, index)))).toEqual([[3], [], [3]]);
});

test("reports a failure, and asks again only on retry", async () => {
  const { cache, requests, onError } = setUp();
  cache.require([at(3, 0)], 1);
  await requests[0]?.settle(new Error("broken"));
  expect(onError).toHaveBeenCalledWith(new Error("broken"));
  expect(cache.require([at(3, 0)], 1)).toBe(false);
  expect(requests).toHaveLength(1);
  cache.retry();
  cache.require([at(3, 0)], 1);
  expect(requests).toHaveLength(2);
});

test("a reply that is cut short is refused", () => {
  const header = new TextEncoder().encode('{"labels":[],"counts":[1]}  ');
  const reply = new Uint8Array([header.length, 0, 0, 0, ...header, ...new Uint8Array(48)]).buffer;
  expect(decodeTiles(reply, [at(0, 0)])[0]?.length).toBe(1);
  expect(() => decodeTiles(reply.slice(0, -1), [at(0, 0)])).toThrow("fewer tiles");
});
