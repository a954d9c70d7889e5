"""A generated trace.dat: import beside `trace-cmd report`, and opening again beside libkshark.

All are whole commands, which take turns; each figure is the median of the rounds. The second
opening is timed until the server has sent the first screen, and again with a query of a field,
for which libkshark has no counterpart. Debian has the peers: trace-cmd and libkshark-dev.
"""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

from harness import HERE, TRACEGLASS, Results, Usage, measure, median, option_parser, viewing

PIXELS = 1400
QUERY = "SELECT next_comm, count(*) FROM kernel.sched_switch GROUP BY 1"


def kernel_trace(folder: Path, events: int, compression: str = "zstd") -> Path:
    from traceglass.demos._kernel_machine import write_trace

    path = folder / f"kernel-{events}-{compression}.dat"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_trace(path.with_suffix(".part"), events, compression=compression).rename(path)
    return path


def _kshark_loader(folder: Path) -> Path | None:
    program = folder / "kshark-load"
    source = HERE / "kernel_import" / "kshark_load.c"
    command = ["cc", "-O2", "-I/usr/include/kernelshark", str(source), f"-o{program}", "-lkshark"]
    return None if subprocess.run(command, check=False).returncode else program


def _first_screen(trace: Path, cache: Path) -> float:
    """From the start of `traceglass view` until it has served every track's whole length."""
    began = time.perf_counter()
    with viewing(trace, cache) as url:
        described = json.load(urlopen(f"{url}api/trace"))
        start, end = int(described["start"]), int(described["end"])
        level = max(0, math.ceil(math.log2((end - start) / PIXELS)))
        tiles = [
            {
                "track": track["id"],
                "layer": layer["name"],
                "level": level,
                "index": str(i),
                "band": 0,
            }
            for track in described["tracks"]
            for layer in track["layers"]
            for i in range(start >> level + 9, (end >> level + 9) + 1)
        ]
        urlopen(f"{url}api/tiles", json.dumps({"tiles": tiles}).encode()).read()
        return time.perf_counter() - began


def _shown(usage: Usage) -> str:
    return f"{usage.seconds:.2f} s" + (f", {usage.peak_mb:.0f} MB" if usage.peak_mb else "")


def _measure_all(trace: Path, loader: Path, folder: Path, rounds: int) -> list[Usage]:
    os.environ["TRACEGLASS_CACHE_DIR"] = str(folder / "empty")  # so that each round imports
    query = ["env", f"TRACEGLASS_CACHE_DIR={folder}/cache", TRACEGLASS, "query", trace, QUERY]
    measure(query)
    usages = [
        (
            measure([TRACEGLASS, "import", trace, "-o", folder / f"{number}.tg"]),
            measure(["trace-cmd", "report", "-i", trace]),
            Usage(_first_screen(trace, folder / "cache"), 0),
            measure(query),
            measure([loader, trace]),
        )
        for number in range(rounds)
    ]
    return [median(each) for each in zip(*usages, strict=True)]


def main(argv: list[str] | None = None) -> None:
    parser = option_parser(__doc__, rounds=3)
    parser.add_argument("--events", type=int, default=3_000_000)
    options, _ = parser.parse_known_args(argv)
    traces = {kind: kernel_trace(options.data, options.events, kind) for kind in ("zstd", "none")}
    loader = _kshark_loader(options.data)
    if not (loader and shutil.which("trace-cmd")):
        sys.exit("Install the peers: apt install trace-cmd libkshark-dev libjson-c-dev")
    results = Results()
    for kind, trace in traces.items():
        with tempfile.TemporaryDirectory(dir=options.data) as folder:
            imported, reported, drawn, queried, loaded = _measure_all(
                trace, loader, Path(folder), options.rounds
            )
        label = f"{options.events / 1e6:g}M events, {'zstd' if kind == 'zstd' else 'uncompressed'}"
        for what, ours, peer, theirs, times in (
            ("Import", imported, "trace-cmd report", reported, 3),
            ("Second opening to the first screen", drawn, "libkshark", loaded, 1),
            ("Second opening and a query", queried, "libkshark", loaded, 1),
        ):
            ratio = theirs.seconds / ours.seconds
            beside = f"{peer}: {_shown(theirs)}"
            results.row(
                f"{what}, {label}", _shown(ours), beside, ratio, f"over {times}", ratio > times
            )


if __name__ == "__main__":
    main()
