"""Import to a finished store, beside DuckDB's read_json loading the same events into a table.

Both are whole commands, with the same number of threads. They take turns; each figure is the median
of the rounds. DuckDB's table stays in memory, and traceglass's store is synced to disk.
"""

import os
import sys
import tempfile
from pathlib import Path

from harness import (
    LARGE,
    SMALL,
    TRACEGLASS,
    Results,
    generated_trace,
    measure,
    median,
    option_parser,
)

DUCKDB = """
import duckdb, sys
connection = duckdb.connect(config={"threads": sys.argv[2]})
connection.execute("SET enable_progress_bar = false")
connection.execute(f"CREATE TABLE events AS FROM read_json('{sys.argv[1]}', format = 'array')")
"""


def main(argv: list[str] | None = None) -> None:
    options, _ = option_parser(__doc__, rounds=5).parse_known_args(argv)
    threads = len(os.sched_getaffinity(0))
    traces = {events: generated_trace(options.data, events) for events in (SMALL, LARGE)}
    results, peaks = Results(), {}
    for events, trace in traces.items():
        ours, peer = [], []
        for _ in range(options.rounds):
            with tempfile.TemporaryDirectory(dir=options.data) as folder:
                os.environ["TRACEGLASS_CACHE_DIR"] = folder
                store = Path(folder, "out.tg")
                ours.append(
                    measure([TRACEGLASS, "import", trace, "-o", store, "--threads", threads])
                )
                size = sum(file.stat().st_size for file in store.rglob("*") if file.is_file())
            peer.append(measure([sys.executable, "-c", DUCKDB, trace, threads]))
        mine, theirs, label = median(ours), median(peer), f"{events // 10**6}M"
        peaks[events] = mine.peak_mb
        results.row(
            f"Import, {label} events",
            f"{mine.seconds:.2f} s, {mine.peak_mb:.0f} MB",
            f"DuckDB: {theirs.seconds:.2f} s, {theirs.peak_mb:.0f} MB",
            ratio := mine.seconds / theirs.seconds,
            "at most 1",
            ratio <= 1,
        )
        results.row(
            f"Store size, {label} events",
            f"{size / 1e6:.1f} MB",
            f"the JSON: {trace.stat().st_size / 1e6:.0f} MB",
            ratio := size / trace.stat().st_size,
            "under 0.1",
            ratio < 0.1,
        )
    results.row(
        "Peak memory of import, 10M",
        f"{peaks[LARGE]:.0f} MB",
        f"at 1M: {peaks[SMALL]:.0f} MB",
        peaks[LARGE] / peaks[SMALL],
        "under 1 GB, and under 2 or 600 MB",
        peaks[LARGE] < min(1000, max(2 * peaks[SMALL], 600)),
    )


if __name__ == "__main__":
    main()
