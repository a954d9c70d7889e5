"""Between native buffers, Arrow and NumPy, without copies.

`pyarrow.array` and `to_numpy` are avoided: where pandas is installed they import it, which takes
longer than importing a small trace.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from traceglass import _native
from traceglass.model.tables import ColumnType, Layer, Table

Batch = dict[str, NDArray[Any]]
"""Columns by name. A text is its bytes, beside `NAME_offsets`."""

UNCUT = b"uncut"
"""A key in the Parquet metadata of spans that are as imported: no selection has dropped any."""

_ARROW_TYPES = {
    "boolean": pa.bool_(),
    "int32": pa.int32(),
    "int64": pa.int64(),
    "float64": pa.float64(),
    "text": pa.string(),
    "json": pa.string(),
}


@lru_cache
def arrow_schema(table: Table, *, nullable: bool = False) -> pa.Schema:
    return pa.schema(
        [pa.field(name, _ARROW_TYPES[kind], nullable) for name, kind, _ in table.columns]
    )


def _bits(flags: Any) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def from_buffers(
    kind: ColumnType, rows: int, values: Any, offsets: Any = None, valid: pa.Buffer = None
) -> pa.Array:
    buffers = [_bits(values) if kind == "boolean" else pa.py_buffer(values)]
    if kind in ("text", "json"):
        buffers.insert(0, pa.py_buffer(offsets))
    return pa.Array.from_buffers(_ARROW_TYPES[kind], rows, [valid, *buffers])


def from_rows(table: Table, rows: Sequence[Sequence[Any]]) -> pa.Table:
    """A small table from Python values, which may be None."""
    arrays = []
    for index, (_, kind, _) in enumerate(table.columns):
        values = [row[index] for row in rows]
        valid = _bits(np.array([value is not None for value in values], bool))
        if kind == "text":
            texts = [(value or "").encode(errors="replace") for value in values]
            offsets = np.cumsum([0, *map(len, texts)], dtype=np.int32)
            arrays.append(from_buffers(kind, len(rows), b"".join(texts), offsets, valid))
        else:
            numbers = np.array([value or 0 for value in values], kind.replace("boolean", "bool"))
            arrays.append(from_buffers(kind, len(rows), numbers, valid=valid))
    return pa.Table.from_arrays(arrays, schema=arrow_schema(table, nullable=True))


def to_rows(table: pa.Table) -> list[tuple[Any, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def _in_one_piece(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def text_buffers(column: pa.ChunkedArray | pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """The offsets, and the bytes."""
    array = _in_one_piece(column)
    _, offsets, text = array.buffers()
    return (
        np.frombuffer(offsets, np.int32, len(array) + 1, 4 * array.offset),
        np.frombuffer(text or b"", np.uint8),
    )


def to_numpy(column: pa.ChunkedArray | pa.Array) -> NDArray[Any]:
    array = _in_one_piece(column)
    if array.type == pa.bool_():
        values = np.unpackbits(np.frombuffer(array.buffers()[1], np.uint8), bitorder="little")
    else:
        kind = "f" if pa.types.is_floating(array.type) else "i"
        values = np.frombuffer(
            array.buffers()[1], f"{kind}{array.type.byte_width}", array.offset + len(array)
        )
    return values[array.offset : array.offset + len(array)]


def to_batch(rows: pa.Table) -> Batch:
    batch: Batch = {}
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if column.type == pa.string():
            batch[f"{name}_offsets"], batch[name] = text_buffers(column)
        else:
            batch[name] = to_numpy(column)
    return batch


def drawn_columns(table: Table, layer: Layer) -> dict[str, str]:
    """Which column of the table gives each of those that tiles are made from."""
    wanted = ["ts", "id"]
    if layer.column is None:
        wanted += ["site", "dur"] if table.has_durations else ["site"]
    if table.name == "spans":
        wanted += ["depth", "extra_rows", "unfinished"]
    columns = {name: name for name in wanted if name in table.column_names}
    return columns if layer.column is None else columns | {"value": layer.column}


def row_group(rows: Batch, columns: dict[str, str]) -> _native.RowGroup:
    """It holds no column that says nothing: fresh memory is much of the cost of a deep zoom."""
    arrays = {role: rows[name] for role, name in columns.items()}
    first_id, ids = -1, arrays.get("id")
    if ids is not None and len(ids) and ids[0] >= 0 and (np.diff(ids) == 1).all():
        first_id = int(arrays.pop("id")[0])
    if "depth" in arrays:
        depth, extra_rows = arrays.pop("depth"), arrays.pop("extra_rows")
        arrays["row"] = depth + extra_rows if extra_rows.any() else depth
        if not arrays["unfinished"].any():
            del arrays["unfinished"]
    if "value" in arrays:
        arrays["value"] = arrays["value"].astype(np.float64, copy=False)
    return _native.RowGroup(first_id=first_id, **arrays)
