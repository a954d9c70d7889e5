"""Ranking millions of names. DuckDB would keep hundreds of bytes for each; this keeps one sum."""

import numpy as np
from numpy.typing import NDArray

from traceglass.analysis.scanning import names_of
from traceglass.analysis.scope import among
from traceglass.store.arrays import to_numpy
from traceglass.store.timeline import Timeline

_MANY_SITES = 100_000
_ABSENT = -1.0


def weights_by_name(timeline: Timeline, weighed: str) -> NDArray[np.float64]:
    """`weighed` selects sites and weights. A name that is not among them gets a negative sum."""
    names = names_of(timeline)
    sums, occurs = np.zeros(len(names.texts)), np.zeros(len(names.texts), bool)
    with timeline.database.cursor() as cursor:
        for rows in cursor.sql(weighed).to_arrow_reader(1 << 17):
            if len(rows):
                sites, weights = map(to_numpy, rows.columns)
                numbers = names.of(sites)
                np.add.at(sums, numbers, weights.astype(np.float64))
                occurs[numbers] = True
    sums[~occurs] = _ABSENT
    return sums


def heaviest(timeline: Timeline, weights: NDArray[np.float64], count: int) -> NDArray[np.bool_]:
    """Marks so many of the names that occur. Of equal ones, it takes those that sort first."""
    place = max(len(weights) - max(count, 1), 0)
    least = max(np.partition(weights, place)[place], 0)
    chosen: NDArray[np.bool_] = weights > least
    room = count - int(chosen.sum())
    chosen[names_of(timeline).texts.first(np.flatnonzero(weights == least), max(room, 0))] = True
    return chosen


def heavy_sites(timeline: Timeline, weighed: str, count: int) -> str:
    """A condition on `site` that keeps at least the `count` heaviest names."""
    sites = sum(source.row_count("sites") for source in timeline.sources)
    if sites < _MANY_SITES or count > sites // 4:
        return "true"
    chosen = heaviest(timeline, weights_by_name(timeline, weighed), count)
    return among("site", names_of(timeline).sites_where(chosen))
