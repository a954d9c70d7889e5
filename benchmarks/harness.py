"""What the benchmarks share: generated traces, timing whole commands, and the table."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import urlopen

TRACEGLASS = str(Path(sys.executable).with_name("traceglass"))
HERE = Path(__file__).parent
SMALL, LARGE = 1_000_000, 10_000_000


class Usage(NamedTuple):
    seconds: float
    peak_mb: float


def option_parser(description: str | None, rounds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=HERE.parent / "build" / "benchmarks")
    parser.add_argument("--rounds", type=int, default=rounds)
    return parser


def _cpu_of_descendants() -> float:
    import psutil

    me = psutil.Process()
    seconds = sum(me.cpu_times()[2:4])
    for child in me.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:4])
    return float(seconds)


Clock = Callable[[], float]
CLOCKS: dict[str, Clock] = {"wall": time.perf_counter, "cpu": _cpu_of_descendants}


def add_clock_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clock", choices=CLOCKS, default="wall", help="cpu for a busy machine")


def generated_trace(folder: Path, events: int) -> Path:
    path = folder / f"{events}.json"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        subprocess.run([sys.executable, HERE / "generate.py", draft, str(events)], check=True)
        draft.rename(path)
    return path


def measure(command: Sequence[object], clock: Clock = time.perf_counter) -> Usage:
    began = clock()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = clock() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Usage(seconds, usage.ru_maxrss * 1024 / 1e6)


def median(usages: Sequence[Usage]) -> Usage:
    return Usage(*map(statistics.median, zip(*usages, strict=True)))


class Server(NamedTuple):
    url: str
    pid: int

    def ask(self, route: str, body: object = None) -> Any:
        with urlopen(
            self.url + route, None if body is None else json.dumps(body).encode()
        ) as reply:
            return json.load(reply)

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


@contextmanager
def serving(trace: Path, cache: Path, *options: object) -> Iterator[Server]:
    """Runs `traceglass view`."""
    with subprocess.Popen(
        [TRACEGLASS, "view", trace, "--no-browser", "--port", "0", *map(str, options)],
        env={**os.environ, "TRACEGLASS_CACHE_DIR": str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as server:
        try:
            assert server.stdout
            yield Server(server.stdout.readline().strip(), server.pid)
        finally:
            server.terminate()


@contextmanager
def viewing(trace: Path, cache: Path, *options: object) -> Iterator[str]:
    with serving(trace, cache, *options) as server:
        yield server.url


class Results:
    def __init__(self) -> None:
        print("| Measure | traceglass | Beside | Ratio | Target | |\n|---|---|---|---|---|---|")

    def row(self, what: str, ours: str, other: str, ratio: float, target: str, met: bool) -> None:
        verdict = "met" if met else "**missed**"
        print(f"| {what} | {ours} | {other} | {ratio:.3g} | {target} | {verdict} |", flush=True)
