"""Tells a change from noise. Arrays have a row for each run and a column for each thing compared.

All is reckoned in logarithms, so a variance is relative and a difference is a ratio. NaN stands for
what a run lacks.
"""

import math
from typing import NamedTuple

import numpy as np

from traceglass.analysis.comparing.student import Floats, critical_t, two_sided_p

FALSE_ALARMS = 0.05
"""The chance that a comparison of like with like reports any change at all."""
ENOUGH_RUNS = 5
"""On both sides together. With fewer, the runs alone say too little about the noise."""

_LEAST_NOISE = 0.002  # runs that happen to agree exactly prove no more than this
_FEWEST_SLICES = 4
_SLICES_WORTH_ONE = 2  # neighbours are alike where the noise drifts
_MOST_BURST_FREEDOM = 8
_MOST_BORROWED = 8
_FEWEST_WITNESSES = 3  # names, to tell the machine by
_LEAST_SCATTER, _USUAL_SCATTER, _MOST_SCATTER = 0.02, 0.03, 0.10
_MOST_COMMON = math.log(1.75)  # about what a shared core or a lowered clock rate costs
_THIRD_OF_NORMAL = 0.43  # a third of normal values lie within this many standard deviations


class Noise(NamedTuple):
    variance: Floats
    freedom: Floats


class Slices:
    """Running sums over the slices of one run's time, for the variance of time / calls."""

    def __init__(self, size: int) -> None:
        self._sums = np.zeros((6, size))

    def add(self, time: Floats, calls: Floats) -> None:
        self._sums += np.array([calls > 0, time, calls, time * time, time * calls, calls * calls])

    def noise(self, count: Floats) -> Noise:
        """Of the mean. A call that reaches into several slices still tells only one thing."""
        slices, time, calls, time_time, time_calls, calls_calls = self._sums
        mean = time / calls
        scatter = np.maximum(time_time - 2 * mean * time_calls + mean**2 * calls_calls, 0)
        # Slices that hold few of the calls say little.
        distinct = np.minimum(calls**2 / calls_calls, slices * np.minimum(count / calls, 1))
        variance = scatter / np.maximum(time, 1) ** 2 * slices / (distinct - 1) * _SLICES_WORTH_ONE
        return Noise(np.where(distinct >= _FEWEST_SLICES, variance, np.nan), distinct - 1)


def burst_noise(count: Floats, least: Floats, mean: Floats, most: Floats, figure: Floats) -> Noise:
    """Calls that came all at once count as one, with the largest variance that their range allows
    (the Bhatia-Davis inequality)."""
    variance = np.maximum((most - mean) * (mean - least), 0) / np.maximum(figure, 1) ** 2
    freedom = np.minimum(count - 1, _MOST_BURST_FREEDOM)
    return Noise(np.where(count >= 3, variance, np.nan), freedom)


def either(first: Noise, second: Noise) -> Noise:
    is_known = ~np.isnan(first.variance)
    return Noise(*(np.where(is_known, *pair) for pair in zip(first, second, strict=True)))


def runs_with(values: Floats) -> Floats:
    return np.asarray((~np.isnan(values)).sum(axis=0), float)


def mean_of_runs(values: Floats) -> Floats:
    return np.asarray(np.nansum(values, axis=0) / runs_with(values))


def _sum(first: Noise, second: Noise) -> Noise:
    """By the Welch-Satterthwaite equation."""
    parts = [Noise(np.maximum(each.variance, 1e-30), each.freedom) for each in (first, second)]
    variance = parts[0].variance + parts[1].variance
    return Noise(variance, variance**2 / sum(each.variance**2 / each.freedom for each in parts))


def _log_bias(freedom: Floats | float) -> Floats:
    """The mean of the log of a variance's estimate, less the log of the variance."""
    return np.asarray(-1 / freedom - 1 / (3 * freedom**2))


def _log_scatter(freedom: Floats) -> Floats:
    """The variance of that log."""
    return 2 / freedom + 2 / freedom**2 + 4 / (3 * freedom**3)


def _independence(residuals: Floats) -> float:
    """One less the mean correlation of the names over the runs."""
    lengths = np.sqrt((residuals**2).sum(axis=0))
    units = residuals[:, lengths > 1e-9] / lengths[lengths > 1e-9]
    if (names := units.shape[1]) < 2:
        return 1
    correlation = ((units.sum(axis=1) ** 2).sum() - names) / (names * (names - 1))
    return float(np.clip(1 - correlation, 0, 1))


def _moderated(own: Noise, independence: float) -> Noise:
    """A few runs give a poor variance, so each name borrows from the others as far as they are
    alike (Smyth's moderated t). None is made to look steadier than it was. Names that rise
    and fall together, with the machine, have nothing to tell each other."""
    known = own.freedom > 0
    if known.sum() < 2:
        return own
    variance = np.maximum(own.variance, _LEAST_NOISE**2)
    logs = np.log(variance[known]) - _log_bias(own.freedom[known])
    unlike = logs.var(ddof=1) - _log_scatter(own.freedom[known]).mean()
    choices = np.geomspace(min(_MOST_BORROWED, len(logs) - 1), 0.5, 50)
    borrowed = float(np.interp(unlike, _log_scatter(choices), choices))
    usual = np.exp(logs.mean() + _log_bias(borrowed))
    borrowed *= independence**2
    blend = (borrowed * usual + own.freedom * variance) / (borrowed + own.freedom)
    return Noise(np.maximum(blend, variance), own.freedom + borrowed)


