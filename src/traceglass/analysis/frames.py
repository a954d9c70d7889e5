"""Frame times, and what made the slow frames slow."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from statistics import median_low
from typing import Any

import numpy as np
from numpy.typing import NDArray

from traceglass.analysis import columns
from traceglass.analysis.frame_series import NoFramesError, Series, find_series
from traceglass.analysis.scope import Scope
from traceglass.analysis.tree import CallTree
from traceglass.model.errors import UsageError
from traceglass.model.times import parse_duration
from traceglass.store.result import Result
from traceglass.store.timeline import Timeline

SIXTY_HERTZ = 16_666_667
_TYPICAL_FRAMES = 5
_DIFFERENCES = 5
_NO_SPAN = "(outside any span)"


@dataclass(frozen=True)
class Difference:
    """One name's self time in a slow frame, beside that in a typical frame."""

    name: str
    self: int
    typical_self: int
    count: int
    typical_count: int


@dataclass(frozen=True)
class SlowFrame:
    number: int
    """It counts from 0, as the rows of `Frames.times` do."""
    id: int
    track_id: int
    ts: int
    dur: int
    off_cpu: int | None
    differences: list[Difference]
    """On the frame's own thread, the largest growth first."""


def _times(numbers: Sequence[columns.Numbers], flags: Sequence[NDArray[np.bool_]]) -> Result:
    names = ("id", "track_id", "ts", "dur", "over_budget", "missed_deadline")
    arrays = [*map(columns.numbers, numbers), *map(columns.flags, flags)]
    return Result(columns.table(dict(zip(names, arrays, strict=True))))


def _no_times() -> Result:
    return _times([np.zeros(0, np.int64)] * 4, [np.zeros(0, bool)] * 2)


@dataclass(frozen=True, kw_only=True)
class Frames:
    """Times are nanoseconds. With no frames, `why_none` says why and the figures are None."""

    count: int = 0
    why_none: str | None = None
    source: str | None = None
    """What was taken for the frames."""
    is_guess: bool = False
    name: str | None = None
    thread: str | None = None
    track_id: int | None = None
    rate: float | None = None
    """Frames in a second."""
    min: int | None = None
    mean: float | None = None
    median: float | None = None
    p90: int | None = None
    p99: int | None = None
    max: int | None = None
    budget: int | None = None
    budget_reason: str | None = None
    over_budget: int = 0
    period: int | None = None
    """The time from one start to the next: as given, or else the median."""
    jitter: float | None = None
    """The standard deviation of the times between starts."""
    max_jitter: int | None = None
    """The furthest that a time between starts was from the period."""
    missed_deadlines: int | None = None
    """Calls that ended more than a period after they were due. None if they keep to no period."""
    slowest: list[SlowFrame] = field(default_factory=list)
    """The worst of those over the budget."""
    times: Result = field(default_factory=_no_times, repr=False, compare=False)
    """Every frame: id, track_id, ts, dur, over_budget and missed_deadline."""

    def to_dict(self) -> dict[str, Any]:
        """All but `times`."""
        plain = {each.name: getattr(self, each.name) for each in fields(self)[:-1]}
        return plain | {"slowest": [asdict(frame) for frame in self.slowest]}


def _medians(profiles: Sequence[Counter[str]]) -> dict[str, int]:
    names = {name for each in profiles for name in each}
    return {name: median_low(each[name] for each in profiles) for name in names}


