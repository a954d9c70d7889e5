"""Writes .prof files of any version."""

import struct
from dataclasses import dataclass, field

MAGIC = b"ysaE"
VERSIONS = [(0, 1, 0), (1, 0, 0), (1, 0, 3), (1, 2, 0), (1, 3, 0), (2, 0, 1), (2, 1, 0)]
EVENT, BLOCK, VALUE = range(3)
STRING = 12
NUMBER_CODES = "?bbBhHiIqQfd"  # in order of type


def sized(body):
    return struct.pack("<H", len(body)) + body


def text(value):
    return (value if isinstance(value, bytes) else value.encode()) + b"\0"


def descriptor(index, name, kind=BLOCK, status=1, color=0xFFFFECB3):
    fixed = struct.pack("<IiIBBH", index, 10 + index, color, kind, status, len(text(name)))
    return sized(fixed + text(name) + text("game.cpp"))


@dataclass
class Thread:
    prof: "Prof"
    id: int
    name: str
    switches: list = field(default_factory=list)
    records: list = field(default_factory=list)
    count: int | None = None  # of records, if it is to be wrong

    def record(self, site, begin, end, rest=b"\0"):
        self.records.append(sized(struct.pack("<QQI", begin, end, site) + rest))
        return self

    def block(self, name, begin, end, run_time_name="", **details):
        return self.record(self.prof.site(name, **details), begin, end, text(run_time_name))

    def event(self, name, ts):
        return self.record(self.prof.site(name, kind=EVENT), ts, ts)

    def value(self, name, ts, type, value, series=1):
        is_array = isinstance(value, list | bytes)
        if not isinstance(value, bytes):
            numbers = value if is_array else [value]
            value = struct.pack(f"<{len(numbers)}{NUMBER_CODES[type]}", *numbers)
        head = struct.pack("<BBHB?Q", 0, 0, len(value), type, is_array, series)
        return self.record(self.prof.site(name, kind=VALUE), ts, ts, head + value)

    def switch(self, begin, end, target_id, target):
        times = struct.pack("<QQ", begin, end)
        self.switches.append(sized(times + self.prof.id_bytes(target_id) + text(target)))
        return self

    def __bytes__(self):
        count = len(self.records) if self.count is None else self.count
        return b"".join(
            [
                self.prof.id_bytes(self.id) + sized(text(self.name)),
                *(struct.pack("<I", len(self.switches)), *self.switches),
                *(struct.pack("<I", count), *self.records),
            ]
        )


@dataclass
class Prof:
    version: tuple = (2, 1, 0)
    rate: int = 0
    begin: int = 0
    pid: int = 77
    count: int | None = None  # of records, if it is to be wrong
    names: list = field(default_factory=list)
    descriptors: list = field(default_factory=list)
    threads: list = field(default_factory=list)
    bookmarks: list = field(default_factory=list)

    def site(self, name, **details):
        if name not in self.names:
            self.descriptors.append(descriptor(len(self.names), name, **details))
            self.names.append(name)
        return self.names.index(name)

    def thread(self, id=1, name="Main"):
        self.threads.append(Thread(self, id, name))
        return self.threads[-1]

    def id_bytes(self, id):
        return struct.pack("<I" if self.version < (1, 3, 0) else "<Q", id)

    def header(self):
        count = sum(len(each.records) + len(each.switches) for each in self.threads)
        count, sites = count if self.count is None else self.count, len(self.descriptors)
        major, minor, patch = self.version
        header = MAGIC + struct.pack("<HBB", patch, minor, major)
        header += self.id_bytes(self.pid) * (self.version > (1, 0, 0))
        header += struct.pack("<qQQ", self.rate, self.begin, 10**9)
        if self.version < (2, 0, 0):
            return header + struct.pack("<IQIQ", count, 1, sites, 1)
        header += struct.pack("<QQII", 1, 1, count, sites)
        if self.version >= (2, 1, 0):
            header += struct.pack("<IHH", len(self.threads), len(self.bookmarks), 0)
        return header

    def __bytes__(self):
        parts = [self.header(), *self.descriptors, *map(bytes, self.threads)]
        if self.version >= (2, 1, 0):
            parts.append(MAGIC)
            parts += [
                sized(struct.pack("<QI", *each[:2]) + text(each[2])) for each in self.bookmarks
            ]
            parts += [MAGIC] * bool(self.bookmarks)
        return b"".join(parts)


def game(version=(2, 1, 0), frames=3):
    prof = Prof(version)
    main, _, loader = prof.thread(), prof.thread(2, "idle"), prof.thread(3, "")
    for start in range(1000, 1000 + 100 * frames, 100):
        main.block("Update", start + 10, start + 30, color=0xFF2196F3)
        main.event("Checkpoint", start + 35).block("Draw", start + 40, start + 80)
        main.block("Frame", start, start + 90)
    main.switch(1042, 1050, 9, "kworker")
    loader.block("game.cpp:14", 1000, 1200, "Load forest")
    return prof
