import sys
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from typing import Annotated

from cyclopts import Parameter

from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, OutputFormat, Reading, Traces
from traceglass.cli.output import write_data
from traceglass.model.errors import UsageError
from traceglass.model.progress import SIGNAL_CHECK_SECONDS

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


def query(
    *arguments: Annotated[
        Traces, Parameter(name="TRACE… SQL", help="The traces, and then the SQL.")
    ],
    output_format: OutputFormat = "table",
    reading: Reading = DEFAULT_READING,
) -> None:
    """Run SQL over traces.

    The dialect is DuckDB's. The tables are tracks, spans, events, counters, flows, samples, losses,
    diagnostics, metadata and sources; `DESCRIBE spans` lists the columns of one.

    ```
    traceglass query trace.json "SELECT name, sum(self_dur) FROM spans GROUP BY name"
    traceglass query run.tg "SELECT ts, args->>'frame' FROM spans" --format csv
    ```
    """
    if len(arguments) < 2:
        raise UsageError('give a trace and then the SQL: traceglass query TRACE "SELECT ..."')
    *traces, sql = arguments
    with opened(traces, reading) as session, session.timeline.database.cursor() as cursor:
        from traceglass.report import rows

        relation = cursor.sql(sql)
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
