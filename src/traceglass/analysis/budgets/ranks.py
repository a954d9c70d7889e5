"""Exact percentiles in bounded memory. DuckDB's own would hold every value."""

from collections.abc import Mapping
from typing import NamedTuple

from traceglass.store.database import Database
from traceglass.store.views import literal

_BINS_IN_ALL = 1 << 16
_FEWEST_BINS = 16


class Sought(NamedTuple):
    rank: int
    """From 1, among the values from `low` to `high`."""
    low: int
    high: int


def values_at(database: Database, timings: str, sought: Mapping[str, Sought]) -> dict[str, int]:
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
            state[name] = Sought(*narrowed)
        assert all(state[name] != each for name, each in left.items())
    return {name: each.low for name, each in state.items()}
