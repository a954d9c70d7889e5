from typing import Annotated

from cyclopts import Parameter

from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, OutputFormat, Reading, Traces
from traceglass.model.errors import UsageError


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
        from traceglass.cli.relations import print_relation

        print_relation(cursor.sql(sql), cursor, output_format)
