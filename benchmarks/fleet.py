"""`fleet summary` of 200 traces on two single-threaded workers, beside one.

Each round starts a local cluster, lets every worker read a few other traces, and then times the
command's own work with an empty cache: listing, importing, summing up and merging.
"""

import os
import resource
import shutil
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from harness import Results, generated_trace, option_parser

from traceglass.fleet.cluster import connected
from traceglass.fleet.merging import summarize
from traceglass.fleet.questions import Figures
from traceglass.fleet.running import Run, Settings
from traceglass.store.session import OpenOptions

WARMING_TRACES = 12


def copies(trace: Path, folder: Path, count: int) -> str:
    """Links under other names, each of which is imported as a trace of its own."""
    folder.mkdir()
    for number in range(count):
        os.link(trace, folder / f"{number}.json")
    return f"{folder}/*.json"


def timed_summary(pattern: str, scheduler: str, traces: int) -> float:
    began = time.perf_counter()
    with closing(Run([pattern], OpenOptions(), Settings(scheduler=scheduler))) as run:
        summarize(run.answers(Figures()), limit=15)
    assert (run.answered, run.reused) == (traces, 0), run.failures
    return time.perf_counter() - began


def peak_mb() -> float:
    """Of the largest process of the cluster."""
    import psutil

    statuses = (Path(f"/proc/{p.pid}/status") for p in psutil.Process().children(recursive=True))
    peaks = [int(path.read_text().split("VmHWM:")[1].split()[0]) for path in statuses]
    return max(*peaks, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss) * 1024 / 1e6


def main() -> None:
    parser = option_parser(__doc__, rounds=2)
    parser.add_argument("--traces", type=int, default=200)
    parser.add_argument("--events", type=int, default=50_000, help="in each trace")
    options = parser.parse_args()
    trace = generated_trace(options.data, options.events)
    seconds: dict[int, list[float]] = {1: [], 2: []}
    memory = {}
    with tempfile.TemporaryDirectory(dir=options.data) as name:
        cache = Path(name, "cache").absolute()
        os.environ["TRACEGLASS_CACHE_DIR"] = str(cache)
        warming = copies(trace, Path(name, "warming"), WARMING_TRACES)
        measured = copies(trace, Path(name, "measured"), options.traces)
        for workers in [1, 2] * options.rounds:
            with connected(None, workers, patience=60) as cluster:
                timed_summary(warming, cluster.address, WARMING_TRACES)
                seconds[workers].append(timed_summary(measured, cluster.address, options.traces))
                memory[workers] = peak_mb()
            shutil.rmtree(cache)
    one, two = map(statistics.median, seconds.values())
    Results().row(
        f"`fleet summary` of {options.traces} traces of {options.events:,} spans, on 2 workers",
        f"{two:.1f} s, {memory[2]:.0f} MB a process",
        f"1 worker: {one:.1f} s, {memory[1]:.0f} MB",
        one / two,
        "at least 1.7",
        one >= 1.7 * two,
    )


if __name__ == "__main__":
    main()
