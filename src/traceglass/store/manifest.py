"""manifest.json, which says what a store holds. docs/store.md describes the format."""

import json
import re
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, get_args

from traceglass import __version__
from traceglass.model.clock import Clock
from traceglass.model.errors import StoreError
from traceglass.model.tables import BUILT_IN_TABLES, TABLE_NAME, Column, ColumnType, Drawing, Table

FORMAT_NAME = "traceglass-store"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"

# A store may come from anyone, so no name in it can leave its folder or be a wildcard.
_SAFE_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]*")
_MAX_MANIFEST_BYTES = 256 << 20


def part_file(table: str, part: int) -> str:
    return f"{table}.{part}.parquet"


def tiles_file(table: str, part: int, layer: int) -> str:
    return f"{table}.{part}.{layer}.tiles"


@dataclass(frozen=True)
class Segment:
    """A folder of files that never change."""

    folder: Path
    files: dict[str, int]  # sizes in bytes
    rows: dict[str, int]  # by table
    start: int | None  # in ticks
    end: int | None

    def parts(self, table: str) -> list[Path]:
        return [
            self.folder / name
            for name in self.files
            if name.startswith(f"{table}.") and name.endswith(".parquet")
        ]


@dataclass(frozen=True)
class Source:
    """One imported trace. The last segment is the tail, which a growing source replaces."""

    name: str
    format: str
    clock: Clock
    tables: dict[str, Table]
    segments: tuple[Segment, ...]

    def parts(self, table: str) -> list[Path]:
        return [path for segment in self.segments for path in segment.parts(table)]

    def row_count(self, table: str) -> int:
        return sum(segment.rows.get(table, 0) for segment in self.segments)

    def time_range(self) -> tuple[int, int] | None:
        ticks = [t for each in self.segments for t in (each.start, each.end) if t is not None]
        if not ticks:
            return None
        return self.clock.nanoseconds(min(ticks)), self.clock.nanoseconds(max(ticks))


def is_store(path: Path) -> bool:
    try:
        if not (path / MANIFEST).is_file():  # opening a pipe would wait for ever
            return False
        with (path / MANIFEST).open("rb") as file:
            return path.suffix == ".tg" or FORMAT_NAME.encode() in file.read(200)
    except OSError:
        return False


def write_manifest(store: Path, sources: Sequence[Source]) -> None:
    """Replaces the manifest in one step, so that a reader sees the old one or the new one."""
    document = {
        "format": FORMAT_NAME,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "sources": [_source_to_json(source) for source in sources],
    }
    draft = store / f".{MANIFEST}"
    draft.write_text(json.dumps(document))  # indenting would take longer than a small import
    draft.replace(store / MANIFEST)


def read_manifest(store: Path) -> list[Source]:
    try:
        status = (store / MANIFEST).lstat()
        _require(stat.S_ISREG(status.st_mode), "it is a link, or no plain file")
        _require(status.st_size <= _MAX_MANIFEST_BYTES, "it is too large")
        document = json.loads((store / MANIFEST).read_bytes())
        _require(document["format"] == FORMAT_NAME, "it is not that of a store")
        if document["version"] > FORMAT_VERSION:
            raise StoreError(
                f"{store}: this store has format version {document['version']}, written by "
                f"traceglass {document.get('written_by')}. This is traceglass {__version__}, which "
                f"reads up to version {FORMAT_VERSION}. Upgrade traceglass to open it"
            )
        sources = [_source_from_json(store, source) for source in document["sources"]]
        _require(bool(sources), "it lists no source")
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise damaged(store / MANIFEST, cause) from None
    for problem in _file_problems(sources):
        raise damaged(*problem)
    return sources


def damaged(path: Path, cause: object) -> StoreError:
    return StoreError(f"{path}: the store is damaged: {cause}. Import the trace again")


def _file_problems(sources: Sequence[Source]) -> Iterator[tuple[Path, str]]:
    for segment in (segment for source in sources for segment in source.segments):
        for path in (segment.folder, *(segment.folder / name for name in segment.files)):
            try:
                status = path.lstat()
            except OSError as error:
                yield path, error.strerror or "it is missing"
                continue
            if not (stat.S_ISDIR if path == segment.folder else stat.S_ISREG)(status.st_mode):
                yield path, "it is a link, or not the kind of file that it should be"
            elif path != segment.folder and status.st_size != segment.files[path.name]:
                yield path, f"it should have {segment.files[path.name]} bytes"


def _source_to_json(source: Source) -> dict[str, Any]:
    return {
        "name": source.name,
        "format": source.format,
        "clock": vars(source.clock) | {"tick": source.clock.tick.as_integer_ratio()},
        "tables": [vars(table) for table in source.tables.values()],
        "segments": [vars(each) | {"folder": each.folder.name} for each in source.segments],
    }


def _source_from_json(store: Path, source: dict[str, Any]) -> Source:
    clock = source["clock"]
    numerator, denominator = map(_whole, clock["tick"])
    tick = Fraction(numerator, denominator)
    tables = {table.name: table for table in map(_table_from_json, source["tables"])}
    _require(tick > 0, "a tick has no length")
    _require(tables.keys() >= BUILT_IN_TABLES and bool(source["segments"]), "a table is missing")
    found = Source(
        name=str(source["name"]),
        format=str(source["format"]),
        clock=Clock(str(clock["domain"]), tick, _number(clock["origin"]), _number(clock["offset"])),
        tables=tables,
        segments=tuple(
            Segment(
                folder=store / _safe(segment["folder"]),
                files={_safe(name): _whole(size) for name, size in segment["files"].items()},
                rows={name: _whole(count) for name, count in segment["rows"].items()},
                start=_number(segment["start"]),
                end=_number(segment["end"]),
            )
            for segment in source["segments"]
        ),
    )
    _require(all(n >= 0 for each in found.segments for n in each.rows.values()), "a count is wrong")
    return found


def _table_from_json(table: dict[str, Any]) -> Table:
    columns = tuple(Column(str(name), kind, bool(plot)) for name, kind, plot in table["columns"])
    _require(
        bool(TABLE_NAME.fullmatch(table["name"]))
        and table["drawing"] in get_args(Drawing)
        and all(column.type in get_args(ColumnType) for column in columns),
        f"the table {table['name']!r} is not valid",
    )
    return Table(table["name"], columns, table["drawing"])


def _number(value: int | None) -> int | None:
    return None if value is None else _whole(value)


def _whole(value: int) -> int:
    _require(type(value) is int and -(2**63) <= value < 2**63, "a number is no 64-bit integer")
    return value


def _safe(name: str) -> str:
    _require(bool(_SAFE_NAME.fullmatch(name)), f"{name!r} is not the name of a file in it")
    return name


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
