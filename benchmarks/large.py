"""100M spans beside 10M: the rate of import, and the peak memory of all that follows.

Both inputs are copies of the generated trace of 1M events, a second apart; the larger takes 13 GB.
Import, summary and tree are whole commands. The viewer's server shows a first screen in Chromium,
and then answers a search, 200 screens as in serving.py, and its panels' summary and call tree.
"""

import os
import random
import shutil
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from first_paint import chromium, new_page, paint
from harness import (
    CLOCKS,
    SMALL,
    TRACEGLASS,
    Clock,
    Results,
    Usage,
    add_clock_option,
    generated_trace,
    measure,
    median,
    option_parser,
    serving,
)
from serving import time_screens

CAP_MB = 2000
LEAST_RATE = 0.8


def repeated_trace(folder: Path, copies: int) -> Path:
    path = folder / f"{SMALL}x{copies}.json"
    if not path.exists():
        # Every time in it lies between 1 and 2 seconds, so a new first digit moves the copy.
        events = generated_trace(folder, SMALL).read_bytes().strip(b"[]\n")
        assert events.count(b'"ts":1') == SMALL
        draft = path.with_suffix(".part")
        with draft.open("wb") as out:
            for copy in range(copies):
                out.write(b",\n" if copy else b"[\n")
                out.write(events.replace(b'"ts":1', b'"ts":%d' % (100 + copy)))
            out.write(b"\n]\n")
        draft.rename(path)
    return path


def view(store: Path, spans: int, clock: Clock) -> dict[str, Usage]:
    usages = {}
    with chromium() as browser:
        page, began = new_page(browser), clock()
        with serving(store, store.parent) as server:

            def timed(work: Callable[[], object]) -> Usage:
                began = clock()
                assert work()
                return Usage(clock() - began, server.peak_mb())

            paint(page, server.url)
            usages["Viewer: first screen"] = Usage(clock() - began, server.peak_mb())
            browser.close()
            assert server.ask("api/trace")["counts"]["spans"] == spans
            usages["Viewer: search"] = timed(lambda: server.ask("api/search?text=decode")["total"])
            slow = statistics.quantiles(time_screens(server.url, random.Random(0)), n=20)[18]
            usages["Viewer: a screen, 95th percentile"] = Usage(slow, server.peak_mb())
            usages["Viewer: summary"] = timed(lambda: server.ask("api/summary")["names"])
            usages["Viewer: call tree"] = timed(lambda: server.ask("api/tree", {})["whole"])
    return usages


def run_steps(trace: Path, copies: int, rounds: int, clock: Clock) -> dict[str, Usage]:
    with tempfile.TemporaryDirectory(dir=trace.parent) as folder:
        os.environ["TRACEGLASS_CACHE_DIR"] = str(cache := Path(folder, "cache"))
        imports, store = [], Path(folder, "out.tg")
        for _ in range(rounds):
            for old in (store, cache):
                shutil.rmtree(old, ignore_errors=True)
            imports.append(measure([TRACEGLASS, "import", trace, "-o", store], clock))
        verbs = {
            verb.title(): measure([TRACEGLASS, verb, store], clock) for verb in ("summary", "tree")
        }
        return {"Import": median(imports)} | verbs | view(store, copies * SMALL, clock)


def main() -> None:
    parser = option_parser(__doc__, rounds=3)
    parser.add_argument("--millions", type=int, default=100)
    add_clock_option(parser)
    options = parser.parse_args()
    clock = CLOCKS[options.clock]
    large, small = options.millions, max(options.millions // 10, 1)
    # A child starts with the peak memory of its parent, so another process makes the inputs.
    with ProcessPoolExecutor(1) as maker:
        traces = list(maker.map(partial(repeated_trace, options.data), (small, large)))
    beside = run_steps(traces[0], small, options.rounds, clock)
    ours = run_steps(traces[1], large, 1, clock)

    results = Results()
    rates = large / ours["Import"].seconds, small / beside["Import"].seconds
    results.row(
        f"Rate of import, {large}M spans",
        f"{rates[0]:.2f}M a second",
        f"at {small}M: {rates[1]:.2f}M a second",
        ratio := rates[0] / rates[1],
        f"at least {LEAST_RATE}",
        ratio >= LEAST_RATE,
    )
    for step, usage in ours.items():
        results.row(
            f"{step}, and peak memory",
            f"{usage.seconds:.3g} s, {usage.peak_mb:.0f} MB",
            f"at {small}M: {beside[step].seconds:.3g} s, {beside[step].peak_mb:.0f} MB",
            usage.peak_mb / beside[step].peak_mb,
            "under 2 GB",
            usage.peak_mb < CAP_MB,
        )


if __name__ == "__main__":
    main()
