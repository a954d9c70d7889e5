"""The fields of a typed table's rows as JSON arguments, as its format's view shows them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from traceglass.model.errors import QueryError
from traceglass.store.arrays import to_numpy
from traceglass.store.timeline import Timeline
from traceglass.store.views import identifier, literal

_PLACING = ("id", "track_id", "ts", "name", "site")


@contextmanager
def streaming(relation: duckdb.DuckDBPyRelation, rows: int) -> Iterator[pa.RecordBatchReader]:
    try:
        yield relation.to_arrow_reader(rows)
    except pa.ArrowException as error:  # how SQL fails once rows are flowing
        raise QueryError(str(error)) from None


@lru_cache(64)
def _as_object(columns: tuple[tuple[str, str], ...]) -> str:
    """A row that has arguments of its own keeps them, and its other columns get a prefix."""
    has_args = ("args", "JSON") in columns
    members = []
    for name, kind in columns:
        if name not in _PLACING and (name, kind) != ("args", "JSON"):
            value = identifier(name)
            if kind in ("FLOAT", "DOUBLE"):
                value = f"IF(isfinite({value}), {value}, NULL)"
            members += [literal("common_" * has_args + name), value]
    patches = f"json_object({', '.join(members)})" + ", coalesce(args, '{}')" * has_args
    return f"json_merge_patch('{{}}', {patches})::VARCHAR"  # which drops the nulls


def _view(cursor: duckdb.DuckDBPyConnection, table: str) -> duckdb.DuckDBPyRelation:
    try:
        view = cursor.sql(f"FROM {identifier(table)}")
        if {"id", "track_id"} <= set(view.columns):
            return view
    except duckdb.CatalogException:
        pass
    return cursor.sql(f"FROM stored.{identifier(table)}")


def fields_as_json(
    timeline: Timeline, table: str, ids: NDArray[Any], tracks: NDArray[Any]
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.uint8]]:
    """Where the text for each of these rows starts and ends, and all the text."""
    with timeline.database.cursor() as cursor:
        view = _view(cursor, table)
        text = _as_object(tuple(zip(view.columns, map(str, view.types), strict=True)))
        chosen = view.filter(f"""
            id BETWEEN {ids.min()} AND {ids.max()}
            AND track_id IN ({", ".join(map(str, np.unique(tracks)))})""")
        with streaming(chosen.project(f"id::BIGINT AS id, {text} AS text"), 1 << 20) as reader:
            found = reader.read_all()
    if not len(found):
        return np.zeros(len(ids), np.int32), np.zeros(len(ids), np.int32), np.zeros(0, np.uint8)
    texts, found_ids = found["text"].combine_chunks(), to_numpy(found["id"])
    offsets = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)
    order = found_ids.argsort()
    at = order[np.minimum(found_ids.searchsorted(ids, sorter=order), len(order) - 1)]
    ends = np.where(found_ids[at] == ids, offsets[at + 1], offsets[at])
    return offsets[at], ends, np.frombuffer(texts.buffers()[2], np.uint8)
