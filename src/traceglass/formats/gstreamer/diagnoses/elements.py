"""Elements and pads with their measurements, a NumPy array for each column."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]  # nanoseconds since the first record
Flags = NDArray[np.bool_]
NOTHING: Times = np.empty(0)
MS = 1e6
SECOND = 1e9

_QUEUE_TYPES = ("GstQueue", "GstQueue2", "GstMultiQueue")
_QUEUE_NAME = re.compile(r"queue|^q($|[-_\d])|[-_]q\d*$", re.IGNORECASE)


def latest(times: Times, moments: Times) -> NDArray[np.intp]:
    """For each moment, the index of the last time that is not after it, or else 0."""
    return np.maximum(np.searchsorted(times, moments, "right") - 1, 0)


def median(values: NDArray[Any]) -> float:
    return float(np.median(values)) if len(values) else 0.0


@dataclass(eq=False)
class Pad:
    """A source pad, and the buffers that left through it."""

    owner: Element
    name: str
    ts: Times
    pts: Times | None = None  # NaN where unset
    duration: Times | None = None
    thread: float | None = None
    caps: str = ""
    is_partial: bool = False
    """Its times were worked out from records further down, so dropped buffers are missing."""

    @cached_property
    def media(self) -> Times | None:
        """How much playing time each buffer holds."""
        if self.duration is not None and np.mean(self.duration > 0) > 0.9:
            return np.nan_to_num(self.duration)
        if self.pts is not None and np.mean(np.isfinite(self.pts)) > 0.5:
            steps = np.nan_to_num(np.diff(np.fmax.accumulate(self.pts), prepend=np.nan))
            if steps.any():
                return steps
        rate = re.search(r"^video/x-raw.*framerate=([1-9]\d{0,9})/([1-9]\d{0,9})", self.caps)
        if rate and not self.is_partial:
            return np.full(len(self.ts), SECOND * int(rate[2]) / int(rate[1]))
        return None


class Timings(NamedTuple):
    """When buffers left an element, and how long each had been in it."""

    end: Times = NOTHING
    took: Times = NOTHING

    @property
    def start(self) -> Times:
        return self.end - self.took


class Levels(NamedTuple):
    """A queue's state just after each buffer left."""

    ts: Times
    buffers: Times
    limit: Times
    is_full: Flags


