"""The fields of a typed table's rows as JSON arguments, as its format's view shows them."""

from functools import lru_cache
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from traceglass.report.rows import flowing
from traceglass.store.arrays import text_buffers, to_numpy
from traceglass.store.timeline import Timeline
from traceglass.store.views import identifier, literal

_PLACING = ("id", "track_id", "ts", "name", "site")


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
        reader = chosen.project(f"id::BIGINT AS id, {text} AS text").to_arrow_reader(1 << 20)
        found = pa.Table.from_batches(flowing(reader), reader.schema)
    if not len(found):
        return np.zeros(len(ids), np.int32), np.zeros(len(ids), np.int32), np.zeros(0, np.uint8)
    (offsets, texts), found_ids = text_buffers(found["text"]), to_numpy(found["id"])
    order = found_ids.argsort()
    at = order[np.minimum(found_ids.searchsorted(ids, sorter=order), len(order) - 1)]
    ends = np.where(found_ids[at] == ids, offsets[at + 1], offsets[at])
    return offsets[at], ends, texts
