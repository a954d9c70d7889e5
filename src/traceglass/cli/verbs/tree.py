from typing import Annotated, Literal

from cyclopts import Parameter

from traceglass.cli.edges import DEFAULT_EDGES, Edges
from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, ROW_COUNT, OutputFormat, Reading, Traces
from traceglass.cli.output import write_table

_TABLE_ROWS = 50


def tree(
    *traces: Traces,
    mode: Literal["top-down", "bottom-up", "flat"] = "top-down",
    focus: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    search: str = "",
    per_thread: bool = False,
    samples: bool = False,
    depth: int | None = None,
    limit: Annotated[int | None, ROW_COUNT] = None,
    columns: str | None = None,
    edges: Edges = DEFAULT_EDGES,
    output_format: OutputFormat = "table",
    reading: Reading = DEFAULT_READING,
) -> None:
    """Print the call tree, with the figures of each call path.

    ```
    traceglass tree run.tgr
    traceglass tree run.tgr --mode bottom-up --focus malloc
    traceglass tree game.prof --mode flat --track Main --start 2s --end 3s --strict --format csv
    ```

    Args:
        mode: Callers above what they call; the reverse; or one row for each name.
        focus: Only this name, with what it calls or, bottom-up, with its callers.
        search: Only the paths through names that hold this text.
        per_thread: Give each thread a tree of its own.
        samples: Use the stack samples, although there are spans.
        depth: How many levels to give.
        limit: How many rows to give, the heaviest first. By default a table has 50, and JSON and
            CSV have all.
        columns: The figures to give, as in count,self,p99,frame_share; or all.
    """
    from traceglass.report.calls import chosen_columns, print_tree

    is_table = output_format == "table"
    with opened(traces, reading) as session:
        from traceglass.analysis.tree import call_tree

        timeline = session.timeline
        calls = call_tree(
            timeline, edges.scope(timeline), samples=samples or None, per_thread=per_thread
        )
        limit = _TABLE_ROWS if is_table and limit is None else limit
        view = calls.view(mode, focus=focus, search=search, depth=depth, limit=limit)
    figures = chosen_columns(view.rows, columns) if columns else None
    if is_table:
        print_tree(view, mode, figures)
    else:
        kept = ["parent", "depth", "name", *figures] if figures else view.rows.column_names
        write_table(view.rows.select(kept), output_format)
