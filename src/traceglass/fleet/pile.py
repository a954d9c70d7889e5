"""Rows from many traces, gathered in a DuckDB on the client, which spills them to disk."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import duckdb
import numpy as np
import pyarrow as pa

from traceglass.fleet import sketch
from traceglass.model.errors import QueryError
from traceglass.store import arrays
from traceglass.store.database import connect
from traceglass.store.session import usable_cores

_BATCH_BYTES = 8 << 20


@contextmanager
def database() -> Iterator[duckdb.DuckDBPyConnection]:
    """Failures inside the block become QueryError."""
    with ExitStack() as resources, connect(resources, usable_cores()) as connection:
        connection.execute(f"SET enable_progress_bar = false; {sketch.MACROS}")
        try:
            yield connection
        except duckdb.Error as error:
            raise QueryError(str(error)) from None


def _labelled(label: str, rows: pa.Table) -> pa.Table:
    """With `trace` first, and no name twice; to SQL, case makes no difference."""
    text = label.encode(errors="replace")
    offsets = np.arange(rows.num_rows + 1, dtype=np.int32) * len(text)
    labels = arrays.from_buffers("text", rows.num_rows, text * rows.num_rows, offsets)
    rows = rows.add_column(0, "trace", labels)
    fields = []
    used: set[str] = set()
    for field in rows.schema:
        names = (f"{field.name}_{i}" if i else field.name for i in range(len(used) + 1))
        fields.append(field.with_name(next(name for name in names if name.lower() not in used)))
        used.add(fields[-1].name.lower())
    return pa.Table.from_arrays(rows.columns, schema=pa.schema(fields))


class Pile:
    """Becomes the view `name`. Each batch of rows passes through `select`, as the table `batch`."""

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, name: str, select: str = "FROM batch"
    ) -> None:
        self._connection = connection
        self._name = name
        self._select = select
        self._waiting: dict[pa.Schema, list[pa.Table]] = {}
        self._bytes = 0
        self._tables: dict[pa.Schema, str] = {}

    def add(self, label: str | None, rows: pa.Table | None) -> None:
        if rows is not None:
            rows = rows if label is None else _labelled(label, rows)
            self._waiting.setdefault(rows.schema, []).append(rows)
            self._bytes += rows.nbytes
            if self._bytes > _BATCH_BYTES:
                self._flush()

    def _flush(self) -> None:
        for schema, parts in self._waiting.items():
            is_new = schema not in self._tables
            table = self._tables.setdefault(schema, f"{self._name}_{len(self._tables)}")
            # As a stream, since DuckDB loads pyarrow.dataset, and pandas with it, to scan a table.
            batch = pa.concat_tables(parts).combine_chunks()
            self._connection.register("batch", batch.__arrow_c_stream__())
            verb = f"CREATE TABLE {table} AS" if is_new else f"INSERT INTO {table}"
            self._connection.execute(f"{verb} {self._select}").unregister("batch")
        self._waiting, self._bytes = {}, 0

    def finish(self) -> bool:
        """Whether any trace gave columns. Those that a trace lacks are NULL in its rows."""
        self._flush()
        if self._tables:
            parts = (f"SELECT *, rowid AS _order FROM {table}" for table in self._tables.values())
            union = " UNION ALL BY NAME ".join(parts)
            self._connection.execute(f"""
                CREATE VIEW {self._name}_numbered AS {union};
                CREATE VIEW {self._name} AS SELECT * EXCLUDE (_order) FROM {self._name}_numbered""")
        return bool(self._tables)

    def in_order(self) -> str:
        """SQL for the rows by trace, and then as each trace gave them."""
        return f"SELECT * EXCLUDE (_order) FROM {self._name}_numbered ORDER BY trace, _order"
