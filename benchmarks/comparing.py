"""How often `compare` cries wolf and how often it finds a regression; and what it and `check` cost.

Beside it stands Welch's t-test over the single calls, name by name, at 5%.
"""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from harness import HERE, LARGE, TRACEGLASS, generated_trace, measure, option_parser

from traceglass.analysis.comparing.comparison import Run, compare
from traceglass.cli.options import Reading
from traceglass.cli.runs import open_runs

NAMES, CALLS, POOL = 30, 200, 24
INDEXER = HERE.parent / "examples" / "compare" / "indexer.py"
BUDGET = '[[rule]]\nspan = "*"\nfigure = "p99.9"\nmax = "1h"\n'


def simulate(path: Path, seed: int, regression: float) -> None:
    """Each run and each name in it is off by 2%, calls drift by 10% and scatter by 20%, and one
    call in 200 takes five times as long."""
    rng = np.random.default_rng(seed)
    drift, events, now = rng.normal(0, 0.1, NAMES), [], 0.0
    levels = np.geomspace(100, 5, NAMES) * np.exp(rng.normal(0, 0.02) + rng.normal(0, 0.02, NAMES))
    levels[0] *= 1 + regression
    for _ in range(CALLS):
        drift = 0.9 * drift + rng.normal(0, 0.1 * math.sqrt(1 - 0.9**2), NAMES)
        spikes = np.where(rng.random(NAMES) < 0.005, 5, 1)
        for name, dur in enumerate(levels * spikes * np.exp(drift + rng.normal(0, 0.2, NAMES))):
            events.append({"ph": "X", "name": f"f{name}", "pid": 1, "ts": now, "dur": dur})
            now += dur + 1
    path.write_text(json.dumps(events))


def record(path: Path, *flags: str) -> None:
    environment = os.environ | {"TRACEGLASS_RECORD": str(path)}
    subprocess.run([sys.executable, INDEXER, *flags], env=environment, check=True)


def moments(run: Run) -> dict[str, np.ndarray]:
    sql = "SELECT name, count(dur), sum(dur), sum(dur::DOUBLE ** 2) FROM spans GROUP BY name"
    return {name: np.array(sums, float) for name, *sums in run.timeline.database.rows(sql)}


def t_test_alarms(sides: Sequence[Sequence[dict[str, np.ndarray]]]) -> bool:
    for name in sides[0][0]:
        n, total, squares = np.array([sum(run[name] for run in side) for side in sides]).T
        mean = total / n
        error = math.sqrt(((squares / n - mean**2) / (n - 1)).sum())
        if abs(mean[1] - mean[0]) > 1.96 * error:
            return True
    return False


def rates(what: str, paths: Sequence[Sequence[Path]], culprit: str, draws: int) -> None:
    """Draws sides from pools of like runs, and of regressed ones."""
    with ExitStack() as resources:
        like, regressed = (
            [Run(name, each.timeline) for name, each in opened.items()]
            for opened in (open_runs(list(map(str, own)), Reading(), resources) for own in paths)
        )
        sums = {run.name: moments(run) for run in like}
        for size in (1, 3, 5):
            for figure in ("mean", "median"):
                rng, alarms, plain, found = random.Random(size), 0, 0, 0
                for _ in range(draws):
                    drawn = rng.sample(like, 2 * size)
                    base, same = drawn[:size], drawn[size:]
                    counts = compare(base, same, measure=figure).counts
                    alarms += counts["slower"] + counts["faster"] > 0
                    plain += t_test_alarms([[sums[r.name] for r in side] for side in (base, same)])
                    rows = compare(base, rng.sample(regressed, size), measure=figure).rows()
                    found += (culprit, "slower") in ((row["name"], row["verdict"]) for row in rows)
                shares = " | ".join(f"{each / draws:.0%}" for each in (alarms, plain, found))
                print(f"| {what} | {size} | {figure} | {shares} |", flush=True)


def cost(data: Path, events: int, folder: Path) -> None:
    trace, budget = generated_trace(data, events), folder / "budget.toml"
    budget.write_text(BUDGET)
    store = folder / "large.tg"
    measure([TRACEGLASS, "import", trace, "-o", store])
    print(f"| On {events:,} spans | Seconds | Times `tree` | Peak MB |\n|---|---|---|---|")
    tree = None
    for what, arguments in {
        "`tree`": ["tree", store],
        "`compare`, one run a side": ["compare", store, store],
        "`compare --by path`": ["compare", store, store, "--by", "path"],
        "`check`, p99.9 of every name": ["check", store, "--budget", budget],
    }.items():
        ours = measure([TRACEGLASS, *arguments])
        tree = tree or ours
        ratio = ours.seconds / tree.seconds
        print(f"| {what} | {ours.seconds:.1f} | {ratio:.1f} | {ours.peak_mb:.0f} |", flush=True)


def main() -> None:
    parser = option_parser(__doc__, rounds=40)
    parser.add_argument("--events", type=int, default=LARGE, help="0 leaves out the costs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["TRACEGLASS_CACHE_DIR"] = str(folder / "cache")
        if options.events:  # first, since a child's peak memory starts from this process's
            cost(options.data, options.events, folder)
        if not options.rounds:
            return
        print("\n| Runs | A side | Measure | False alarms | Those of a t-test | Regression found |")
        print("|---|---|---|---|---|---|")
        pools = [[folder / f"{side}{n}.json" for n in range(POOL)] for side in "ab"]
        for n in range(POOL):
            simulate(pools[0][n], n, 0)
            simulate(pools[1][n], POOL + n, 0.3)
        rates("Simulated, one name 30% slower", pools, "f0", options.rounds)
        pools = [[folder / f"{side}{n}.tgr" for n in range(POOL // 2)] for side in "ab"]
        for like, regressed in zip(*pools, strict=True):
            record(like)
            record(regressed, "--regress")
        rates("Recorded, `indexer.py`", pools, "rank", options.rounds)


if __name__ == "__main__":
    main()
