from traceglass.cli.edges import DEFAULT_EDGES, Edges
from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, OutputFormat, Reading, Traces
from traceglass.cli.output import write_table


def parallel(
    *traces: Traces,
    edges: Edges = DEFAULT_EDGES,
    output_format: OutputFormat = "table",
    reading: Reading = DEFAULT_READING,
) -> None:
    """Say how well each parallel loop uses its threads.

    A parallel region is a span whose children ran on other threads, as OpenCV's parallel_for does.

    ```
    traceglass parallel OpenCVTrace.txt
    traceglass parallel run.tgr --format json
    ```
    """
    with opened(traces, reading) as session:
        from traceglass.analysis.parallel import parallel_regions

        rows = parallel_regions(session.timeline, edges.scope(session.timeline))
    if output_format == "table":
        from traceglass.report.calls import print_parallel

        print_parallel(rows)
    else:
        write_table(rows, output_format)
