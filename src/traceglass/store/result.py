from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from traceglass.store.arrays import to_rows

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


def _narrowed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A sum of integers comes as a 128-bit decimal, which few libraries take for a number."""
    if column.type == pa.decimal128(38, 0):
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
    return column


class Result:
    """The rows that a query gave."""

    def __init__(self, table: pa.Table | None) -> None:
        table = pa.table({}) if table is None else table  # a statement such as CREATE
        columns = [_narrowed(column) for column in table.columns]
        self._table = pa.Table.from_arrays(columns, names=table.column_names)

    @property
    def columns(self) -> list[str]:
        return list(self._table.column_names)

    def arrow(self) -> pa.Table:
        return self._table

    def df(self) -> pd.DataFrame:
        """As a pandas DataFrame. Integers with NULLs are Int64, not floats, so they stay exact."""
        import pandas as pd

        frame = self._table.to_pandas()
        for index, column in enumerate(self._table.columns):
            if pa.types.is_integer(column.type) and column.null_count:
                exact = column.cast(pa.int64()).to_pandas(types_mapper=lambda _: pd.Int64Dtype())
                frame.isetitem(index, exact)
        return frame

    def pl(self) -> pl.DataFrame:
        """As a Polars DataFrame."""
        import polars

        return polars.DataFrame(self._table)

    def rows(self) -> list[tuple[Any, ...]]:
        return to_rows(self._table)

    def __len__(self) -> int:
        return int(self._table.num_rows)

    def __repr__(self) -> str:
        return f"<traceglass.Result: {len(self)} rows of {', '.join(self.columns)}>"
