"""Traces of odd shapes, each beside the ordinary trace that it was made from.

Both have the same number of spans and nearly the same bytes; reshape.py says how they differ. Each
cell gives time and peak memory as ratios to the ordinary trace, and then the figures themselves.
Import, summary, tree and diagnose are whole commands. The first screen lasts from the start of
`view` on the store until Chromium has painted it, and the search is the first that it is then sent;
their memory is the server's.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from first_paint import chromium, new_page, paint
from harness import (
    CLOCKS,
    HERE,
    TRACEGLASS,
    Clock,
    Usage,
    add_clock_option,
    generated_trace,
    measure,
    median,
    option_parser,
    serving,
)
from playwright.sync_api import Browser
from reshape import FULL_EVENTS, SHAPES

STEPS = ("import", "summary", "tree", "diagnose", "first screen", "search")
TITLES: dict[str, Callable[[int], str]] = {
    "threads": lambda events: f"{events // 10:,} threads",
    "names": lambda events: f"{events:,} names",
    "depth": lambda events: f"Nesting {events // 10:,} deep",
    "argument": lambda events: f"An argument of {events * 50 / 1e6:g} MB",
    "reverse": lambda events: "Reversed order",
    "month": lambda events: "Nanosecond spans over a month",
}


def odd_trace(folder: Path, shape: str, events: int) -> Path:
    path = folder / f"{events}-{shape}.json"
    if not path.exists():
        draft, ordinary = path.with_suffix(".part"), generated_trace(folder, events)
        command = [sys.executable, HERE / "reshape.py", shape, ordinary, draft, events]
        subprocess.run(list(map(str, command)), check=True)
        draft.rename(path)
    return path


def run_steps(browser: Browser, trace: Path, clock: Clock) -> list[Usage]:
    with tempfile.TemporaryDirectory(dir=trace.parent) as folder:
        os.environ["TRACEGLASS_CACHE_DIR"] = folder
        store = Path(folder, "out.tg")
        commands = [["import", trace, "-o", store], *([verb, store] for verb in STEPS[1:4])]
        usages = [measure([TRACEGLASS, *command], clock) for command in commands]
        with new_page(browser) as page:
            began = clock()
            with serving(store, Path(folder)) as server:
                paint(page, server.url)
                usages.append(Usage(clock() - began, server.peak_mb()))
                page.close()
                began = clock()
                assert server.ask("api/search?text=decode")["total"]
                usages.append(Usage(clock() - began, server.peak_mb()))
    return usages


def main() -> None:
    parser = option_parser(__doc__, rounds=1)
    parser.add_argument("--shapes", default=",".join(SHAPES))
    parser.add_argument("--scale", type=float, default=1, help="0.1 for a tenth of each size")
    add_clock_option(parser)
    options = parser.parse_args()
    clock = CLOCKS[options.clock]
    print(f"| Trace | {' | '.join(STEPS)} |\n{'|---' * (len(STEPS) + 1)}|")
    with chromium() as browser:

        def usages(trace: Path) -> list[Usage]:
            rounds = [run_steps(browser, trace, clock) for _ in range(options.rounds)]
            return [median(step) for step in zip(*rounds, strict=True)]

        @cache
        def ordinary(events: int) -> list[Usage]:
            found = usages(generated_trace(options.data, events))
            cells = (f"{each.seconds:.2f} s, {each.peak_mb:.0f} MB" for each in found)
            print(f"| *Ordinary, {events:,} spans* | {' | '.join(cells)} |", flush=True)
            return found

        for shape in sorted(options.shapes.split(","), key=FULL_EVENTS.__getitem__):
            events = round(FULL_EVENTS[shape] * options.scale)
            pairs = zip(
                ordinary(events), usages(odd_trace(options.data, shape, events)), strict=True
            )
            cells = (
                f"**{odd.seconds / usual.seconds:.1f}, {odd.peak_mb / usual.peak_mb:.1f}** "
                f"({odd.seconds:.2f} s, {odd.peak_mb:.0f} MB)"
                for usual, odd in pairs
            )
            print(f"| {TITLES[shape](events)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
