"""How the calls of one name spread on each side, in bars that both share."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from traceglass.analysis import timings
from traceglass.analysis.comparing.comparison import Run
from traceglass.analysis.comparing.runs import span_scopes

_MOST_BARS, _FEWEST_BARS = 60, 16
_WIDE_SPREAD = 8


class Distributions(NamedTuple):
    edges: list[float]
    is_logarithmic: bool
    base: list[int]
    new: list[int]


def _values(run: Run, kind: str, name: str, unit: str) -> str | None:
    timeline = run.timeline
    if kind in timings.PIPELINE_KINDS and timings.has_pipeline(timeline):
        return f"FROM ({timings.pipeline_timings(kind)}) WHERE {timings.one_of([name])}"
    if not (scope := span_scopes(timeline, run.scope).get(kind)):
        return None
    calls = timings.span_timings(timeline, scope, [name], cycles=unit == "cycles")
    return f"FROM ({calls}) WHERE {scope.time_condition()}"


def distributions(
    base: Sequence[Run], new: Sequence[Run], kind: str, name: str, unit: str
) -> Distributions | None:
    queries = [
        (side, run.timeline.database, sql)
        for side, runs in enumerate((base, new))
        for run in runs
        if (sql := _values(run, kind, name, unit))
    ]
    ranges = [
        row
        for _, database, sql in queries
        for row in database.rows(f"SELECT count(*), min(value), max(value) FROM ({sql})")
        if row[0]
    ]
    if not ranges:
        return None
    counts, lows, highs = zip(*ranges, strict=True)
    low, high = min(lows), max(highs) + 1
    bars = min(max(2 * math.isqrt(sum(counts)), _FEWEST_BARS), _MOST_BARS, high - low)
    if is_logarithmic := high > _WIDE_SPREAD * max(low, 1):
        low = max(low, 1)
        edges = [low * (high / low) ** (bar / bars) for bar in range(bars + 1)]
        position = f"ln(greatest(value, 1) / {low}) / {math.log(high / low)!r}"
    else:
        edges = [low + (high - low) * bar / bars for bar in range(bars + 1)]
        position = f"(value - {low}) / {high - low}"
    heights = [[0] * bars, [0] * bars]
    for side, database, sql in queries:
        for bar, calls in database.rows(f"""
            SELECT least(floor({position} * {bars} + 1e-9), {bars - 1})::INTEGER, count(*)
            FROM ({sql}) GROUP BY 1"""):
            heights[side][bar] += calls
    return Distributions(edges, is_logarithmic, heights[0], heights[1])
