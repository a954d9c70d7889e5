"""OpenCV: reading its text traces beside its trace_profiler.py, and the cost of our ITT collector
beside that of its text tracer. Both use the opencv-python wheel, on images so small that the
regions are most of the work, on one thread.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import TRACEGLASS, Results, measure, median, option_parser

# Prints the CPU seconds of a frame in the fastest tenth of its run, which is long enough to include
# the kernel's share of writing the trace. Both tracers do all their work on the program's thread.
WORKLOAD = """
import sys, time, cv2, numpy as np
cv2.setNumThreads(0)
image = np.zeros((8, 8, 3), np.uint8)
def frame():
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    soft = cv2.GaussianBlur(grey, (3, 3), 1)
    cv2.threshold(cv2.add(soft, grey), 10, 255, cv2.THRESH_BINARY)
    cv2.minMaxLoc(cv2.transpose(soft))
frame()
def tenth(frames):
    began = time.thread_time()
    for _ in range(frames):
        frame()
    return (time.thread_time() - began) / frames
print(min(tenth(int(sys.argv[1]) // 10) for _ in range(10)))
"""


def run_workload(frames: int, *launcher: object, **variables: str) -> float:
    command = [*map(str, launcher), sys.executable, "-c", WORKLOAD, str(frames)]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)
    return float(done.stdout.splitlines()[-1])


def trace_as_text(frames: int, folder: Path) -> float:
    folder.mkdir(parents=True, exist_ok=True)
    return run_workload(
        frames,
        OPENCV_TRACE="1",
        OPENCV_TRACE_DEPTH_OPENCV="0",
        OPENCV_TRACE_LOCATION=str(folder / "OpenCVTrace"),
        OPENCV_LOG_LEVEL="ERROR",
    )


def regions_written(folder: Path) -> int:
    """Line by line: a child's peak memory is never below that of this process."""
    with (folder / "OpenCVTrace-000.txt").open("rb") as file:
        return sum(line.startswith(b"b,") for line in file)


def regions_per_frame(folder: Path) -> int:
    counts = []
    for frames in (10, 20):
        trace_as_text(frames, folder)
        counts.append(regions_written(folder))
    return (counts[1] - counts[0]) // 10


def compare_reading(
    results: Results, main_file: Path, label: str, script: Path, rounds: int
) -> None:
    ours = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory(dir=main_file.parents[1]) as cache:
            os.environ["TRACEGLASS_CACHE_DIR"] = cache
            ours.append(measure([TRACEGLASS, "tree", main_file]))
    mine = median(ours)
    theirs = median(
        [measure([sys.executable, script, main_file, 0]) for _ in range(min(rounds, 3))]
    )
    results.row(
        f"{label} OpenCV regions, files to printed call tree",
        f"{mine.seconds:.2f} s",
        f"trace_profiler.py: {theirs.seconds:.2f} s",
        speed := theirs.seconds / mine.seconds,
        "15 times faster",
        speed >= 15,
    )
    results.row(
        "Peak memory of that",
        f"{mine.peak_mb:.0f} MB",
        f"trace_profiler.py: {theirs.peak_mb:.0f} MB",
        share := mine.peak_mb / theirs.peak_mb,
        "at most a third",
        share <= 1 / 3,
    )


def check_same_regions(folder: Path) -> None:
    """A collector that got nothing would cost nothing."""
    sql = "SELECT count(*) FROM spans WHERE category = 'opencv' AND file IS NULL"
    done = subprocess.run(
        [TRACEGLASS, "query", folder / "run.tgr", sql, "--format", "csv"],
        env=os.environ | {"TRACEGLASS_CACHE_DIR": str(folder)},
        stdout=subprocess.PIPE,
        check=True,
    )
    collected, written = int(done.stdout.split()[-1]), regions_written(folder)
    if collected != written:
        sys.exit(f"The collector got {collected} regions, and the text tracer {written}.")


def compare_cost(results: Results, frames: int, per_frame: int, folder: Path, rounds: int) -> None:
    record = [TRACEGLASS, "record", "--opencv", "--no-calls", "-o", folder / "run.tgr", "--"]
    timings = [
        (run_workload(frames), run_workload(frames, *record), trace_as_text(frames, folder))
        for _ in range(rounds)
    ]
    check_same_regions(folder)
    plain, collected, written = map(statistics.median, zip(*timings, strict=True))
    ours, theirs = ((seconds - plain) / per_frame * 1e9 for seconds in (collected, written))
    results.row(
        "Added cost of an OpenCV region",
        f"{ours:.0f} ns",
        f"OpenCV's text tracer: {theirs:.0f} ns",
        ours / theirs,
        "at most 0.5",
        ours / theirs <= 0.5,
    )


def main(argv: list[str] | None = None) -> None:
    parser = option_parser(__doc__, rounds=5)
    parser.add_argument(
        "--trace-profiler", type=Path, help="OpenCV's modules/ts/misc/trace_profiler.py"
    )
    parser.add_argument("--regions", type=int, default=1_000_000)
    options, _ = parser.parse_known_args(argv)
    options.data.mkdir(parents=True, exist_ok=True)
    results = Results()
    with tempfile.TemporaryDirectory(dir=options.data) as scratch:
        per_frame = regions_per_frame(Path(scratch))
        frames = 10 * -(-options.regions // (10 * per_frame))
        compare_cost(results, frames, per_frame, Path(scratch), options.rounds)
    if not options.trace_profiler:
        print("\nGive --trace-profiler PATH to compare the reading too.")
        return
    folder = options.data / f"opencv-{options.regions}"
    if not folder.exists():
        trace_as_text(frames, folder.with_suffix(".part"))
        folder.with_suffix(".part").rename(folder)
    label = f"{options.regions / 1e6:g}M"
    compare_reading(
        results, folder / "OpenCVTrace.txt", label, options.trace_profiler, options.rounds
    )


if __name__ == "__main__":
    main()
