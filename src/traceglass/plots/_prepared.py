"""A plot whose events, values and pairs have been found, and what it draws at one zoom."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from traceglass.model.errors import UsageError
from traceglass.plots._catalog import catalog_of
from traceglass.plots._functions import Styles, apply, make_hits, styles_of
from traceglass.plots._index import Bins, Chosen, Index
from traceglass.plots._plots import EventPlot, IntervalPlot, MaxPlot, MinPlot, Plot
from traceglass.plots._selecting import OWN_TRACK, Selector, batches
from traceglass.plots._shapes import Box, Hit, Line, Mark, Shape, as_tuple, heat
from traceglass.store.timeline import Timeline

MAX_BINS = 100_000
_TICK_STEPS = 64
_SHORTEST_TICK = 0.1


@dataclass(frozen=True)
class Drawing:
    """What a plot shows of one stretch of time."""

    start: int
    end: int
    bins: int
    hits: list[Hit]
    """By track, and then by time."""

    shapes: list[tuple[Shape, ...]]
    """Those of each hit."""

    is_thinned: bool
    """Whether a track had too many events or intervals to draw each, and shows one in a bin."""


class Screen(NamedTuple):
    """A `Drawing` as columns."""

    columns: dict[str, NDArray[Any]]
    styles: Styles
    is_thinned: bool


@lru_cache(maxsize=1024)
def _tick(step: int, along: int, color: str | None) -> tuple[Shape, ...]:
    level = step / _TICK_STEPS
    top = _SHORTEST_TICK + (1 - _SHORTEST_TICK) * level
    return (Line(((along, 0), (along, top)), color=color or heat(level)),)


class Prepared:
    """`Plot.prepare` makes it. The cost of a drawing follows its bins, not the trace."""

    def __init__(self, plot: Plot, timeline: Timeline) -> None:
        self.plot = plot
        self._resolve_time = timeline._resolve_time
        self._window = timeline.window or (timeline.start, timeline.end + 1)
        catalog = catalog_of(timeline)
        is_longest = isinstance(plot, IntervalPlot) and plot.longest
        with catalog.database.cursor() as cursor:
            query = Selector(plot, catalog, cursor).query()
            self._index = Index(
                batches(cursor, query), smallest=isinstance(plot, MinPlot), by_until=is_longest
            )
        self._is_by_bin = isinstance(plot, MaxPlot | MinPlot) or is_longest
        if not self._is_by_bin:
            _ = self._index.by_end

    @property
    def counts(self) -> dict[int | None, int]:
        """How many events or intervals each track has. None is the plot's own track."""
        return {
            None if track == OWN_TRACK else track: end - first
            for track, (first, end) in self._index.ranges.items()
        }

    @property
    def value_range(self) -> tuple[int | float, int | float]:
        """The smallest and the largest value in the whole trace."""
        return self._index.low, self._index.high

    @property
    def across_losses(self) -> int:
        """How many pairs were left out because events were lost between their ends."""
        return self._index.across_losses

    def draw(
        self,
        start: int | str | None = None,
        end: int | str | None = None,
        *,
        bins: int = 1000,
        tracks: Iterable[int | None] | None = None,
    ) -> Drawing:
        """What shows from `start` up to `end`, which are as in `traceglass.open`, in equal bins."""
        start, end = (
            default if given is None else math.ceil(self._resolve_time(given))
            for given, default in zip((start, end), self._window, strict=True)
        )
        columns, (styles, chosen), is_thinned = self._screen(start, end, bins, tracks)
        shapes = [styles[number] for number in chosen]
        return Drawing(start, end, bins, make_hits(_as_rows(columns)), shapes, is_thinned)

    def _screen(
        self, start: int, end: int, bins: int, tracks: Iterable[int | None] | None
    ) -> Screen:
        if not (-(2**62) <= start < end <= 2**62 and end - start < 2**63):
            raise UsageError(f"cannot draw from @{start} to @{end}: give a start before the end")
        if not 1 <= bins <= MAX_BINS:
            raise UsageError(f"cannot draw in {bins} bins: give 1 to {MAX_BINS:,}")
        index = self._index
        wanted = index.ranges if tracks is None else {OWN_TRACK if t is None else t for t in tracks}
        chosen = self._choose(
            sorted(t for t in wanted if t in index.ranges), Bins(start, end, bins)
        )
        values = index.value[chosen.rows]
        columns = {
            "track": chosen.tracks,
            "ts": index.ts[chosen.rows],
            "end": index.until[chosen.rows],
            "value": values,
            "level": self._levels(values),
            "count": chosen.counts,
            "first_id": index.first_id[chosen.rows],
            "id": index.id[chosen.rows],
        }
        return Screen(columns, self._styles(columns, chosen), chosen.is_thinned)

    def _choose(self, tracks: list[int], bins: Bins) -> Chosen:
        plot, index = self.plot, self._index
        if isinstance(plot, MaxPlot | MinPlot):
            return index.per_bin(tracks, bins)
        least = bins.length(float(plot.min_bins)) if isinstance(plot, IntervalPlot) else 0
        if self._is_by_bin:
            return index.wide(index.per_bin(tracks, bins), least)
        return index.in_view(tracks, bins, least)

    def _levels(self, values: NDArray[Any]) -> NDArray[np.float64]:
        low, high = self.value_range
        if not isinstance(self.plot, MaxPlot | MinPlot):
            low = 0
        if low == high:
            return np.ones(len(values))
        if values.dtype.kind == "f":  # halved, or the range could overflow
            return np.asarray((values / 2 - low / 2) / (high / 2 - low / 2))
        above = values.view(np.uint64) - np.uint64(int(low) % 2**64)  # exact, as it wraps round
        return np.asarray(above / float(high - low))

    def _styles(self, columns: dict[str, NDArray[Any]], chosen: Chosen) -> Styles:
        plot, size = self.plot, len(chosen.rows)
        if not size:
            return [], []
        if callable(plot.shape):
            return apply(styles_of, plot.shape, _as_rows(columns), self._index.extras(chosen.rows))
        if plot.shape is not None:
            return [as_tuple(plot.shape)], [0] * size
        if not self._is_by_bin:
            shape = Mark if isinstance(plot, EventPlot) else Box
            return [(shape(color=plot.color or "blue"),)], [0] * size
        steps, numbers = np.unique(np.rint(columns["level"] * _TICK_STEPS), return_inverse=True)
        along = int(isinstance(plot, IntervalPlot))
        return [_tick(int(step), along, plot.color) for step in steps], numbers.tolist()


def _as_rows(columns: dict[str, NDArray[Any]]) -> list[tuple[Any, ...]]:
    return list(zip(*(column.tolist() for column in columns.values()), strict=True))