class FrameComparison:
    """A typical frame has, for each name, the median of a few frames of median length."""

    def __init__(self, timeline: Timeline, series: Series) -> None:
        self._timeline, self._series = timeline, series
        distance = np.abs(series.dur - np.median(series.dur))
        # Among few frames, the slow ones must not be most of those that stand for the typical.
        wanted = min(_TYPICAL_FRAMES, (len(distance) + 1) // 2)
        typical = [self._profile(int(n)) for n in np.argpartition(distance, wanted - 1)[:wanted]]
        self._selves = _medians([selves for selves, _, _ in typical])
        self._counts = _medians([counts for _, counts, _ in typical])

    def _profile(self, number: int) -> tuple[Counter[str], Counter[str], int | None]:
        """Self times and counts by name, and the time off the CPU."""
        series = self._series
        ts, dur = int(series.ts[number]), int(series.dur[number])
        scope = Scope(ts, ts + dur, frozenset([int(series.track_id[number])]), "clipped")
        tree = CallTree(self._timeline, scope, of_samples=False, per_thread=False)
        rows = tree.view("flat").rows
        names = rows["name"].to_pylist()
        selves, counts = (
            Counter(dict(zip(names, rows[figure].to_pylist(), strict=True)))
            for figure in ("self", "count")
        )
        selves[_NO_SPAN] = max(dur - selves.total(), 0)
        off_cpu = max(rows["off_cpu"].to_pylist()) if "off_cpu" in rows.column_names else None
        return selves, counts, off_cpu

    def explain(self, number: int) -> SlowFrame:
        selves, counts, off_cpu = self._profile(number)
        growth = {name: time - self._selves.get(name, 0) for name, time in selves.items()}
        least = max(max(growth.values()) // 50, 1)
        series = self._series
        return SlowFrame(
            number=number,
            id=int(series.id[number]),
            track_id=int(series.track_id[number]),
            ts=int(series.ts[number]),
            dur=int(series.dur[number]),
            off_cpu=off_cpu,
            differences=[
                Difference(
                    name,
                    selves[name],
                    self._selves.get(name, 0),
                    counts[name],
                    self._counts.get(name, 0),
                )
                for name in sorted(growth, key=lambda name: (-growth[name], name))[:_DIFFERENCES]
                if growth[name] >= least
            ],
        )


def _positive(what: str, given: int | str | None) -> int | None:
    time = None if given is None else parse_duration(given)
    if time is not None and time <= 0:
        raise UsageError(f"the {what} must be longer than nothing, as in 16.7ms")
    return time


def _percentile(values: columns.Numbers, percent: int) -> int:
    """By nearest rank."""
    rank = (len(values) * percent + 99) // 100 - 1
    return int(np.partition(values, rank)[rank])


def _default_budget(median: float, period: int | None) -> tuple[int, str]:
    if period:
        return period, "the period"
    # Frames that wait for the display take all of its period, and half of them a little more.
    if median <= 0.9 * SIXTY_HERTZ:
        return SIXTY_HERTZ, "60 frames a second"
    return round(1.5 * median), "1.5 times the median"


def _keeps_time(series: Series, intervals: columns.Numbers) -> bool:
    """Whether something calls these spans by a clock, with a rest between them."""
    if not series.are_spans or len(intervals) < 3:
        return False
    usual = np.median(intervals)
    is_steady = np.median(np.abs(intervals - usual)) <= 0.1 * usual
    return bool(usual > 0 and is_steady and np.median(series.dur) <= 0.9 * usual)


def measure(
    series: Series, budget: int | str | None = None, period: int | str | None = None
) -> Frames:
    ts, dur, count = series.ts, series.dur, len(series.ts)
    intervals = np.diff(ts) if series.are_spans else dur
    period = _positive("period", period)
    has_deadlines = period is not None or _keeps_time(series, intervals)
    if period is None and len(intervals):
        period = round(float(np.median(intervals)))
    median = float(np.median(dur))
    limit, reason = _positive("budget", budget), "as given"
    if limit is None:
        limit, reason = _default_budget(median, period if has_deadlines else None)

    is_missed = np.zeros(count, bool)
    if has_deadlines and period:
        due = np.concatenate([ts[:1], np.minimum(ts[1:], ts[:-1] + period)])
        is_missed = ts + dur > (due if series.are_spans else ts) + period
    stretch = int(intervals.sum())
    threads = len(np.unique(series.track_id))
    return Frames(
        count=count,
        source=series.description,
        is_guess=series.is_guess,
        name=series.name,
        thread=series.track.label + (f" and {threads - 1} more" if threads > 1 else ""),
        track_id=series.track.id,
        rate=len(intervals) * 1e9 / stretch if stretch else None,
        min=int(dur.min()),
        mean=int(dur.sum()) / count,
        median=median,
        p90=_percentile(dur, 90),
        p99=_percentile(dur, 99),
        max=int(dur.max()),
        budget=limit,
        budget_reason=reason,
        over_budget=int((dur > limit).sum()),
        period=period,
        jitter=float(intervals.std()) if len(intervals) else None,
        max_jitter=int(np.abs(intervals - period).max()) if len(intervals) and period else None,
        missed_deadlines=int(is_missed.sum()) if has_deadlines else None,
        times=_times([series.id, series.track_id, ts, dur], [dur > limit, is_missed]),
    )


def slowest_over(series: Series, limit: int, top: int) -> list[int]:
    over = np.flatnonzero(series.dur > limit)
    return list(over[np.argsort(-series.dur[over], kind="stable")[:top]].tolist())


def analyse_frames(
    timeline: Timeline,
    scope: Scope,
    *,
    span: str | None = None,
    budget: int | str | None = None,
    period: int | str | None = None,
    top: int = 3,
) -> Frames:
    budget, period = _positive("budget", budget), _positive("period", period)
    try:
        series = find_series(timeline, scope, span)
    except NoFramesError as reason:
        return Frames(why_none=f"{reason}.")
    frames = measure(series, budget, period)
    if slow := slowest_over(series, frames.budget or 0, max(top, 0)):
        comparison = FrameComparison(timeline, series)
        return replace(frames, slowest=[comparison.explain(number) for number in slow])
    return frames
