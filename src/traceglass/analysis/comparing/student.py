"""Student's t distribution, for whole arrays. SciPy would be a heavy dependency for it."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_MOST_FREEDOM = 100


@cache
def _table(freedom: int) -> tuple[Floats, Floats]:
    """Rising values of log t, and the log of the chance to lie further than t from 0."""
    log_t = np.linspace(-12, 40, 26_001)
    log_density = log_t - (freedom + 1) / 2 * np.log1p(np.exp(2 * log_t) / freedom)
    areas = np.logaddexp(log_density[:-1], log_density[1:])
    tails = np.logaddexp.accumulate(areas[::-1])[::-1]
    return log_t[:-1], tails - tails[0]


def _whole(freedom: Floats) -> NDArray[np.int64]:
    """Rounding down errs on the side of doubt."""
    return np.clip(freedom + 1e-9, 1, _MOST_FREEDOM).astype(np.int64)


def two_sided_p(t: Floats, freedom: Floats) -> Floats:
    p, whole = np.empty(len(t)), _whole(freedom)
    for each in set(whole.tolist()):
        log_t = np.log(np.maximum(np.abs(t[whole == each]), 1e-300))
        p[whole == each] = np.exp(np.interp(log_t, *_table(each)))
    return p


def critical_t(p: Floats, freedom: Floats) -> Floats:
    """The inverse of `two_sided_p`."""
    t, whole = np.empty(len(p)), _whole(freedom)
    for each in set(whole.tolist()):
        log_t, log_p = _table(each)
        t[whole == each] = np.exp(np.interp(-np.log(p[whole == each]), -log_p, log_t))
    return t
