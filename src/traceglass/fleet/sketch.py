"""Percentiles that merge: counts in buckets of equal relative width, as in DDSketch.

Adding up the counts of several traces gives the very sketch that all their values would, so the
error does not grow with the fleet.
"""

import math

RELATIVE_ERROR = 0.01
# Rounding an estimate to a whole nanosecond can double its error.
_ERROR = 0.499 * RELATIVE_ERROR
_STEP = math.log((1 + _ERROR) / (1 - _ERROR))


def bucket(value: str) -> str:
    """SQL for the one number that stands for all values near this one."""
    top = f"exp(ceil(ln(abs(({value})::DOUBLE)) / {_STEP!r}::DOUBLE) * {_STEP!r}::DOUBLE)"
    return f"CASE WHEN {value} = 0 THEN 0 ELSE sign({value}) * {top} * {1 - _ERROR!r}::DOUBLE END"


def whole(estimate: str, least: str, most: str) -> str:
    """SQL for an estimate of whole numbers, kept between their exact extremes."""
    return f"least(greatest(round({estimate})::HUGEINT, {least}), {most})::BIGINT"


MACROS = f"""
    CREATE TEMP MACRO sketch(x) AS histogram({bucket("x")});
    CREATE TEMP MACRO sketch_quantile(s, q) AS list_transform(
        [{{
            'bins': list_sort(flatten(list(
                list_transform(map_entries(s), lambda e: [e.key, e.value::DOUBLE])))),
            'rank': IF(q BETWEEN 0 AND 1, q, error('sketch_quantile takes a share from 0 to 1'))
                * sum(list_sum(map_values(s)))
        }}],
        lambda g: IF(
            len(g.bins) > 0,
            list_reduce(g.bins, lambda a, b: IF(a[2] >= g.rank, a, [b[1], a[2] + b[2]]))[1],
            NULL)
    )[1]"""
