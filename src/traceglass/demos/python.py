"""Records a real program: a map viewer that renders tiles on three threads, at 60 frames a second.

It stutters twice a second. Zoom in on a long frame to see why: "autosave" holds the cache's lock
while it compresses, and every renderer sits in "wait for cache" until it is done.
"""

import hashlib
import lzma
import random
import threading
import time
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import traceglass as tg

_FRAMES = 100
_FRAME_SECONDS = 1 / 60
_VISIBLE_TILES = 6
_TILE_BYTES = 48_000


class _Cache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tiles: dict[int, bytes] = {}

    @contextmanager
    def locked(self) -> Iterator[dict[int, bytes]]:
        with tg.span("wait for cache"):
            self._lock.acquire()
        try:
            yield self._tiles
        finally:
            self._lock.release()


@tg.span("generate terrain")
def _generate(tile: int) -> bytes:
    heights = random.Random(tile).randbytes(_TILE_BYTES).translate(bytes(range(16)) * 16)
    return zlib.compress(heights)


def _render(cache: _Cache, tile: int) -> bytes:
    with tg.span("render tile", tile=tile):
        with cache.locked() as tiles:
            packed = tiles.get(tile)
        if packed is None:
            tg.instant("cache miss", tile=tile)
            packed = _generate(tile)
            with cache.locked() as tiles:
                tiles[tile] = packed
                tg.counter("cached tiles", len(tiles))
        with tg.span("unpack"):
            heights = zlib.decompress(packed)
        with tg.span("shade"):
            return hashlib.pbkdf2_hmac("sha256", heights, b"sun", 800 + 200 * (tile % 4))


def _autosave(cache: _Cache, has_quit: threading.Event) -> None:
    while not has_quit.wait(0.4):
        # The mistake: the lock is needed to copy the tiles, but not to compress the copy.
        with tg.span("autosave"), cache.locked() as tiles:
            newest = b"".join(list(tiles.values())[-10:])
            with tg.span("compress", bytes=len(newest)):
                lzma.compress(newest)


def _draw(number: int, cache: _Cache, renderers: ThreadPoolExecutor) -> None:
    start = time.monotonic()
    tg.frame()
    with tg.span("draw frame", number=number):
        left = number // 3
        with tg.span("queue tiles"):
            jobs = [renderers.submit(_render, cache, left + i) for i in range(_VISIBLE_TILES)]
        with tg.span("wait for tiles"):
            for done, job in enumerate(jobs):
                tg.counter("tiles to go", len(jobs) - done)
                job.result()
            tg.counter("tiles to go", 0)
    elapsed = time.monotonic() - start
    tg.counter("frame time (ms)", elapsed * 1000)
    if elapsed > _FRAME_SECONDS:
        tg.instant("missed frame", number=number)
    time.sleep(max(_FRAME_SECONDS - elapsed, 0))


def make(folder: Path) -> Path:
    cache, has_quit = _Cache(), threading.Event()
    saver = threading.Thread(target=_autosave, args=(cache, has_quit), name="autosave")
    with (
        tg.record(folder / "map-viewer.tgr") as recording,
        ThreadPoolExecutor(3, "renderer") as renderers,
    ):
        saver.start()
        try:
            for number in range(_FRAMES):
                _draw(number, cache, renderers)
            tg.frame()
        finally:
            has_quit.set()
            saver.join()
    return recording.path
