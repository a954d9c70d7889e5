"""A chart's rows, reduced in DuckDB to the least, the mean and the most in each bin."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from traceglass.model.pages import Chart
from traceglass.report.paper.subject import BINS, Subject
from traceglass.report.paper.theme import SERIES
from traceglass.store.arrays import to_numpy

_EXTREMES_NAMED = 3
_MOST_BACKGROUND_POINTS = 15_000


class Totals(NamedTuple):
    """Exact figures of one series."""

    number: int
    name: str
    values: int
    low: float
    mean: float
    high: float


class Bins(NamedTuple):
    """A column for each figure; only bins with values have a row."""

    offset: NDArray[Any]
    """The time of the worst value, since the start of the report's range."""
    values: NDArray[Any]
    low: NDArray[Any]
    mean: NDArray[Any]
    high: NDArray[Any]


@dataclass(frozen=True)
class Reduced:
    chart: Chart
    named: list[tuple[Totals, Bins]]
    others: list[Totals]
    """Those for which there are no colours left."""
    background: list[Bins]
    """Of each of the others; or of all together, if they have many values."""

    @property
    def totals(self) -> list[Totals]:
        return [*(totals for totals, _ in self.named), *self.others]


def _ranked(totals: list[Totals], chart: Chart) -> tuple[list[Totals], list[Totals]]:
    """The worst on average get the colours, and so do the few with the worst single values."""
    is_low = chart.worst == "lowest"
    by_mean = sorted(totals, key=lambda each: (each.mean if is_low else -each.mean, each.name))
    by_extreme = sorted(by_mean, key=lambda each: each.low if is_low else -each.high)
    wanted = dict.fromkeys(each.number for each in (*by_extreme[:_EXTREMES_NAMED], *by_mean))
    chosen = set(list(wanted)[: len(SERIES)])
    return (
        [each for each in by_mean if each.number in chosen],
        [each for each in by_mean if each.number not in chosen],
    )


def reduce(subject: Subject, chart: Chart) -> Reduced | None:
    pick, extreme = ("arg_min", "low") if chart.worst == "lowest" else ("arg_max", "high")
    with subject.timeline.database.cursor() as cursor:
        for name in (name for name in subject.tables if name in chart.sql):
            cursor.register(name, subject.tables[name])
        cursor.execute(f"""
            CREATE TEMPORARY TABLE binned AS
            SELECT *, dense_rank() OVER (ORDER BY series) AS number FROM (
                SELECT series, {subject.bin_of("ts")} AS bin, {pick}(ts, value) AS ts,
                    count(*) AS n, min(value) AS low, sum(value) AS total, max(value) AS high
                FROM (SELECT ts, series, value::DOUBLE AS value FROM ({chart.sql}))
                WHERE isfinite(value) AND ts IS NOT NULL GROUP BY series, bin)""")
        figures = "sum(n)::BIGINT, min(low), sum(total) / sum(n), max(high)"
        cursor.execute(f"""
            SELECT number, coalesce(series::VARCHAR, ''), {figures}
            FROM binned GROUP BY ALL ORDER BY number""")
        everything = list(map(Totals._make, cursor.fetchall()))
        kept = [each for each in everything if not chart.filtered or subject.keeps(each.name)]
        if not kept:
            return None
        named, others = _ranked(kept, chart)
        is_few = sum(min(each.values, BINS) for each in others) <= _MOST_BACKGROUND_POINTS
        is_apart, is_kept = (
            f"number IN (SELECT unnest({[each.number for each in some]}))"
            for some in (kept if is_few else named, kept)
        )
        rows = cursor.sql(f"""
            SELECT IF({is_apart}, number, 0) AS line,
                greatest({pick}(ts, {extreme}) - {subject.start}, 0)::DOUBLE, {figures}
            FROM binned WHERE {is_kept if len(kept) < len(everything) else "true"}
            GROUP BY line, bin ORDER BY line, bin""").to_arrow_table()
    line, *columns = map(to_numpy, rows.columns)

    def bins(number: int) -> Bins:
        first, end = np.searchsorted(line, [number, number + 1])
        return Bins._make(column[first:end] for column in columns)

    background = [bins(each.number) for each in others] if is_few else [bins(0)]
    return Reduced(chart, [(each, bins(each.number)) for each in named], others, background)
