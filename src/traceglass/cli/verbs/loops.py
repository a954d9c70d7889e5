from typing import Annotated

from traceglass.cli.edges import DEFAULT_EDGES, Edges
from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, ROW_COUNT, OutputFormat, Reading, Traces
from traceglass.cli.output import write_table

_TABLE_ROWS = 200


def loops(
    *traces: Traces,
    limit: Annotated[int | None, ROW_COUNT] = None,
    edges: Edges = DEFAULT_EDGES,
    output_format: OutputFormat = "table",
    reading: Reading = DEFAULT_READING,
) -> None:
    """Print each thread's calls in order, with repeats folded into loops.

    A loop has its repeat count, the figures of one iteration, and its outliers.

    ```
    traceglass loops run.tgr
    traceglass loops OpenCVTrace.txt --start 100ms --end 200ms --format json
    ```

    Args:
        limit: About how many rows to give; short calls are summed to fit. By default a table has
            200, and JSON and CSV have 20,000.
    """
    with opened(traces, reading) as session:
        from traceglass.analysis.loops import DEFAULT_ROWS, folded_loops

        if limit is None:
            limit = _TABLE_ROWS if output_format == "table" else DEFAULT_ROWS
        timeline = session.timeline
        rows = folded_loops(timeline, edges.scope(timeline), limit)
    if output_format == "table":
        from traceglass.report.calls import print_loops

        print_loops(rows, timeline.start)
    else:
        write_table(rows, output_format)
