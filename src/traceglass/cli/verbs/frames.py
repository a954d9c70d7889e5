import json
from typing import Annotated

from cyclopts import Parameter, validators

from traceglass.cli.edges import DEFAULT_EDGES, Edges
from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, ROW_COUNT, OutputFormat, Reading, Traces
from traceglass.cli.output import say, write_table

# The second name is older than `check`, where it stands for a file.
_BUDGET = Parameter(name=["--frame-budget", "--budget"])


def frames(
    *traces: Traces,
    span: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    budget: Annotated[str | None, _BUDGET] = None,
    period: str | None = None,
    top: Annotated[int, ROW_COUNT, Parameter(validator=validators.Number(gte=0, lte=1000))] = 3,
    edges: Edges = DEFAULT_EDGES,
    output_format: OutputFormat = "table",
    reading: Reading = DEFAULT_READING,
) -> None:
    """Give frame times, and say what made the slow frames slow.

    JSON has the figures, and CSV a row for each frame.

    ```
    traceglass frames game.prof --frame-budget 8.3ms
    traceglass frames host.tgr --span process --period 50ms
    ```

    Args:
        span: Take the spans of this name as the frames.
        budget: How long a frame may take. By default the period, if the frames keep one; otherwise
            16.7ms, or 1.5 times the median where frames usually need that long.
        period: How often a frame should start, for jitter and missed deadlines. By default the
            median time between starts.
        top: How many of the slowest frames to explain.
    """
    with opened(traces, reading) as session:
        from traceglass.analysis.frames import analyse_frames

        timeline = session.timeline
        result = analyse_frames(
            timeline, edges.scope(timeline), span=span, budget=budget, period=period, top=top
        )
    if output_format == "json":
        print(json.dumps(result.to_dict(), indent=2))
    elif output_format == "csv":
        if result.why_none:
            say(f"There are no frames. {result.why_none}")
        write_table(result.times.arrow(), output_format)
    else:
        from traceglass.report.frames import print_frames

        print_frames(result, timeline.start)
