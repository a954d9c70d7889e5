"""Boils one run down to a few figures for each name or call path."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from traceglass.analysis import timings
from traceglass.analysis.comparing.cycles import in_cycles
from traceglass.analysis.comparing.noise import Noise, Slices, burst_noise, either
from traceglass.analysis.comparing.student import Floats
from traceglass.analysis.scope import Scope, make_scope, tracks_with, working_tracks
from traceglass.analysis.statistic import statistic
from traceglass.analysis.tree import CallTree
from traceglass.store.arrays import to_numpy
from traceglass.store.timeline import Timeline

By = Literal["name", "path"]
Measure = Literal["mean", "median", "self", "total"]

_SLICES = 12
_FIGURES = 8
COUNT, SUM, TOTAL, SELF, MIN, MAX, MEDIANS, SEEN = range(_FIGURES)
"""The rows of an array of figures. SUM counts a recursive call at each level, and TOTAL once.
MEDIANS is the median times the count."""
_SUMMED = {"mean": SUM, "median": MEDIANS, "self": SELF, "total": SUM}


class Key(NamedTuple):
    kind: str
    parent: int
    """The number of the caller's key, or -1."""
    name: str


class Keys(dict[Key, int]):
    """Numbers all that any run has. A caller comes before what it calls."""

    def __missing__(self, key: Key) -> int:
        self[key] = len(self)
        return self[key]


class _Rows(NamedTuple):
    keys: list[int]
    figures: Floats


class _Part(NamedTuple):
    """One kind of thing in a run."""

    whole: _Rows
    slices: Callable[[], Iterator[_Rows]]


def figure_of(figures: Floats, measure: Measure) -> Floats:
    """NaN where no call ended."""
    count = np.where(figures[COUNT] > 0, figures[COUNT], np.nan)
    if measure == "total":
        return np.where(count > 0, figures[TOTAL], np.nan)
    return np.asarray(figures[_SUMMED[measure]] / count)


