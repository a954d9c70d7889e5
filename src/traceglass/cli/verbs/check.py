import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, Reading, Traces
from traceglass.cli.output import write_csv, write_data
from traceglass.cli.runs import open_runs
from traceglass.model.errors import UsageError
from traceglass.model.selection import Selection


def _refuse_inputs(outputs: list[Path], inputs: list[str | Path]) -> None:
    taken = {Path(each).resolve() for each in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise UsageError(f"{path} is also read or written by this command. Choose another file")
        taken.add(path.resolve())


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Choose another place for it") from None


def check(
    *traces: Traces,
    budget: Path,
    baseline: Annotated[list[str] | None, Parameter(consume_multiple=True, json_list=False)] = None,
    baseline_elf: Path | None = None,
    junit: Path | None = None,
    markdown: Path | None = None,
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
        junit: Also write JUnit XML to this file.
        markdown: Also write Markdown to this file.
        output_format: How to print the result.
    """
    from traceglass.analysis.budgets.reading import read_budget
    from traceglass.report import outcomes as report

    rules = read_budget(budget)
    patterns = (baseline or rules.baseline) if rules.needs_baseline else []
    rules.require_baseline(bool(patterns))
    with ExitStack() as resources:
        session = resources.enter_context(opened(traces, reading))
        runs = open_runs(patterns, reading, resources, baseline_elf)
        _refuse_inputs([path for path in (junit, markdown) if path], [budget, *traces, *runs])
        from traceglass.analysis.budgets import checking

        selection = Selection(reading.start, reading.end, tuple(reading.track))
        old = [each.timeline for each in runs.values()]
        outcomes = checking.check(session.timeline, rules, old, selection)
    writers = {"junit": report.outcomes_junit, "markdown": report.outcomes_markdown}
    for name, path in (("junit", junit), ("markdown", markdown)):
        if path:
            _write(path, writers[name](outcomes, rules.path))
    has_failed = any(each.has_failed for each in outcomes)
    rows = [report.outcome_row(each) for each in outcomes]
    # Whoever stops reading must still learn of a failure, which a broken pipe would hide.
    try:
        if output_format == "table":
            report.print_outcomes(outcomes)
        elif output_format == "json":
            print(json.dumps({"passed": not has_failed, "results": rows}, indent=2))
        elif output_format == "csv":
            write_csv(list(rows[0]), (list(row.values()) for row in rows))
        else:
            write_data([writers[output_format](outcomes, rules.path).encode()])
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return int(has_failed)
