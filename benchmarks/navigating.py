"""Frame time and memory of the viewer while zooming and panning, beside the Perfetto UI.

In each frame a page gets one turn of the wheel. It zooms from the whole trace to 100 µs and back,
by the same factor in both viewers, and pans on the way. Both have the same room for tracks, all
unfolded. The large trace is the small one many times over. A display shows at most 60 frames a
second, which hides what is quicker, so the main thread's work in each frame is given too.
"""

import math
import os
import shutil
import statistics
import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from first_paint import AWAIT_FIRST_PAINT, BROWSER_FLAGS, new_page, perfetto_showing
from harness import HERE, SMALL, TRACEGLASS, Results, generated_trace, option_parser, viewing
from playwright.sync_api import Browser, Page, sync_playwright

ZOOM = 0.94
CLOSEST_NS = 100_000
TRACKS_HEIGHT = 775  # in the Perfetto UI
TURN_THE_WHEEL = """async (turns) => {
  const times = [];
  for (const turn of turns) {
    times.push(await new Promise(requestAnimationFrame));
    const at = { clientX: 950, clientY: 400, bubbles: true, cancelable: true };
    // Found anew each time, since a viewer may replace its elements as it draws.
    document.elementFromPoint(950, 400).dispatchEvent(new WheelEvent("wheel", { ...at, ...turn }));
  }
  return times;
}"""
# It goes on adding tracks after the first, and redraws only when told.
UNFOLD_PERFETTO = """() => {
  const isUnfolded = document.elementFromPoint(950, 400).closest(".pf-track") !== null;
  app.trace.workspace.flatTracks.forEach((track) => track.expand());
  app.trace.raf.scheduleFullRedraw();
  return isUnfolded;
}"""

Turn = dict[str, float]


class Controls(NamedTuple):
    zoom_in: Turn
    zoom_out: Turn
    in_view: str  # an expression for the nanoseconds in view


OURS = Controls(
    {"deltaY": 240 * math.log2(ZOOM)},
    {"deltaY": -240 * math.log2(ZOOM)},
    """(([amount, unit]) => amount * 1000 ** ["ns", "µs", "ms", "s"].indexOf(unit))(
      document.querySelector(".in-view").textContent.split(" "))""",
)
# It zooms by 2% for each doubling of 1 + deltaY.
PERFETTO = Controls(
    {"deltaY": 1 - 2 ** ((1 - ZOOM) / 0.02), "ctrlKey": True},
    {"deltaY": 2 ** ((1 / ZOOM - 1) / 0.02) - 1, "ctrlKey": True},
    "app.trace.timeline.visibleWindow.duration",
)


class Figures(NamedTuple):
    mean_ms: float
    slow_ms: float  # the 95th percentile
    work_ms: float
    memory_mb: float


def stores(folder: Path, small: int, large: int) -> tuple[Path, Path]:
    first, second = folder / f"{small}.tg", folder / f"{small}x{large // small}.tg"
    if not first.exists():
        subprocess.run(
            [TRACEGLASS, "import", generated_trace(folder, small), "-o", first], check=True
        )
    if not second.exists():
        recipe = second.with_suffix(".txt")
        recipe.write_text(f"repeat {large // small} {first.absolute()}")
        with_plugin = {**os.environ, "PYTHONPATH": str(HERE / "repeated")}
        subprocess.run([TRACEGLASS, "import", recipe, "-o", second], env=with_plugin, check=True)
    return first, second


def navigate(page: Page, controls: Controls, rounds: int) -> Figures:
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def worked() -> float:
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))

    def turn(zoom: Turn, pan: int) -> list[float]:
        turns = [each for _ in range(steps) for each in (zoom, {"deltaX": pan})]
        return [b - a for a, b in pairwise(page.evaluate(TURN_THE_WHEEL, turns))]

    steps = math.ceil(math.log(CLOSEST_NS / page.evaluate(controls.in_view), ZOOM))
    page.mouse.move(950, 400)
    frames, before = [], worked()
    for _ in range(rounds):
        frames += turn(controls.zoom_in, -8)
        reached = page.evaluate(controls.in_view)
        assert CLOSEST_NS / 2 < reached < CLOSEST_NS * 2, f"the zoom ended at {reached} ns"
        frames += turn(controls.zoom_out, 8)
    work = worked() - before
    tools.send("HeapProfiler.collectGarbage")
    heap = tools.send("Runtime.getHeapUsage")
    return Figures(
        statistics.fmean(frames),
        statistics.quantiles(frames, n=20)[-1],
        1000 * work / len(frames),
        (heap["usedSize"] + heap["backingStorageSize"] + heap["embedderHeapUsedSize"]) / 1e6,
    )


def of_traceglass(browser: Browser, store: Path, rounds: int) -> Figures:
    with (
        tempfile.TemporaryDirectory() as cache,
        viewing(store, Path(cache)) as url,
        new_page(browser) as page,
    ):
        page.goto(url)
        # The panels' own queries are not waited for: they must not slow the timeline.
        page.evaluate(AWAIT_FIRST_PAINT)
        short = TRACKS_HEIGHT - page.evaluate("document.querySelector('.scene').clientHeight")
        page.set_viewport_size({"width": 1600, "height": 1000 + short})
        return navigate(page, OURS, rounds)


def of_perfetto(browser: Browser, trace: Path, rounds: int) -> Figures:
    with perfetto_showing(browser, trace) as (page, _):
        page.wait_for_function(UNFOLD_PERFETTO, polling=1000)
        page.wait_for_timeout(8000)  # it indexes each track when that is first drawn
        return navigate(page, PERFETTO, rounds)


def main(argv: list[str] | None = None) -> None:
    parser = option_parser(__doc__, rounds=1)
    parser.add_argument("--small", type=int, default=SMALL)
    parser.add_argument("--large", type=int, default=100 * SMALL)
    options, _ = parser.parse_known_args(argv)
    paths = stores(options.data, options.small, options.large)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=BROWSER_FLAGS
        )
        small, large = (of_traceglass(browser, path, options.rounds) for path in paths)
        peer = of_perfetto(browser, generated_trace(options.data, options.small), options.rounds)

    results = Results()
    few, many = (f"{count / 1e6:g}M" for count in (options.small, options.large))

    def row(what: str, ours: float, name: str, other: float, most: float, unit: str = "ms") -> None:
        ratio = ours / other
        texts = f"{ours:.1f} {unit}", f"{name}: {other:.1f} {unit}"
        results.row(what, *texts, ratio, f"at most {most:g}", round(ratio, 2) <= most)

    for index, what in enumerate(["Mean frame", "Frame, 95th percentile", "Work in a frame"]):
        row(f"{what}, {many}", large[index], f"at {few}", small[index], 1.5)
        row(f"{what}, {few}", small[index], "Perfetto UI", peer[index], 1)
    row(f"The tab's heap, {many}", large.memory_mb, f"at {few}", small.memory_mb, 1.5, "MB")


if __name__ == "__main__":
    main()
