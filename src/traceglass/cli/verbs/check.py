import json
import os
import sys
from contextlib import ExitStack
from typing import Annotated, Literal

from cyclopts import Parameter

from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, FileName, Reading, Runs, Traces
from traceglass.cli.output import write_data, write_records
from traceglass.cli.runs import expanded, open_runs
from traceglass.model.paths import user_path
from traceglass.model.selection import Selection


def check(
    *traces: Traces,
    budget: FileName,
    baseline: Runs = None,
    baseline_elf: FileName | None = None,
    junit: FileName | None = None,
    markdown: FileName | None = None,
    output_format: Annotated[
        Literal["table", "json", "csv", "markdown", "junit"], Parameter(name="--format")
    ] = "table",
    reading: Reading = DEFAULT_READING,
) -> int:
    """Pass or fail a trace against the budgets in a TOML file.

    The exit status is 1 if a rule is breached, matches nothing, or rests on lost data.

    ```
    traceglass check run.tgr --budget budget.toml
    traceglass check run.tgr --budget budget.toml --baseline main/*.tg --junit results.xml
    ```

    A rule has one of span, frames, element, latency, function and sql:

    ```
    [[rule]]
    span = "decode"
    figure = "p99"
    max = "4ms"
    ```

    Args:
        budget: The file of rules.
        baseline: The runs that max_growth and max_drop are measured from, in place of the
            budget's own.
        baseline_elf: The program that the baseline ran, if that is not --elf.
        junit: Also write JUnit XML to this file, which is replaced.
        markdown: Also write Markdown to this file, which is replaced.
        output_format: How to print the result.
    """
    from traceglass.analysis.budgets.reading import read_budget
    from traceglass.cli.side_files import side_files, write_side_file
    from traceglass.report import outcomes as report

    rules = read_budget(user_path(budget))
    patterns = (baseline or rules.baseline) if rules.needs_baseline else []
    rules.require_baseline(bool(patterns))
    inputs = budget, *traces, *expanded(patterns), reading.elf, baseline_elf
    files = side_files({"junit": junit, "markdown": markdown}, inputs)
    with ExitStack() as resources:
        session = resources.enter_context(opened(traces, reading))
        runs = open_runs(patterns, reading, resources, baseline_elf)
        from traceglass.analysis.budgets import checking

        selection = Selection(reading.start, reading.end, tuple(reading.track))
        old = [each.timeline for each in runs.values()]
        outcomes = checking.check(session.timeline, rules, old, selection)
    writers = {"junit": report.outcomes_junit, "markdown": report.outcomes_markdown}
    for name, path in files.items():
        write_side_file(path, writers[name](outcomes, rules.path))
    has_failed = any(each.has_failed for each in outcomes)
    rows = [report.outcome_row(each) for each in outcomes]
    # Whoever stops reading must still learn of a failure, which a broken pipe would hide.
    try:
        if output_format == "table":
            report.print_outcomes(outcomes)
        elif output_format == "json":
            print(json.dumps({"passed": not has_failed, "results": rows}, indent=2))
        elif output_format == "csv":
            write_records(rows)
        else:
            write_data([writers[output_format](outcomes, rules.path).encode()])
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return int(has_failed)
