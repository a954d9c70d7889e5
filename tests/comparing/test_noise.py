"""Seeded simulations: like against like stays quiet, and a regression is found."""

import random
from contextlib import ExitStack

import numpy as np
import pytest
from support import span, write

from traceglass.analysis.comparing import noise
from traceglass.analysis.comparing.comparison import Run, compare
from traceglass.analysis.comparing.student import critical_t, two_sided_p
from traceglass.cli.options import Reading
from traceglass.cli.runs import open_runs


@pytest.mark.parametrize(
    ("freedom", "p", "t"),
    [(1, 0.05, 12.706), (2, 0.001, 31.599), (4, 0.05, 2.776), (10, 0.01, 3.169), (60, 0.5, 0.679)],
)
def test_the_t_distribution_is_that_of_the_tables(freedom, p, t):
    assert critical_t(np.array([p]), np.array([freedom]))[0] == pytest.approx(t, rel=1e-3)
    assert two_sided_p(np.array([-t]), np.array([freedom]))[0] == pytest.approx(p, rel=3e-3)


def found_between_runs(rng, runs, deviations, common, regression=0.0):
    base, new = (
        rng.normal(0, deviations, (n, len(deviations))) + rng.normal(0, common, (n, 1))
        for n in runs
    )
    new[:, 0] += regression
    difference, time = new.mean(0) - base.mean(0), 1e6 / np.arange(1, len(deviations) + 1)
    with np.errstate(all="ignore"):
        p, low, high = noise.judge(difference, noise.between_runs(base, new), time)
    is_found = (low > 0) | (high < 0)
    assert (is_found == (p < 0.05))[np.abs(p - 0.05) > 1e-3].all()
    return is_found


@pytest.mark.parametrize("runs", [(3, 3), (5, 1), (8, 2)])
@pytest.mark.parametrize(
    ("deviations", "common"),
    [
        (np.full(1, 0.03), 0),
        (np.full(300, 0.03), 0),
        (np.geomspace(0.005, 0.5, 100), 0),
        (np.full(20, 0.01), 0.2),
    ],
    ids=["one name", "many alike", "unlike", "a moody machine"],
)
def test_one_comparison_in_twenty_raises_a_false_alarm(runs, deviations, common):
    rng = np.random.default_rng(1)
    alarms = sum(found_between_runs(rng, runs, deviations, common).any() for _ in range(300))
    assert alarms <= 24  # 15 are allowed for, give or take 4


def test_names_that_move_together_do_not_vouch_for_each_other():
    machine = np.random.default_rng(4).normal(0, 0.2, (6, 1))
    runs = machine + np.random.default_rng(5).normal(0, 0.002, (6, 30))
    assert noise.between_runs(runs[:3], runs[3:]).freedom == pytest.approx(4, abs=0.01)
    assert noise.between_runs(*np.split(runs - machine, 2)).freedom.min() > 8


def test_noise_that_the_slices_show_is_not_counted_again():
    differences = np.random.default_rng(6).normal(0, 0.06, 300)
    shown, hidden = (noise.run_shift(differences, np.full(300, v)) for v in (0.06**2, 0))
    assert shown.scatter < 0.035 and hidden.scatter == pytest.approx(0.06, rel=0.2)


def test_three_runs_a_side_find_a_regression_among_many_names():
    rng, deviations = np.random.default_rng(2), np.full(300, 0.02)
    found = [found_between_runs(rng, (3, 3), deviations, 0, np.log(1.15))[0] for _ in range(100)]
    assert sum(found) >= 85


def drifting(seed, regression=1.0):
    """Calls are like those before them, and now and then a whole run is on a slow machine."""
    rng, events, now = np.random.default_rng(seed), [], 0.0
    drift, speed = rng.normal(0, 0.08, 8), 1.6 if seed % 4 == 3 else 1
    for _ in range(120):
        drift = 0.9 * drift + rng.normal(0, 0.08 * np.sqrt(1 - 0.9**2), 8)
        for name, dur in enumerate(100 * speed * np.exp(drift + rng.normal(0, 0.05, 8))):
            events.append(
                span(f"f{name}", now, dur := round(dur * (regression if name == 0 else 1), 3))
            )
            now = round(now + dur + 1, 3)
    return events


def test_one_run_a_side_allows_for_drift_and_for_the_machine(tmp_path):
    paths = [write(tmp_path / f"{n}.json", drifting(n, 1 if n < 10 else 2)) for n in range(14)]
    with ExitStack() as resources:
        opened = open_runs(list(map(str, paths)), Reading(), resources)
        runs = [Run(name, session.timeline) for name, session in opened.items()]
        rng = random.Random(3)
        alike = [compare(*([run] for run in rng.sample(runs[:10], 2))) for _ in range(30)]
        regressed = [compare([runs[0]], [run]) for run in runs[10:]]
    assert sum(each.counts["slower"] + each.counts["faster"] > 0 for each in alike) <= 2
    assert sum(each.counts["unsure"] for each in alike) > 60  # there was noise to be fooled by
    for each in regressed:
        assert [row["name"] for row in each.rows() if row["verdict"] == "slower"] == ["f0"]


def test_more_runs_find_more_on_a_machine_whose_speed_differs_from_run_to_run(tmp_path):
    def run(seed, regression):
        rng = np.random.default_rng(seed)
        levels = 100 * np.exp(rng.uniform(0, 0.55) + rng.normal(0, 0.03, 5))
        levels[0] *= regression
        lengths = (levels * np.exp(rng.normal(0, 0.05, (24, 5)))).round(3).ravel()
        return [span(f"f{n % 5}", 1000 * n, dur) for n, dur in enumerate(lengths)]

    paths = [write(tmp_path / f"{n}.json", run(n, 1 if n < 10 else 2)) for n in range(16)]
    with ExitStack() as resources:
        opened = open_runs(list(map(str, paths)), Reading(), resources)
        runs = [Run(name, session.timeline) for name, session in opened.items()]
        rng, alarms = random.Random(4), 0
        for size in (2, 3, 3, 3, 3, 3, 3, 3, 3, 5) * 2:
            like = rng.sample(runs[:10], 2 * size)
            counts = compare(like[:size], like[size:]).counts
            alarms += counts["slower"] + counts["faster"] > 0
            rows = list(compare(like[:size], rng.sample(runs[10:], size)).rows())
            assert [row["name"] for row in rows if row["verdict"] == "slower"] == ["f0"]
            assert rows[0]["change_low"] < 1 < rows[0]["change_high"]
    assert alarms <= 2
