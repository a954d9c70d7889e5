"""Sets the figures of two sides against each other, for each name or call path."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from traceglass.analysis.comparing import noise
from traceglass.analysis.comparing.noise import Judgement, Noise, Shift, mean_of_runs
from traceglass.analysis.comparing.runs import (
    COUNT,
    MAX,
    MIN,
    SEEN,
    SELF,
    TOTAL,
    Key,
    Measure,
    figure_of,
)
from traceglass.analysis.comparing.student import Floats
from traceglass.analysis.timings import PIPELINE_KINDS

Columns = dict[str, NDArray[Any]]

VERDICTS = ("slower", "faster", "new", "vanished", "unsure", "same")
_KINDS = (*PIPELINE_KINDS, "span", "sample", "async")
_WAITS = ("queue", "latency", "interval")
_GLARING_FACTOR, _GLARING_SHARE = 1.5, 0.05
_MOST_SENSITIVE = 1.25  # a slow machine slows some names more than the typical one


class Side:
    """Its arrays have a row for each run."""

    def __init__(self, runs: Sequence[tuple[Floats, Noise]], size: int, measure: Measure) -> None:
        def stacked(arrays: Sequence[Floats], absent: float) -> Floats:
            whole = np.full((*arrays[0].shape[:-1], len(arrays), size), absent)
            for run, array in enumerate(arrays):
                whole[..., run, : array.shape[-1]] = array
            return whole

        self.figures = stacked([figures for figures, _ in runs], 0.0)
        self.within = Noise(*(stacked([each[i] for _, each in runs], np.nan) for i in range(2)))
        self.is_seen = self.figures[SEEN] > 0
        self.values = figure_of(self.figures, measure)

    def is_repeatable(self) -> bool:
        return bool((self.figures == self.figures[:, :1]).all())

    def per_run(self, figure: int) -> Floats:
        return np.asarray(self.figures[figure].mean(axis=0))


def _logs(values: Floats) -> Floats:
    """What took no time took less than the clock could tell."""
    return np.log(np.maximum(values, 0.5))


def _witnesses(
    keys: Sequence[Key], base: Side, new: Side, measure: Measure
) -> tuple[NDArray[np.bool_], Floats, Floats]:
    """The names that tell how fast the machine was, and their figures on each side."""
    # By self time, since one slow function makes all its callers slow. Medians have none.
    own: Measure = "median" if measure == "median" else "self"
    has_own_time = np.minimum(base.per_run(SELF), new.per_run(SELF)) > 0
    chosen = has_own_time & np.array([key.kind not in _WAITS for key in keys])
    before, after = (_logs(figure_of(side.figures, own))[:, chosen] for side in (base, new))
    return chosen, before, after


def shift_between(keys: Sequence[Key], base: Side, new: Side, measure: Measure) -> Shift:
    chosen, before, after = _witnesses(keys, base, new, measure)
    within = noise.within_runs(base.within, new.within)
    return noise.run_shift(mean_of_runs(after) - mean_of_runs(before), within.variance[chosen])


def _noise_of(
    base: Side, new: Side, between: Noise, shift: Shift | None, measure: Measure
) -> Noise:
    if shift is None:
        # One spike in a side's only run is no change, however steady the other side is.
        lone = sum(np.nan_to_num(s.within.variance[0]) for s in (base, new) if len(s.values) == 1)
        return Noise(np.maximum(between.variance, lone), between.freedom)
    within = noise.within_runs(base.within, new.within)
    variance, freedom = noise.of_few_runs(within, shift.scatter, between)
    if measure == "total":  # a number of calls that differs may do so by chance
        calls = base.per_run(COUNT), new.per_run(COUNT)
        variance = variance + np.where(calls[0] == calls[1], 0, 1 / calls[0] + 1 / calls[1])
    return Noise(variance, freedom)


def _judged(
    keys: Sequence[Key], base: Side, new: Side, shift: Shift | None, measure: Measure
) -> Judgement:
    """By the surer of two tests for each name.

    The first takes the figures as they are, so a machine whose speed differs from run to run hides
    even a large change in its scatter. The second takes each run's speed out of the scatter, and in
    return puts down to the machine all that the speeds of the two sides differ by.
    """
    before, after = _logs(base.values), _logs(new.values)
    difference = mean_of_runs(after) - mean_of_runs(before)
    time = _weights(keys, base.per_run(TOTAL) + new.per_run(TOTAL))

    def judge(between: Noise, common: float) -> Judgement:
        return noise.judge(difference, _noise_of(base, new, between, shift, measure), time, common)

    plain = judge(noise.between_runs(before, after), shift.excused if shift else 0)
    speeds = noise.run_speeds(np.concatenate(_witnesses(keys, base, new, measure)[1:]))
    if speeds is None or len(before) == len(after) == 1:
        return plain
    old, recent = np.split(speeds[:, None], [len(before)])
    common = _MOST_SENSITIVE * float(recent.mean() - old.mean())
    return plain.or_surer(judge(noise.between_runs(before - old, after - recent), common))


def _weights(keys: Sequence[Key], time: Floats) -> Floats:
    """Latencies overlap, so their sum is no time that could be set against an element's."""
    kinds = np.array([_KINDS.index(key.kind) for key in keys], int)
    return np.asarray(1e9 * time / np.maximum(np.bincount(kinds, time), 1)[kinds])