def between_runs(base: Floats, new: Floats) -> Noise:
    """Of the difference of the means. A side with one run is taken to vary as the other does."""
    n, m = runs_with(base), runs_with(new)
    residuals = [side - mean_of_runs(side) for side in (base, new)]
    squares = [np.nansum(side**2, axis=0) for side in residuals]
    freedom = np.where((n > 0) & (m > 0) & (n + m > 2), n + m - 2, np.nan)
    own = Noise((squares[0] + squares[1]) / freedom, freedom)
    pooled, freedom = _moderated(own, _independence(np.concatenate(residuals)))
    # Many steady runs on one side must not vouch for a few unsteady ones on the other.
    apart = squares[0] / (n - 1) / n + squares[1] / (m - 1) / m
    return Noise(np.maximum(pooled * (1 / n + 1 / m), np.nan_to_num(apart, posinf=0)), freedom)


def run_speeds(logs: Floats) -> Floats | None:
    """How much longer than usual the typical name took in each run."""
    logs = logs[:, ~np.isnan(logs).any(axis=0)]
    if logs.shape[1] < _FEWEST_WITNESSES:
        return None
    return np.asarray(np.median(logs - logs.mean(axis=0), axis=1))


class Shift(NamedTuple):
    """How far two sides lie apart for reasons that no slice of a run can show."""

    common: float
    """What nearly all names moved by, as they do when the machine is slower or faster."""
    scatter: float

    @property
    def excused(self) -> float:
        """The common change, if it is small enough to be put down to the machine."""
        return self.common if abs(self.common) < _MOST_COMMON else 0


def run_shift(differences: Floats, within: Floats) -> Shift:
    """Most names do not change, so those that moved least tell how far chance moves a name.

    `within` is the variance of each difference that the slices already account for.
    """
    known = differences[~np.isnan(differences)]
    if len(known) < _FEWEST_WITNESSES:
        return Shift(0, _USUAL_SCATTER)
    is_common = 4 * max((known > 0).sum(), (known < 0).sum()) >= 3 * len(known)
    way, at_third = np.sign(np.median(known)), (len(known) - 1) // 3
    common = float(way * np.sort(way * known)[at_third]) if is_common else 0
    third = float(np.sort(np.abs(known - common))[at_third + is_common])
    explained = np.sort(np.nan_to_num(within[~np.isnan(differences)]))[at_third]
    unexplained = math.sqrt(max((third / _THIRD_OF_NORMAL) ** 2 - explained, 0))
    shift = Shift(common, min(max(unexplained, _LEAST_SCATTER), _MOST_SCATTER))
    # A slow machine slows names unevenly.
    return Shift(common, max(shift.scatter, abs(shift.excused) / 4))


def within_runs(base: Noise, new: Noise) -> Noise:
    """Of the difference of the means, as far as the slices show it."""
    sides = [
        Noise(mean_of_runs(each.variance) / runs_with(each.variance), mean_of_runs(each.freedom))
        for each in (base, new)
    ]
    return _sum(*sides)


def of_few_runs(within: Noise, scatter: float, between: Noise) -> Noise:
    """No less than what the few runs show between them."""
    variance = np.maximum(within.variance + scatter**2, np.nan_to_num(between.variance))
    return either(Noise(variance, within.freedom), between)


class Judgement(NamedTuple):
    p: Floats
    low: Floats
    high: Floats
    """The ends of the difference's interval."""

    def or_surer(self, other: "Judgement") -> "Judgement":
        return Judgement(
            np.fmin(self.p, other.p), np.fmax(self.low, other.low), np.fmin(self.high, other.high)
        )


def judge(difference: Floats, noise: Noise, time: Floats, common: float = 0) -> Judgement:
    """The p-values and the intervals both allow for all tests being made at once.

    This is Bonferroni's correction, which holds however the tests depend on each other. Half of
    the chance of a false alarm is shared evenly and half by time, so that a thousand trifles do
    not hide a change in what matters.
    """
    p, margin = np.full((2, len(difference)), np.nan)
    tested = ~np.isnan(difference) & np.isfinite(noise.variance)
    if tested.any():
        error = np.sqrt(np.maximum(noise.variance[tested], _LEAST_NOISE**2))
        freedom, weights = noise.freedom[tested], time[tested] + 1
        shares = (1 / len(weights) + weights / weights.sum()) / 2
        # Anything from no change to the common one is put down to the machine.
        doubt = np.where(difference[tested] * common > 0, abs(common), 0)
        beyond = np.maximum(np.abs(difference[tested]) - doubt, 0)
        p[tested] = np.minimum(two_sided_p(beyond / error, freedom) / shares, 1)
        margin[tested] = critical_t(FALSE_ALARMS * shares, freedom) * error
    return Judgement(p, difference - max(common, 0) - margin, difference - min(common, 0) + margin)
