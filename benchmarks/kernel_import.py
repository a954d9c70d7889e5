"""A generated trace.dat: import beside `trace-cmd report`, and opening again beside libkshark.

All are whole commands, which take turns; each figure is the median of the rounds. The second
opening runs a query that counts the events, so that it has loaded all that it needs for SQL.
Debian has the peers: trace-cmd and libkshark-dev.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import HERE, TRACEGLASS, Results, Usage, measure, median, option_parser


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
    command = ["cc", "-O2", "-I/usr/include/kernelshark", source, "-o", program, "-lkshark"]
    return None if subprocess.run(command, check=False).returncode else program


def _shown(usage: Usage) -> str:
    return f"{usage.seconds:.2f} s, {usage.peak_mb:.0f} MB"


def main(argv: list[str] | None = None) -> None:
    parser = option_parser(__doc__, rounds=3)
    parser.add_argument("--events", type=int, default=3_000_000)
    options, _ = parser.parse_known_args(argv)
    traces = {kind: kernel_trace(options.data, options.events, kind) for kind in ("zstd", "none")}
    loader = _kshark_loader(options.data)
    if not (loader and shutil.which("trace-cmd")):
        sys.exit("Install the peers: apt install trace-cmd libkshark-dev")
    results = Results()
    for kind, trace in traces.items():
        label = f"{options.events / 1e6:g}M events, {'zstd' if kind == 'zstd' else 'uncompressed'}"
        count = [TRACEGLASS, "query", trace, "SELECT count(*) FROM kernel_events"]
        with tempfile.TemporaryDirectory(dir=options.data) as folder:
            os.environ["TRACEGLASS_CACHE_DIR"] = str(Path(folder, "empty"))  # so that each imports
            cached = ["env", f"TRACEGLASS_CACHE_DIR={folder}/cache"]
            measure([*cached, *count])
            rounds = [
                (
                    measure([TRACEGLASS, "import", trace, "-o", Path(folder, f"{number}.tg")]),
                    measure(["trace-cmd", "report", "-i", trace]),
                    measure([*cached, *count]),
                    measure([loader, trace]),
                )
                for number in range(options.rounds)
            ]
        imported, reported, opened, loaded = map(median, zip(*rounds, strict=True))
        ratio = reported.seconds / imported.seconds
        peer = f"trace-cmd report: {_shown(reported)}"
        results.row(f"Import, {label}", _shown(imported), peer, ratio, "3 times faster", ratio >= 3)
        ratio = loaded.seconds / opened.seconds
        peer = f"libkshark: {_shown(loaded)}"
        results.row(f"Second opening, {label}", _shown(opened), peer, ratio, "faster", ratio > 1)


if __name__ == "__main__":
    main()