def _is_glaring(base: Side, new: Side, difference: Floats, excused: float) -> NDArray[np.bool_]:
    """For calls too few to show their noise: far apart, every one, and a fair part of the run."""
    least, most = (
        [
            reduce(side.figures[row], axis=0, where=side.figures[COUNT] > 0, initial=start)
            for side in (base, new)
        ]
        for reduce, row, start in ((np.min, MIN, np.inf), (np.max, MAX, 0))
    )
    is_apart = np.where(difference > 0, least[1] > most[0], most[1] < least[0])
    beyond = np.abs(difference) - np.where(difference * excused > 0, abs(excused), 0)
    gained = np.abs(new.per_run(TOTAL) - base.per_run(TOTAL))
    matters = gained >= _GLARING_SHARE * min(side.per_run(SELF).sum() for side in (base, new))
    return np.asarray(is_apart & matters & (beyond >= np.log(_GLARING_FACTOR) - 1e-12))


def columns_of(
    keys: Sequence[Key],
    base: Side,
    new: Side,
    *,
    measure: Measure,
    threshold: float,
    shift: Shift | None,
    is_exact: bool,
) -> Columns:
    """With a `shift`, the noise is that within the runs."""
    before, after = (mean_of_runs(_logs(side.values)) for side in (base, new))
    difference, excused = after - before, shift.excused if shift else 0
    if is_exact:
        p, low, high = np.full(len(keys), np.nan), difference, difference
    else:
        p, low, high = _judged(keys, base, new, shift, measure)
    change = np.expm1(difference)
    is_small = np.abs(change) < max(threshold - 1e-12, 1e-12)
    is_clear = ~is_small & np.where(
        np.isnan(low), _is_glaring(base, new, difference, excused), (low > 0) | (high < 0)
    )
    cases = {
        "new": new.is_seen.all(0) & ~base.is_seen.any(0),
        "vanished": base.is_seen.all(0) & ~new.is_seen.any(0),
        "slower": is_clear & (change > 0),
        "faster": is_clear & (change < 0),
        "same": is_small,
    }
    columns = {"verdict": np.select(list(cases.values()), list(cases), "unsure")}
    for name, side, logs in (("base", base, before), ("new", new, after)):
        plain = mean_of_runs(side.values)  # exact where the runs agree
        agree = np.fmax.reduce(side.values) == np.fmin.reduce(side.values)
        columns[name] = np.where(agree, plain, np.exp(logs))
    columns |= {
        "change": change,
        "change_low": np.expm1(low),
        "change_high": np.expm1(high),
        "p": p,
    }
    for name, figure in (("calls", COUNT), ("total", TOTAL), ("self", SELF)):
        columns |= {f"base_{name}": base.per_run(figure), f"new_{name}": new.per_run(figure)}
    return columns | {"base_runs": base.is_seen.sum(0), "new_runs": new.is_seen.sum(0)}


def order_of(keys: Sequence[Key], columns: Columns, kinds: set[str]) -> list[int]:
    """A cause comes before the callers that it slows: by the self time that was gained or lost."""
    calls = columns["new_calls"] / columns["base_calls"]
    scale = np.where(np.isfinite(calls) & (calls > 0), calls, 1)
    own, total = (
        np.abs(columns[f"new_{name}"] - columns[f"base_{name}"] * scale)
        for name in ("self", "total")
    )
    verdicts = [VERDICTS.index(verdict) for verdict in columns["verdict"].tolist()]
    ranks = [_KINDS.index(key.kind) for key in keys]
    order = np.lexsort(np.array([-columns["new_total"], -total, -own, ranks, verdicts]))
    return [number for number in order.tolist() if keys[number].kind in kinds]
