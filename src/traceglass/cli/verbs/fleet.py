import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, Group, Parameter, validators

from traceglass.cli.edges import DEFAULT_EDGES, Edges
from traceglass.cli.opening import open_options
from traceglass.cli.options import (
    DEFAULT_READING,
    ROW_COUNT,
    FileName,
    Output,
    OutputFormat,
    Overwrite,
    Reading,
)
from traceglass.cli.output import write_csv
from traceglass.model.errors import InputError, QueryError, UsageError
from traceglass.model.times import parse_length

if TYPE_CHECKING:
    from traceglass.fleet.running import Run

fleet = App(
    help="""Ask the same question of thousands of traces, on all cores or on a Dask cluster.

Each match of a glob or an fsspec URL is one trace. A bad trace is reported and stops nothing, and
a second run skips what the first has finished.

```
traceglass fleet summary '*.tgr'
traceglass fleet outliers '*.tgr'
```
""",
    help_format="markdown",
)

_POSITIVE = validators.Number(gt=0, lt=2**31)

# The second name is a percentage on `compare`.
_MIN_SCORE = Parameter(name=["--min-score", "--threshold"], validator=_POSITIVE)
Patterns = Annotated[
    str,
    Parameter(
        name="PATTERN",
        help="A glob, an fsspec URL, a trace, or one folder of traces. Quote a glob.",
    ),
]
Limit = Annotated[int, ROW_COUNT, Parameter(validator=_POSITIVE, help="How many rows to give.")]
MaxRows = Annotated[
    int, Parameter(validator=_POSITIVE, help="A trace for which the SQL gives more rows fails.")
]


@Parameter(name="*", group=Group.create_ordered("Running"))
@dataclass(frozen=True, kw_only=True)
class Running:
    scheduler: str | None = None
    """The address of a Dask scheduler, on whose workers the paths are looked up. By default a
    cluster is started on this machine."""

    workers: Annotated[int | None, Parameter(validator=_POSITIVE)] = None
    """How many processes the local cluster has; by default one for each core. Each reads one trace
    at a time, on one thread unless --threads says otherwise."""

    timeout: str | None = None
    """Give up on a trace after this long, as in 30s or 2min."""

    wait: str = "60s"
    """How long to wait for a worker when there is none."""

    fresh: bool = False
    """Use no answer of an earlier run."""

    failures: FileName | None = None
    """Write the traces that failed, and why, to this file as JSON."""


_DEFAULT_RUNNING = Running()


def _seconds(given: str, option: str) -> float:
    """Unlike other times, these may come without a unit."""
    with suppress(ValueError):
        given = f"{float(given):f}s"
    return parse_length(given, option) / 1e9


@contextmanager
def _started(patterns: Sequence[str], running: Running, reading: Reading) -> Iterator["Run"]:
    """Afterwards it reports on the traces. Only if none could be read is that an error."""
    from traceglass.fleet import INSTALL, missing_packages

    if missing := missing_packages():
        raise UsageError(f"`traceglass fleet` needs {' and '.join(missing)}. Run {INSTALL}")
    if not patterns or not all(patterns):
        raise UsageError("give the traces as a glob, a folder or a URL, such as 'runs/*.json'")

    from traceglass.cli.progress import progress_bar
    from traceglass.cli.side_files import side_files, write_side_file
    from traceglass.fleet.printing import print_report
    from traceglass.fleet.running import Run, Settings

    settings = Settings(
        scheduler=running.scheduler,
        workers=running.workers,
        timeout=None if running.timeout is None else _seconds(running.timeout, "--timeout"),
        patience=_seconds(running.wait, "--wait"),
        fresh=running.fresh,
    )
    files = side_files({"failures": running.failures}, [*patterns, reading.elf])
    with (
        progress_bar() as progress,
        closing(Run(patterns, open_options(reading), settings, progress)) as run,
    ):
        yield run
    report = run.report()
    print_report(report)
    for path in files.values():
        write_side_file(path, json.dumps(report["failed"], indent=2) + "\n")
    if not run.answered:
        raise InputError("every trace failed")


def _print(
    result: dict[str, Any],
    output_format: str,
    rows: list[dict[str, Any]],
    columns: Sequence[str],
    as_table: Callable[[dict[str, Any]], None],
) -> None:
    if output_format == "json":
        print(json.dumps(result, indent=2))
    elif output_format == "csv":
        write_csv(columns, ([row[column] for column in columns] for row in rows))
    else:
        as_table(result)


def _check_syntax(sql: str, what: str) -> None:
    """Now, and not once for each trace or after all the work."""
    import duckdb

    try:
        with duckdb.connect() as connection:
            connection.extract_statements(sql)
    except duckdb.Error as error:
        raise QueryError(f"{what}: {error}") from None


