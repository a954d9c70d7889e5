"""Exact figures of `timings`, in bounded memory. DuckDB's own percentiles hold every value."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import NamedTuple

from traceglass.store.database import Database
from traceglass.store.views import literal

_BINS_IN_ALL = 1 << 16
_FEWEST_BINS = 16


class _Sought(NamedTuple):
    rank: int
    """From 1, among the values from `low` to `high`."""
    low: int
    high: int


def _values_at(database: Database, timings: str, sought: Mapping[str, _Sought]) -> dict[str, int]:
    """By name. Each pass counts the values in bins, and keeps the bin that holds the rank."""
    state = dict(sought)
    while left := {name: each for name, each in state.items() if each.low < each.high}:
        bins = max(_BINS_IN_ALL // len(left), _FEWEST_BINS)
        bounds = ", ".join(
            f"({literal(name)}, {rank}, {low}, {high}, {(high - low) // bins + 1})"
            for name, (rank, low, high) in left.items()
        )
        for name, *narrowed in database.rows(f"""
            SELECT name, rank - (upto - calls), least, most
            FROM (
                SELECT name, rank, count(*) AS calls, min(value) AS least, max(value) AS most,
                    sum(count(*)) OVER (PARTITION BY name ORDER BY min(value)) AS upto
                FROM ({timings}) JOIN (VALUES {bounds}) bounds(name, rank, low, high, width)
                    USING (name)
                WHERE value BETWEEN low AND high
                GROUP BY name, rank, (value - low) // width)
            WHERE rank > upto - calls AND rank <= upto"""):
            state[name] = _Sought(*narrowed)
        assert all(state[name] != each for name, each in left.items())
    return {name: each.low for name, each in state.items()}


def rank_of(figure: str, count: int) -> int:
    """Of a percentile, by nearest rank, from 1."""
    return max(-(-count * Fraction(figure[1:]) // 100), 1)


def statistic(database: Database, sql: str, figure: str) -> dict[str, float]:
    """By name: count, total, mean, min, max, median, or a percentile such as p99.9."""
    rows = database.rows(f"""
        SELECT name, count(*), sum(value), min(value), max(value) FROM ({sql}) GROUP BY name""")

    def ranked(rank: Callable[[int], int]) -> dict[str, int]:
        sought = {name: _Sought(rank(count), low, high) for name, count, _, low, high in rows}
        return _values_at(database, sql, sought)

    if figure == "median":
        upper = ranked(lambda count: count // 2 + 1)
        return {n: (v + upper[n]) / 2 for n, v in ranked(lambda count: (count + 1) // 2).items()}
    if figure.startswith("p"):
        return dict(ranked(lambda count: rank_of(figure, count)))
    return {
        name: {"count": n, "total": total, "mean": total / n, "min": low, "max": high}[figure]
        for name, n, total, low, high in rows
    }