def _edges(timeline: Timeline, scope: Scope) -> list[int]:
    start, length = max(scope.start, timeline.start), scope.length(timeline) + 1
    return [start + length * step // _SLICES for step in range(_SLICES + 1)]


@dataclass(frozen=True)
class Reader:
    keys: Keys
    by: By
    measure: Measure
    unit: str

    def _tree_rows(self, timeline: Timeline, scope: Scope, kind: str) -> _Rows:
        tree = CallTree(timeline, scope, of_samples=kind == "sample", per_thread=False)
        rows = tree.view("flat" if self.by == "name" else "top-down").rows
        if not len(rows):
            return _Rows([], np.zeros((_FIGURES, 0)))
        numbers: list[int] = []
        for parent, name in zip(rows["parent"].to_pylist(), rows["name"].to_pylist(), strict=True):
            numbers.append(self.keys[Key(kind, -1 if parent is None else numbers[parent], name)])
        count, mean, median, total, own, least, most = (
            to_numpy(rows[name])
            for name in ("count", "mean", "median", "total", "self", "min", "max")
        )
        one = np.ones(len(rows))
        if kind == "sample":  # all its samples stand for one call
            return _Rows(numbers, np.array([one, total, total, own, total, total, total, one]))
        figures = [count, mean * count, total, own, least, most, median * count, one]
        return _Rows(numbers, np.array(figures))

    def _tree_part(self, timeline: Timeline, scope: Scope, kind: str) -> _Part:
        def slices() -> Iterator[_Rows]:
            for start, end in pairwise(_edges(timeline, scope)):
                if max(start, scope.start) < min(end, scope.end):
                    yield self._tree_rows(timeline, scope.within(start, end), kind)

        return _Part(self._tree_rows(timeline, scope, kind), slices)

    def _pipeline_part(self, timeline: Timeline, scope: Scope, kind: str) -> _Part:
        start, end, *_ = _edges(timeline, scope)
        sql = timings.pipeline_timings(kind)
        groups = timeline.database.rows(f"""
            SELECT slice, name, count(*), sum(value::DOUBLE), min(value), max(value),
                {"approx_quantile(value, 0.5)" if self.measure == "median" else "0"}
            FROM (SELECT *, greatest(ts - {start}, 0) // {end - start + 1} AS slice FROM ({sql}))
            GROUP BY GROUPING SETS ((name), (name, slice)) ORDER BY name""")
        # Slices only measure the noise, so a rough median will do for them.
        medians = statistic(timeline.database, sql, "median") if self.measure == "median" else {}

        def rows_of(wanted: int | None) -> _Rows:
            numbers, figures = [], []
            for index, name, count, time, least, most, rough in groups:
                if index == wanted:
                    median = medians.get(name, 0) if wanted is None else rough
                    numbers.append(self.keys[Key(kind, -1, name)])
                    figures.append([count, time, time, time, least, most, median * count, 1])
            return _Rows(numbers, np.array(figures, float).reshape(-1, _FIGURES).T)

        return _Part(rows_of(None), partial(map, rows_of, range(_SLICES)))

    def _parts(self, timeline: Timeline, scope: Scope) -> Iterator[_Part]:
        if self.unit == "samples":
            yield self._tree_part(timeline, scope, "sample")
        elif self.unit == "cycles":
            for core, own in in_cycles(timeline, scope):
                yield self._tree_part(core, own, "span")
        else:
            for kind in timings.PIPELINE_KINDS if timings.has_pipeline(timeline) else ():
                yield self._pipeline_part(timeline, scope, kind)
            for kind, tier in span_scopes(timeline, scope).items():
                yield self._tree_part(timeline, tier, kind)

    def _gathered(self, parts: Iterator[_Rows]) -> Floats:
        listed = list(parts)
        figures = np.zeros((_FIGURES, len(self.keys)))
        figures[MIN] = np.inf
        for keys, own in listed:
            least, most = figures[MIN, keys], figures[MAX, keys]
            figures[:, keys] += own
            figures[MIN, keys] = np.minimum(least, np.where(own[COUNT] > 0, own[MIN], np.inf))
            figures[MAX, keys] = np.maximum(most, own[MAX])
        return figures

    def read(self, timeline: Timeline, scope: Scope, *, sliced: bool) -> tuple[Floats, Noise]:
        """The figures of the keys so far; and, if `sliced`, the noise that the run itself shows."""
        parts = list(self._parts(timeline, scope))
        figures = self._gathered(part.whole for part in parts)
        size, count = len(self.keys), figures[COUNT]
        if not sliced:
            return figures, Noise(*np.full((2, size), np.nan))
        slices, timed = Slices(size), _SUMMED[self.measure]
        for part in parts:
            for rows in part.slices():
                own = self._gathered(iter([rows]))[:, :size]
                slices.add(own[timed], own[COUNT])
        if self.unit == "samples":
            # A count of samples is no surer than one of random events.
            noise = slices.noise(np.full(size, float(_SLICES)))
            variance = np.fmax(noise.variance, 1 / np.maximum(figures[timed], 1))
            return figures, Noise(variance, np.fmax(noise.freedom, _SLICES / 2))
        burst = burst_noise(
            count, figures[MIN], figures[SUM] / count, figures[MAX], figures[timed] / count
        )
        return figures, either(slices.noise(count), burst)


def span_scopes(timeline: Timeline, scope: Scope) -> dict[str, Scope]:
    """By kind. Async spans are mostly waiting, so they are kept apart from the others."""
    scopes: dict[str, Scope] = {}
    for tier in timings.span_tiers(timeline, scope):
        track = working_tracks(timeline, tier)[0]
        if not scopes or (track.kind == "async" and not track.derived):
            scopes.setdefault("async" if track.kind == "async" else "span", tier)
    return scopes


def has_only_samples(timeline: Timeline) -> bool:
    scope = make_scope(timeline)
    return not working_tracks(timeline, scope) and bool(tracks_with(timeline, scope, "samples"))