@dataclass(eq=False)
class Element:
    name: str
    type: str = ""
    properties: dict[str, str] = field(default_factory=dict)
    is_traced: bool = False
    """Our own tracer has measured its `work` and `dropped`, and what else is marked so here."""
    pads: dict[str, Pad] = field(default_factory=dict)
    inputs: list[Pad] = field(default_factory=list)
    followers: list[Element] = field(default_factory=list)
    timings: Timings = field(default_factory=Timings)
    follows_buffers: bool = False
    """Its timings are each buffer's own. GstShark's count from whichever buffer entered last."""
    levels: Levels | None = None
    arrivals: Times = field(default_factory=lambda: NOTHING)  # at a sink
    is_origin: bool = False
    has_own_thread: bool = False
    feeds_busy_thread: bool = False
    """What marks a queue where neither its type nor its name does."""
    idle: Timings = field(default_factory=Timings)  # traced: its thread's waits for input
    callbacks: dict[str, float] = field(default_factory=dict)  # traced: their part of `work`
    cpu_time: float | None = None  # traced
    breaks: list[tuple[float, float]] = field(default_factory=list)  # traced: when not playing

    @property
    def is_queue(self) -> bool:
        if self.type or self.levels:
            return self.type in _QUEUE_TYPES or self.levels is not None
        return self.feeds_busy_thread or bool(_QUEUE_NAME.search(self.name))

    @property
    def is_sink(self) -> bool:
        return not self.pads and not self.followers

    @property
    def starts_thread(self) -> bool:
        return bool(self.pads) and (len(self.inputs) != 1 or self.is_queue or self.has_own_thread)

    @property
    def output(self) -> Pad:
        """The pad that pushed most."""
        return max(self.pads.values(), key=lambda pad: len(pad.ts))

    @property
    def pushes(self) -> Times:
        if len(self.pads) == 1:
            return self.output.ts
        return np.sort(np.concatenate([NOTHING, *(pad.ts for pad in self.pads.values())]))

    @property
    def buffer_count(self) -> int:
        """How many buffers its `work` was for."""
        if not self.is_traced:
            return len(self.work.took)
        counted = len(self.pushes) if self.starts_thread else len(self.entries)
        return min(counted or len(self.work.took), len(self.work.took))

    @cached_property
    def entries(self) -> Times:
        return np.sort(np.concatenate([NOTHING, *(pad.ts for pad in self.inputs)]))

    @cached_property
    def period(self) -> float:
        return median(np.diff(self.output.ts))

    @cached_property
    def work(self) -> Timings:
        """The time from each input to the first output for it. Later ones include others' time."""
        end, start = self.timings.end, self.timings.start
        if len(self.entries) and not len(end):
            end = self.pushes[self.pushes >= self.entries[0]]
            start = self.entries[latest(self.entries, end)]
        elif len(self.entries) and self.follows_buffers:  # it may hold several, as an encoder does
            start = np.clip(self.entries[latest(self.entries, end)], start, end)
        is_first = np.ones(len(end), bool)
        is_first[1:] = start[1:] >= end[:-1] - 2000  # CTF rounds to microseconds
        return Timings(end[is_first], (end - start)[is_first])

    @cached_property
    def waits(self) -> Times | None:
        """How long each buffer that left a queue had waited, if buffers can be told apart."""
        out = self.output
        if self.follows_buffers:
            return self.timings.took[latest(self.timings.end, out.ts)]
        if len(self.inputs) != 1 or (pts := self.inputs[0].pts) is None or out.pts is None:
            return None
        order = np.argsort(pts, kind="stable")
        if not np.all(np.diff(pts[order]) > 0):
            return None
        entered = order[latest(pts[order], out.pts)]
        is_same = pts[entered] == out.pts
        return np.where(is_same, out.ts - self.entries[entered], 0) if is_same.any() else None

    @cached_property
    def has_backlog(self) -> Flags:
        """For each push, whether the next buffer was already waiting."""
        ts = self.output.ts
        if not len(self.entries) and not len(self.timings.end):
            waited = np.zeros(len(ts))
        elif self.waits is not None:
            waited = self.waits
        elif len(self.timings.end):
            waited = self.timings.took[latest(self.timings.end, ts)]
        elif self.is_queue and len(self.entries) >= len(ts):  # first in, first out
            waited = ts - self.entries[: len(ts)]
        else:
            waited = ts - self.entries[latest(self.entries, ts)]
        waiting: Flags = waited > max(self.period / 2, 0.2 * MS)
        if self.levels:
            waiting |= self.levels.buffers[self._level_rows] > 0
        return waiting

    @cached_property
    def is_full(self) -> Flags:
        """For each push. Without levels, any backlog has to count."""
        if self.levels and self.levels.is_full.any():
            return self.has_backlog & self.levels.is_full[self._level_rows]
        knows_limits = self.levels is not None and np.isfinite(self.levels.limit).any()
        return self.has_backlog & (not knows_limits)

    @cached_property
    def dropped(self) -> int:
        """Buffers that entered a queue and did not leave, though a later one did."""
        is_leaky = self.properties.get("leaky", "no") != "no"
        if not self.is_queue or len(self.inputs) != 1 or (self.properties and not is_leaky):
            return 0
        if self.type not in ("", "GstQueue") or not self.is_full.any():
            return 0
        ts, counts = self.output.ts, [0]
        if self.waits is not None and self.waits[-1] > 0:
            counts.append(np.sum(self.entries <= ts[-1] - self.waits[-1]) - len(ts))
        if self.levels:
            missing = np.sum(self.entries <= ts[-1]) - len(ts) - self.levels.buffers[-1]
            counts.append(missing if missing > 2 else 0)  # the level is read a moment later
        return int(max(counts))

    @cached_property
    def _level_rows(self) -> NDArray[np.intp]:
        """The row of `levels` for each push, which either tracer may have written first."""
        assert self.levels
        return nearest(self.levels.ts, self.output.ts)

    def downstream(self) -> list[Element]:
        return _reached(self, lambda each: each.followers)

    def upstream(self) -> list[Element]:
        return _reached(self, lambda each: [pad.owner for pad in each.inputs])


def nearest(times: Times, moments: Times) -> NDArray[np.intp]:
    before = latest(times, moments)
    after = np.minimum(before + 1, len(times) - 1)
    return np.where(times[after] - moments < moments - times[before], after, before)


def _reached(start: Element, neighbours: Callable[[Element], list[Element]]) -> list[Element]:
    """The nearest first."""
    found, seen = [start], {start}
    for element in found:
        fresh = [each for each in dict.fromkeys(neighbours(element)) if each not in seen]
        seen.update(fresh)
        found += fresh
    return found[1:]
