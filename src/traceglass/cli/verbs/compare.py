from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

from traceglass.cli.opening import serve
from traceglass.cli.options import (
    DEFAULT_READING,
    DEFAULT_SERVING,
    ROW_COUNT,
    FileName,
    Reading,
    Runs,
    Serving,
    Traces,
)
from traceglass.cli.output import say, write_array, write_data, write_records
from traceglass.cli.runs import open_runs
from traceglass.model.errors import UsageError
from traceglass.model.percentages import parse_percentage

if TYPE_CHECKING:
    from traceglass.analysis.comparing.comparison import Comparison


def _sides(
    pair: Sequence[str], base: Sequence[str], new: Sequence[str]
) -> tuple[Sequence[str], Sequence[str]]:
    if len(pair) == 2 and not base and not new:
        return pair[:1], pair[1:]
    if base and new and not pair:
        return base, new
    for each in pair:
        if each.startswith("--"):
            raise UsageError(f"there is no option {each}; --help lists them")
    raise UsageError(
        "give two traces, as in `compare before.tgr after.tgr`; or the runs of each side, as in "
        "`compare --base before/*.tgr --new after/*.tgr`"
    )


def _write_json(comparison: Comparison) -> None:
    print(json.dumps(comparison.description())[:-1], end=', "rows": ')
    write_array(comparison.rows())
    print("}")


def _write_csv(comparison: Comparison) -> None:
    for note in comparison.notes:
        say(note)
    write_records(comparison.rows())


def compare(
    *pair: Annotated[
        Traces,
        Parameter(name="BASE NEW", help="A trace each, or a quoted pattern for several runs."),
    ],
    base: Runs = None,
    new: Runs = None,
    by: Literal["name", "path"] = "name",
    measure: Literal["mean", "median", "self", "total"] = "mean",
    unit: Literal["auto", "time", "cycles", "samples"] = "auto",
    threshold: str | None = None,
    everything: Annotated[bool, Parameter(name="--all")] = False,
    limit: Annotated[int, ROW_COUNT, Parameter(validator=validators.Number(gte=1))] = 20,
    base_elf: FileName | None = None,
    view: bool = False,
    output_format: Annotated[
        Literal["table", "json", "csv", "markdown"], Parameter(name="--format")
    ] = "table",
    reading: Reading = DEFAULT_READING,
    serving: Serving = DEFAULT_SERVING,
) -> None:
    """Say what got slower or faster, and tell that from noise.

    ```
    traceglass compare base.tgr new.tgr
    traceglass compare --base base*.tgr --new new*.tgr --by path --format markdown
    traceglass compare old.log new.log --base-elf old.elf --elf new.elf --view
    ```

    Args:
        base: The runs from before the change, in place of BASE.
        new: The runs from after it, in place of NEW.
        by: Give a row for each name, or for each call path.
        measure: Compare the mean or the median length of a call, its mean self time, or the total
            of a run. The median ignores rare slow calls, as on a busy machine.
        unit: By default cycles for instruction traces, samples where there are no spans, and
            otherwise time.
        threshold: The least change that is worth reporting. By default 5%, or any in cycles.
        everything: Also show the rows that did not change. JSON and CSV always have all.
        limit: How many rows of each verdict a table shows.
        base_elf: The program that the base ran, if --elf is only that of the new side.
        view: Show the comparison in the browser, beside the first new run.
        output_format: How to print the result.
    """
    before, after = _sides(pair, base or (), new or ())
    least = None if threshold is None else parse_percentage(threshold)
    if serving != DEFAULT_SERVING and not view:
        raise UsageError("the options for serving need --view")
    with ExitStack() as resources:
        sessions = open_runs(before, reading, resources, base_elf)
        new_sessions = open_runs(after, reading, resources)
        from traceglass.analysis.comparing import comparison

        runs = [
            [comparison.Run(name, session.timeline) for name, session in side.items()]
            for side in (sessions, new_sessions)
        ]
        result = comparison.compare(*runs, by=by, measure=measure, unit=unit, threshold=least)
        if view:
            from traceglass.server.routes.comparison import show_comparison

            shown = next(iter(new_sessions.values()))
            show_comparison(shown, runs[0], runs[1], result)
            serve(shown, serving)
            return
    from traceglass.report.comparison import comparison_markdown, print_comparison

    if output_format == "table":
        print_comparison(result, limit, everything=everything)
    elif output_format == "markdown":
        write_data([comparison_markdown(result, limit, everything=everything).encode()])
    else:
        (_write_json if output_format == "json" else _write_csv)(result)
