"""The call tree of a store, beside a bare DuckDB GROUP BY name on the same spans."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
from harness import LARGE, TRACEGLASS, Results, generated_trace, measure, median, option_parser

import traceglass as tg

GROUP_BY = """
    SELECT name, count(*), sum(dur) FROM read_parquet('{store}/*/spans.*.parquet') spans
    JOIN read_parquet('{store}/*/sites.*.parquet') sites ON sites.id = spans.site GROUP BY name"""


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of the CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def compare(store: Path, options: argparse.Namespace) -> None:
    sql = GROUP_BY.format(store=store)

    # First, since a child starts with the peak memory of this process.
    script = "import duckdb, sys; print(duckdb.connect().execute(sys.argv[1]).fetchall())"
    commands = [TRACEGLASS, "tree", store], [sys.executable, "-c", script, sql]
    usages = [tuple(map(measure, commands)) for _ in range(options.rounds)]
    command, other = map(median, zip(*usages, strict=True))

    # Each round opens the store anew, so neither side keeps anything from the one before.
    def tree() -> None:
        with tg.open(store) as trace:
            trace.tree()

    def group_by() -> None:
        with duckdb.connect() as connection:
            connection.execute(sql).fetchall()

    rounds = [(*timed(tree), *timed(group_by)) for _ in range(options.rounds + 1)][1:]
    ours, our_cpu, theirs, their_cpu = map(statistics.median, zip(*rounds, strict=True))
    results = Results()
    results.row(
        f"Call tree of {options.spans:,} spans, all rows and figures",
        f"{ours:.2f} s ({our_cpu:.2f} s of CPU)",
        f"GROUP BY name: {theirs:.2f} s ({their_cpu:.2f} s of CPU)",
        ours / theirs,
        "at most 3",
        ours <= 3 * theirs,
    )
    results.row(
        "The same, as whole commands",
        f"{command.seconds:.2f} s, {command.peak_mb:.0f} MB",
        f"{other.seconds:.2f} s, {other.peak_mb:.0f} MB",
        command.seconds / other.seconds,
        "at most 3",
        command.seconds <= 3 * other.seconds,
    )


def main() -> None:
    parser = option_parser(__doc__, rounds=5)
    parser.add_argument("--spans", type=int, default=LARGE)
    options = parser.parse_args()
    trace = generated_trace(options.data, options.spans)
    with tempfile.TemporaryDirectory(dir=options.data) as folder:
        os.environ["TRACEGLASS_CACHE_DIR"] = folder
        subprocess.run([TRACEGLASS, "import", trace, "-o", Path(folder, "out.tg")], check=True)
        compare(Path(folder, "out.tg"), options)


if __name__ == "__main__":
    main()
