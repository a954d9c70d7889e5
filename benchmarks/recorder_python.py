"""The cost of recording Python, beside VizTracer.

    python benchmarks/recorder_python.py [--python OTHER_PYTHON]

Each measurement is a fresh process. Contenders take turns, and a figure is the rounds' median.

- A span is the whole `with` statement around `pass`, loop included, with call tracing off.
- A traced call's added time is the loop's time less that of the same loop untraced. Both tools
  trace built-in functions too. Our time includes writing the file; VizTracer only fills memory.
- The wait for a trace starts at the program's last call. For traceglass it ends when `traceglass
  view`, started after the program's exit with an empty cache, has imported the recording and
  answered the viewer's first request. For VizTracer it ends when `save` returns, so its viewer has
  yet to load the JSON.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from importlib.util import find_spec
from pathlib import Path

from harness import TRACEGLASS

WORKLOADS = Path(__file__).with_suffix("") / "workloads.py"
OURS, PEER = "traceglass", "viztracer"


def run(python: str, contender: str, workload: str, count: int, output: Path | str) -> dict:
    command = [python, WORKLOADS, contender, workload, str(count), output]
    return json.loads(subprocess.check_output(command))


def race(options: argparse.Namespace, workload: str, baseline: str, folder: Path) -> dict:
    runs: dict[str, list[dict]] = {baseline: [], OURS: [], PEER: []}
    for _ in range(options.rounds):
        for name, each in runs.items():
            output = folder / "run.tgr" if name == OURS else ""
            each.append(run(options.python, name, workload, options.count, output))
    return {
        name: (statistics.median(one["ns"] for one in each), max(one["peak_mb"] for one in each))
        for name, each in runs.items()
    }


def until_viewable(options: argparse.Namespace, folder: Path) -> tuple[float, float]:
    """Seconds from the last call to the viewer's first answer, and the larger process's MB."""
    recorded = run(options.python, OURS, "python_calls", options.calls, folder / "large.tgr")
    command = [TRACEGLASS, "view", folder / "large.tgr", "--no-browser", "--port", "0"]
    environment = {**os.environ, "TRACEGLASS_CACHE_DIR": tempfile.mkdtemp(dir=folder)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as viewer:
        try:
            url = re.search(r"http://\S+", viewer.stdout.readline())[0]
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            opener.open(url.rstrip("/") + "/api/trace").read()
            seconds = (time.monotonic_ns() - recorded["ended"]) / 1e9
            status = Path(f"/proc/{viewer.pid}/status").read_text()
        finally:
            viewer.terminate()
    return seconds, max(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024, recorded["peak_mb"])


def row(measure: str, unit: str, ours: tuple, peer: tuple, target: float) -> None:
    ratio = ours[0] / peer[0]
    print(
        f"| {measure} | {ours[0]:.4g} {unit} | {peer[0]:.4g} {unit} | {ratio:.3f} "
        f"| {target}: {'met' if ratio <= target else 'missed'} | {ours[1]:.0f} | {peer[1]:.0f} |",
        flush=True,
    )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--python", default=sys.executable, help="one that has both tools")
    parser.add_argument("--count", type=int, default=1_000_000, help="spans or calls in a round")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--calls", type=int, default=5_000_000, help="of the large trace; 0 skips")
    options = parser.parse_args(argv)
    if options.python == sys.executable and not find_spec(PEER):
        print("Skipped: VizTracer is not installed.")
        return

    print(subprocess.check_output([options.python, "--version"], text=True))
    print("| Measure | traceglass | VizTracer | Ratio | Target | Our peak MB | Its peak MB |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        spans = race(options, "spans", "off", folder)
        row("`with tg.span(...)`, and `log_event`", "ns", spans[OURS], spans[PEER], 0.1)
        for workload, label in [("python_calls", "all Python"), ("mixed_calls", "half built-in")]:
            calls = race(options, workload, "bare", folder)
            ours, peer = ((calls[n][0] - calls["bare"][0], calls[n][1]) for n in (OURS, PEER))
            row(f"Added time per traced call, {label}", "ns", ours, peer, 0.7)
        if options.calls:
            ours = until_viewable(options, folder)
            saved = run(options.python, PEER, "python_calls", options.calls, folder / "large.json")
            peer = ((saved["saved"] - saved["ended"]) / 1e9, saved["peak_mb"])
            row(f"Last of {options.calls:,} calls to a viewable trace", "s", ours, peer, 0.1)
    print(f"\nWhile nothing records, `with tg.span(...)` takes {spans['off'][0]:.0f} ns.")


if __name__ == "__main__":
    main()
