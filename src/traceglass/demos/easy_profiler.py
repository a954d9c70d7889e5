"""A generated .prof file of a game that compiles a shader mid-frame, and sorts too slowly."""

import random
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_MAGIC, _VERSION = b"ysaE", 0x02010000
_EVENT, _BLOCK, _VALUE = range(3)
_INT32, _STRING = 6, 12
_PID, _START, _FRAMES = 5200, 1_000_000_000, 300
_MS, _FRAME = 1_000_000, 16_000_000
_COLORS = {"Frame": 0xFFFFC107, "Render": 0xFF4CAF50, "Compile shader": 0xFFF44336}


def _sized(body: bytes) -> bytes:
    return struct.pack("<H", len(body)) + body


class _Thread:
    def __init__(self, sites: dict[tuple[str, int], int], tid: int, name: str) -> None:
        self.now = _START
        self.switches: list[bytes] = []
        self.records: list[bytes] = []
        self._sites = sites
        self._head = struct.pack("<Q", tid) + _sized(f"{name}\0".encode())

    def _record(self, name: str, kind: int, begin: int, rest: bytes) -> None:
        site = self._sites.setdefault((name, kind), len(self._sites))
        self.records.append(_sized(struct.pack("<QQI", begin, self.now, site) + rest))

    @contextmanager
    def block(self, name: str, run_time_name: str = "") -> Iterator[None]:
        begin = self.now
        self.now += 2000
        yield
        self.now += 2000
        self._record(name, _BLOCK, begin, f"{run_time_name}\0".encode())

    def work(self, name: str, milliseconds: float) -> None:
        with self.block(name):
            self.now += int(milliseconds * _MS)

    def event(self, name: str) -> None:
        self._record(name, _EVENT, self.now, b"\0")

    def value(self, name: str, value: int | str) -> None:
        is_text = isinstance(value, str)
        data = str(value).encode() if is_text else struct.pack("<i", value)
        head = struct.pack("<2xHB?Q", len(data), _STRING if is_text else _INT32, is_text, 0)
        self._record(name, _VALUE, self.now, head + data)

    def leave_cpu(self, until: int, task: str) -> None:
        if until > self.now:
            times = struct.pack("<QQQ", self.now, until, 0)
            self.switches.append(_sized(times + f"{task}\0".encode()))
            self.now = until

    def to_bytes(self) -> bytes:
        lists = (self.switches, self.records)
        return self._head + b"".join(struct.pack("<I", len(e)) + b"".join(e) for e in lists)


def _play_frame(main: _Thread, number: int, chance: random.Random) -> None:
    start, sprites = main.now, 200 + 3 * number + chance.randrange(40)
    with main.block("Frame"):
        main.work("Input", chance.uniform(0.2, 0.3))
        with main.block("Physics"):
            for _ in range(4):
                main.work("Solve contacts", chance.uniform(0.5, 0.7))
        with main.block("Render"):
            with main.block("Sort sprites"):
                main.value("sprites", sprites)
                main.now += 4 * sprites**2
            if number == 180:
                main.value("shader", "water_reflection.glsl")
                main.work("Compile shader", 48)
            main.work("Draw", chance.uniform(3, 3.6))
        with main.block("Wait for display"):
            main.leave_cpu(start + _FRAME, "swapper/0")


def _load_assets(loader: _Thread, end: int, chance: random.Random) -> None:
    while loader.now < end - 400 * _MS:
        loader.now += chance.randrange(100, 300) * _MS
        with loader.block("game.cpp:88", f"Load {chance.choice(['forest', 'river', 'castle'])}"):
            with loader.block("Read file"):
                loader.leave_cpu(loader.now + chance.randrange(10, 40) * _MS, "kworker/1:2")
            loader.work("Decompress", chance.uniform(15, 30))
            loader.event("Asset ready")


def _descriptor(index: int, name: str, kind: int) -> bytes:
    text = f"{name}\0".encode()
    fields = index, 12 + 7 * index, _COLORS.get(name, 0xFFFFECB3), kind, 1, len(text)
    return _sized(struct.pack("<IiIBBH", *fields) + text + b"game.cpp\0")


def make(folder: Path) -> Path:
    chance = random.Random(5)
    sites: dict[tuple[str, int], int] = {}
    threads = main, loader = _Thread(sites, _PID, "Main"), _Thread(sites, _PID + 1, "Loader")
    bookmark = b""
    for number in range(_FRAMES):
        if number == 180:
            bookmark = _sized(struct.pack("<QI", main.now, 0xFFF44336) + b"The game stutters\0")
        _play_frame(main, number, chance)
    _load_assets(loader, main.now, chance)

    descriptors = b"".join(_descriptor(index, *site) for site, index in sites.items())
    body = b"".join(thread.to_bytes() for thread in threads)
    records = sum(len(thread.records) + len(thread.switches) for thread in threads)
    header = struct.pack("<IQqQQ", _VERSION, _PID, 0, _START, main.now)
    header += struct.pack("<QQIIIH2x", len(body), len(descriptors), records, len(sites), 2, 1)
    path = folder / "game.prof"
    path.write_bytes(_MAGIC + header + descriptors + body + _MAGIC + bookmark + _MAGIC)
    return path