@fleet.command(name="import")
def import_(
    *patterns: Patterns,
    output: Output = None,
    overwrite: Overwrite = False,
    running: Running = _DEFAULT_RUNNING,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Import each trace, into its worker's cache or as a store of its own.

    ```
    traceglass fleet import '*.tgr' -o stores
    ```

    Args:
        output: The folder for the stores, on the workers' disks. One that is up to date is kept.
    """
    if output and output.partition("/")[0].endswith(":"):
        raise UsageError("stores are written to a folder, and -o names a URL")
    folder = (
        (output if output.startswith("~") else str(Path(output).absolute())) if output else None
    )
    with _started(patterns, running, reading) as run:
        from traceglass.fleet.questions import Import

        for _ in run.answers(Import(folder, overwrite)):
            pass


@fleet.command
def query(
    *arguments: Annotated[
        Patterns, Parameter(name="PATTERN… SQL", help="The traces, and then the SQL.")
    ],
    merge: str | None = None,
    max_rows: MaxRows = 10_000,
    output_format: OutputFormat = "table",
    running: Running = _DEFAULT_RUNNING,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Run SQL on each trace, and gather the rows behind a column `trace`.

    Percentiles of single traces do not merge. Gather `sketch(x)`, and ask `sketch_quantile` of that
    in --merge: it is within 1% of the percentile of all values.

    ```
    traceglass fleet query '*.tgr' "SELECT count(*) FROM spans WHERE dur > 1e9"
    traceglass fleet query '*.tgr' "SELECT name, sketch(dur) AS s FROM spans GROUP BY name" \\
        --merge "SELECT name, sketch_quantile(s, 0.99) AS p99 FROM results GROUP BY name"
    ```

    Args:
        merge: SQL to run over the gathered rows, which are the table `results`.
    """
    if len(arguments) < 2:
        raise UsageError("give the traces and then the SQL: traceglass fleet query 'runs/*' SQL")
    *patterns, sql = arguments
    _check_syntax(sql, "the SQL")
    _check_syntax(merge or "", "--merge")

    from traceglass.cli.relations import print_relation
    from traceglass.fleet.pile import Pile, database
    from traceglass.fleet.questions import Query

    with database() as connection:
        results = Pile(connection, "results")
        with _started(patterns, running, reading) as run:
            for label, answer in run.answers(Query(sql, max_rows)):
                results.add(label, answer.rows)
        relation = connection.sql(merge or results.in_order()) if results.finish() else None
        print_relation(relation, connection, output_format)


@fleet.command
def summary(
    *patterns: Patterns,
    limit: Limit = 15,
    output_format: OutputFormat = "table",
    running: Running = _DEFAULT_RUNNING,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Say where the time went in all the traces together, with percentiles of every call.

    ```
    traceglass fleet summary '*.tgr' --format csv
    ```
    """
    with _started(patterns, running, reading) as run:
        from traceglass.fleet import merging, printing, questions

        result = merging.summarize(run.answers(questions.Figures()), limit)
    result = run.report() | result
    _print(result, output_format, result["names"], merging.NAME_COLUMNS, printing.print_summary)


@fleet.command
def diagnose(
    *patterns: Patterns,
    limit: Limit = 50,
    edges: Edges = DEFAULT_EDGES,
    output_format: OutputFormat = "table",
    running: Running = _DEFAULT_RUNNING,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Diagnose each trace, and say which findings are common and where each is worst.

    ```
    traceglass fleet diagnose '*.tgr'
    ```
    """
    with _started(patterns, running, reading) as run:
        from traceglass.fleet import merging, printing, questions

        found = merging.group_findings(run.answers(questions.Diagnose(edges.strict, edges.clip)))
    result = run.report() | {"found": len(found), "findings": found[:limit]}
    _print(result, output_format, found[:limit], merging.FINDING_COLUMNS, printing.print_findings)


@fleet.command
def outliers(
    *patterns: Patterns,
    by: Literal["median", "p90", "p99", "max", "total", "self", "count"] | None = None,
    sql: str | None = None,
    threshold: Annotated[float, _MIN_SCORE] = 5,
    limit: Limit = 20,
    max_rows: MaxRows = 10_000,
    output_format: OutputFormat = "table",
    running: Running = _DEFAULT_RUNNING,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Name the traces that differ from the rest, and in what.

    ```
    traceglass fleet outliers '*.tgr' --by p99
    traceglass fleet outliers '*.tgr' --sql "SELECT name, max(value) FROM counters GROUP BY 1"
    ```

    Args:
        by: The figure of each span name to compare; by default the median duration.
        sql: Compare what this gives instead: a value, or rows of a name and a value.
        threshold: How many deviations from the fleet's median make an outlier.
    """
    if by and sql:
        raise UsageError("--by and --sql each say what to compare. Give one of them")
    _check_syntax(sql or "", "--sql")
    with _started(patterns, running, reading) as run:
        from traceglass.fleet import printing, questions
        from traceglass.fleet.outliers import COLUMNS, find_outliers

        answers = run.answers(questions.Query(sql, max_rows) if sql else questions.Figures())
        result = find_outliers(answers, None if sql else by or "median", threshold, limit)
    result = run.report() | result
    _print(result, output_format, result["outliers"], COLUMNS, printing.print_outliers)
