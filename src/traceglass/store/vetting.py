"""Opening a store that may come from anyone.

All that reads a store takes its tables to have the columns of the manifest, and some of their
numbers go into SQL. So each file's footer is held against the manifest first.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import pyarrow.parquet as pq

from traceglass import __version__
from traceglass.formats import Builder
from traceglass.model.diagnostics import SEVERITIES_WORST_FIRST
from traceglass.model.tables import (
    DIAGNOSTICS,
    METADATA,
    RESERVED_TABLES,
    TILE_ROOTS,
    TRACK_ID_STEP,
    TRACKS,
    Column,
    Table,
)
from traceglass.store import arrays, cache
from traceglass.store.files import reading
from traceglass.store.manifest import MANIFEST, Segment, Source, damaged, read_manifest

_SMALL_TABLES = {table.name: table for table in (TRACKS, DIAGNOSTICS, METADATA, TILE_ROOTS)}
_NEVER_NULL = {
    "tracks": ("id", "kind", "sort_index", "derived"),
    "diagnostics": DIAGNOSTICS.column_names,
    "tile_roots": TILE_ROOTS.column_names,
}
_FIRST_COLUMNS = (("id", "int64"), ("track_id", "int32"), ("ts", "int64"), ("site", "int32"))
# A few bytes of Parquet can stand for any number of equal rows, and these are read whole.
_MOST_ROWS_IN_A_GROUP = 1 << 20
_MOST_SMALL_ROWS_IN_A_BYTE = 100
_QUICKLY_VETTED_BYTES = 100 << 20


@lru_cache(1)
def _built_in_tables() -> dict[str, Table]:
    return {
        name: Table(name, tuple(Column(*cast(Any, c)) for c in columns), cast(Any, drawing))
        for name, columns, drawing in Builder(Path(), 1)._native.tables()
    }


def _is_valid(table: Table) -> bool:
    if table.name in RESERVED_TABLES:
        return table == _built_in_tables().get(table.name)
    columns = [column[:2] for column in table.columns]
    return (
        tuple(columns[:4]) == _FIRST_COLUMNS
        and len(set(table.column_names)) == len(columns)
        and not any(re.search("^$|[\0\ud800-\udfff]", name) for name in table.column_names)
        and table.drawing in ("none", "spans", "instants")
        and (table.drawing != "spans" or ("dur", "int64") in columns)
        and not any(plotted and kind in ("text", "json") for _, kind, plotted in table.columns)
    )


def _small_table_problems(file: pq.ParquetFile, table: Table, size: int) -> Iterator[str]:
    if file.metadata.num_rows > _MOST_SMALL_ROWS_IN_A_BYTE * size:
        yield "it has too many rows for its size"
    rows = file.read(list(_NEVER_NULL.get(table.name, ())), use_threads=False)
    if any(column.null_count for column in rows.columns):
        yield "a value is missing"
    if table is TRACKS:
        ids = rows["id"].to_pylist()
        if len(set(ids)) < len(ids) or not all(0 <= each < TRACK_ID_STEP for each in ids):
            yield "the id of a track is not valid"
    if table is DIAGNOSTICS and set(rows["severity"].to_pylist()) - {*SEVERITIES_WORST_FIRST}:
        yield "a severity is not valid"


def _file_problems(file: pq.ParquetFile, table: Table, size: int) -> Iterator[str]:
    is_small = table.name in _SMALL_TABLES
    if file.schema_arrow != arrays.arrow_schema(table, nullable=is_small):
        yield "its columns are not those of the manifest"
    metadata = file.metadata
    groups = [metadata.row_group(index).num_rows for index in range(metadata.num_row_groups)]
    if sum(groups) != metadata.num_rows or not all(
        (0 if is_small else 1) <= rows <= _MOST_ROWS_IN_A_GROUP for rows in groups
    ):
        yield "the size of a row group is not valid"
    if is_small:
        yield from _small_table_problems(file, table, size)


def _vet_segment(segment: Segment, tables: dict[str, Table]) -> None:
    rows: Counter[str] = Counter()
    for table in tables.values():
        for path in segment.parts(table.name):
            with reading(path), pq.ParquetFile(path, pre_buffer=False) as file:
                for problem in _file_problems(file, table, segment.files[path.name]):
                    raise damaged(path, problem)
                rows[table.name] += file.metadata.num_rows
    if rows != Counter(segment.rows):
        raise damaged(segment.folder, "it does not have the rows that the manifest counts")


def _pass_for(store: Path, sources: list[Source]) -> Path | None:
    """Footers grow with a store, so the cache notes that a large one, as it is now, has passed."""
    size = sum(sum(each.files.values()) for source in sources for each in source.segments)
    if size <= _QUICKLY_VETTED_BYTES or cache.is_shared(folder := cache.cache_folder()):
        return None
    return folder / "vetted" / cache.digest((__version__, cache.content_key(store)))


def vetted_sources(store: Path) -> list[Source]:
    sources = read_manifest(store)
    if (note := _pass_for(store, sources)) and os.path.lexists(note):
        return sources
    for source in sources:
        for table in source.tables.values():
            if not _is_valid(table):
                raise damaged(store / MANIFEST, f"the table {table.name!r} is not valid")
        for segment in source.segments:
            _vet_segment(segment, source.tables | _SMALL_TABLES)
    if note:
        with suppress(OSError):
            note.parent.mkdir(exist_ok=True)
            note.touch()
    return sources
