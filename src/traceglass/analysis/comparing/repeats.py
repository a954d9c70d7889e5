"""Recognises traces that no real clock timed: simulated, generated or written by hand."""

import numpy as np

from traceglass.analysis.comparing.noise import mean_of_runs
from traceglass.analysis.comparing.runs import MAX, MIN, SELF, figure_of
from traceglass.analysis.comparing.student import Floats
from traceglass.analysis.comparing.verdicts import Side

_DIGITS = 9
_LEAST_TIME = 0.05  # the shortest spans of a real run agree too, where its clock is coarse


def _ratios(base: Floats, new: Floats) -> Floats:
    ratios: Floats = np.log(mean_of_runs(new) / mean_of_runs(base))
    return ratios.round(_DIGITS)


def _repeat(base: Side, new: Side) -> bool:
    """Whether half of the names keep their self time exactly, or change it by just one factor."""
    ratios = _ratios(*(figure_of(side.figures, "self") for side in (base, new)))
    is_known = np.isfinite(ratios)
    ratios, time = ratios[is_known], base.per_run(SELF)[is_known]
    values, groups, sizes = np.unique(ratios, return_inverse=True, return_counts=True)
    is_repeated = ((sizes > 1) | (values == 0)) & (2 * sizes >= len(ratios))
    return bool(is_repeated.any() and time[is_repeated[groups]].sum() >= _LEAST_TIME * time.sum())


def is_deterministic(base: Side, new: Side) -> bool:
    if not (base.is_repeatable() and new.is_repeatable() and _repeat(base, new)):
        return False
    varies = [side.figures[MIN, 0] < side.figures[MAX, 0] for side in (base, new)]
    least, most = (_ratios(base.figures[row], new.figures[row]) for row in (MIN, MAX))
    mean = _ratios(*(figure_of(side.figures, "mean") for side in (base, new)))
    # Where calls differ in length, that is noise unless it comes back the same on the other side.
    both_vary = varies[0] & varies[1]
    return bool(not both_vary.any() or (both_vary & (least == mean) & (most == mean)).any())
