"""The columns that the native analyses give, as Arrow arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from traceglass.store.arrays import from_buffers

Numbers = NDArray[np.int64]
Columns = Mapping[str, Numbers]


def validity(is_known: NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(is_known, bitorder="little"))


def numbers(values: NDArray[Any], is_known: NDArray[np.bool_] | None = None) -> pa.Array:
    return from_buffers(
        "float64" if values.dtype.kind == "f" else "int64",
        len(values),
        np.ascontiguousarray(values, np.float64 if values.dtype.kind == "f" else np.int64),
        valid=None if is_known is None else validity(is_known),
    )


def flags(values: NDArray[np.bool_]) -> pa.Array:
    return from_buffers("boolean", len(values), values)


def ratios(parts: NDArray[Any], wholes: NDArray[Any] | int) -> pa.Array:
    is_known = np.broadcast_to(wholes > 0, parts.shape)
    return numbers(parts / np.maximum(wholes, 1), is_known)


def texts(values: Sequence[str | None]) -> pa.Array:
    encoded = [(value or "").encode() for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    is_known = np.array([value is not None for value in values], bool)
    return from_buffers("text", len(values), b"".join(encoded), offsets, validity(is_known))


def spread(columns: Columns, is_known: NDArray[np.bool_]) -> dict[str, pa.Array]:
    """The figures of a single call or iteration."""
    return {
        "min": numbers(columns["min"], is_known),
        "max": numbers(columns["max"], is_known),
        "mean": numbers(columns["sum"] / np.maximum(columns["count"], 1), is_known),
        "median": numbers(columns["median_low"] / 2 + columns["median_high"] / 2, is_known),
        "p99": numbers(columns["p99"], is_known),
        "outliers": numbers(columns["outliers"], is_known),
        "shortest_id": numbers(columns["shortest_id"], is_known),
        "longest_id": numbers(columns["longest_id"], is_known),
    }


def table(columns: Mapping[str, pa.Array]) -> pa.Table:
    return pa.Table.from_arrays(list(columns.values()), names=list(columns))


class OrEmpty(dict[str, Numbers]):
    """A native result with no rows has no columns either."""

    def __missing__(self, name: str) -> Numbers:
        if self:
            raise KeyError(name)
        return np.zeros(0, np.int64)
