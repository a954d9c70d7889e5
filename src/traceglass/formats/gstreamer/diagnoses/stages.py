"""A stage is what one thread runs: a source or a queue, and all after it up to the next queues.

A cycle is the time from one push of that head to the next. The thread spends it in the elements,
blocked by a full queue, or waiting for input; what is left went to an element that has no timings.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from traceglass.formats.gstreamer.diagnoses.elements import (
    MS,
    SECOND,
    Element,
    Flags,
    Pad,
    Times,
    latest,
    median,
)


class Figures(NamedTuple):
    """Of some cycles. Shares are of their time."""

    rate: float  # buffers a second
    speed: float  # playing time for each unit of real time; NaN if unknown
    busy: float
    backlog: float
    blocked: float


class Stage:
    def __init__(self, head: Element) -> None:
        self.head = head
        self.members: list[Element] = []
        self.exits: list[tuple[Pad, Element]] = []  # where buffers pass to other stages
        for element in (walked := [head]):
            for follower in dict.fromkeys(element.followers):
                if follower.starts_thread:
                    self.exits += [(p, follower) for p in follower.inputs if p.owner is element]
                elif follower not in walked:
                    walked.append(follower)
                    self.members.append(follower)
        self.ts = head.output.ts
        self.cycles = np.diff(self.ts)
        self.counts: Flags = np.ones(len(self.cycles), bool)
        """The cycles that tell of the steady state."""
        self.counts[:1] = False  # it includes negotiation and preroll
        for start, end in head.breaks:
            self.leave_out(start, end)

    @property
    def is_source(self) -> bool:
        return not self.head.inputs and not self.head.is_queue

    @property
    def workers(self) -> list[Element]:
        timed = [self.head, *self.members] if self.head.is_traced else self.members
        return [each for each in timed if len(each.work.end)]

    @cached_property
    def suspects(self) -> list[Element]:
        """Those that may have used the time which no timing explains, the likeliest first."""
        if self.head.is_traced:  # only a wait for input can hide anything, such as for a device
            return [] if self.head.is_queue else [self.head]
        moments = np.sort(np.concatenate([each.pushes for each in (self.head, *self.members)]))

        def silence_after_entry(sink: Element) -> float:
            following = np.minimum(latest(moments, sink.entries) + 1, len(moments) - 1)
            return float(np.sum(moments[following] - sink.entries))

        untimed = [each for each in self.members if each.is_sink or not len(each.work.end)]
        untimed.sort(key=silence_after_entry, reverse=True)
        if self.is_source:
            return [self.head, *untimed]
        if not self.head.is_queue:
            return [*untimed, self.head]
        last = [self.head, *self.members][-1]
        return untimed or ([] if self.exits else [Element(f"the element after {last.name}")])

    def per_cycle(self, ts: Times, values: Times) -> Times:
        """Sums each value into the cycle that its time falls in."""
        cycle = np.searchsorted(self.ts, ts, "right")
        return np.bincount(cycle, values, len(self.ts) + 1)[1:-1].astype(float)

    @cached_property
    def work(self) -> dict[Element, Times]:
        return {each: self.per_cycle(*each.work) for each in self.workers}

    @cached_property
    def blocked(self) -> Flags:
        """The cycles in which a later stage held this one back."""
        if self.head.is_traced:
            explained = sum(self.work.values(), self.per_cycle(*self.head.idle))
            return explained < 0.7 * self.cycles
        blocked = np.zeros(len(self.cycles), bool)
        for pad, taker in self.exits:
            out = taker.output.ts
            if len(taker.inputs) > 1:  # a muxer holds each input until the last has come
                taken = out[np.minimum(latest(out, pad.ts) + 1, len(out) - 1)]
                is_held = taken - pad.ts > 0.3 * self.head.period
                blocked |= is_held[latest(pad.ts, self.ts[1:])]
            elif not taker.dropped:
                is_full = taker.has_backlog if pad.is_partial else taker.is_full
                blocked |= is_full[latest(out, self.ts[1:])]
        return blocked

    @cached_property
    def stated_media(self) -> Times | None:
        """The playing time that passed in each cycle, by the buffers' own timestamps."""
        for elements in ([self.head, *self.members], self.head.downstream()):
            found = [
                self.per_cycle(pad.ts, pad.media)
                for element in elements
                for pad in element.pads.values()
                if pad.media is not None
            ]
            if found:
                return max(found, key=np.sum)
        return None

    @cached_property
    def media(self) -> Times:
        """Without timestamps, a live source shows its rate at the start, before queues are full."""
        if self.stated_media is not None:
            return self.stated_media
        source = [self.head, *self.head.upstream()][-1].pushes
        gaps = np.diff(source[1:6])
        usual = median(gaps)
        is_paced = (
            usual > max(2 * MS, self.head.period / 10) and np.sum(abs(gaps / usual - 1) < 0.2) > 2
        )
        is_known = is_paced and len(self.ts) <= len(source) + 2
        return np.full(len(self.cycles), usual if is_known else np.nan)

    @cached_property
    def _columns(self) -> NDArray[Any]:
        work = sum(self.work.values(), np.zeros(len(self.cycles)))
        backlog = self.cycles * (self.head.has_backlog[1:] & (not self.is_source))
        ones = np.full(len(self.cycles), SECOND)
        return np.array([self.cycles, ones, self.media, work, backlog, self.cycles * self.blocked])

    def figures(self, chosen: Flags | slice) -> Figures:
        time, *sums = self._columns[:, chosen][:, self.counts[chosen]].sum(axis=1)
        return Figures(*(float(each / max(time, 1)) for each in sums))

    def windows(self) -> list[slice]:
        """Stretches that are long enough for a rate to mean something."""
        span = self.ts[-1] - self.ts[0]
        size = max(8, len(self.cycles) // 500, int(len(self.cycles) * 250 * MS / max(span, 1)))
        return [slice(first, first + size) for first in range(0, len(self.cycles), size)]

    def extent(self, chosen: Flags) -> tuple[float, float]:
        cycles = np.flatnonzero(chosen)
        return self.ts[cycles[0]], self.ts[cycles[-1] + 1]

    def leave_out(self, start: float, end: float) -> None:
        self.counts &= (self.ts[1:] <= start) | (self.ts[:-1] >= end)
