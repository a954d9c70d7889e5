"""Printing the result of SQL. It loads DuckDB, so verbs import it late."""

import sys
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from traceglass.cli.output import write_data
from traceglass.model.progress import SIGNAL_CHECK_SECONDS
from traceglass.report import rows

_TABLE_ROWS = 1000


def _stream(pieces: Generator[bytes, None, None], interrupt: Callable[[], None]) -> None:
    """DuckDB does not look for Ctrl-C once rows are flowing, so another thread waits for them."""
    with closing(pieces), ThreadPoolExecutor(1) as pool:
        pending = pool.submit(lambda: next(pieces, None))
        try:
            while True:
                if wait([pending], SIGNAL_CHECK_SECONDS).done:
                    if (piece := pending.result()) is None:
                        return
                    write_data([piece])
                    pending = pool.submit(lambda: next(pieces, None))
        finally:
            interrupt()  # the query works ahead, and closing it would wait for that
            while not wait([pending], SIGNAL_CHECK_SECONDS).done:
                interrupt()


def print_relation(
    relation: DuckDBPyRelation | None, cursor: DuckDBPyConnection, output_format: str
) -> None:
    if relation is None:  # a statement that gives no rows
        write_data([b"[]\n"] if output_format == "json" else [])
    elif output_format == "json":
        _stream(rows.as_json(relation), cursor.interrupt)
    elif output_format == "csv":
        _stream(rows.as_csv(relation, cursor), cursor.interrupt)
    else:
        from traceglass.report.terminal import console, make_table

        shown = rows.as_text(relation, _TABLE_ROWS)
        console().print(make_table(shown.columns, shown.rows, keep="\n"))
        if shown.is_truncated:
            note = f"These are the first {_TABLE_ROWS:,} rows; --format csv or json gives all."
            print(note, file=sys.stderr)
