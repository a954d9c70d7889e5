"""Has the call tree count cycles, so that runs at different clock rates compare."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from traceglass.analysis.scope import NO_END, NO_START, Scope
from traceglass.model.selection import Selection
from traceglass.model.tables import METADATA, TRACK_ID_STEP
from traceglass.store.manifest import Source
from traceglass.store.timeline import Timeline


def _ticks_per_cycle(timeline: Timeline, source: Source) -> Fraction | None:
    metadata = dict(timeline.files.small_table(source.segments[-1], METADATA))
    with suppress(LookupError, TypeError, ValueError):
        if 1e-6 <= (length := float(metadata["cycle_ns"])) <= 1e12:
            return (Fraction(length) / source.clock.tick).limit_denominator(1000) or None
    return None


def why_no_cycles(timeline: Timeline) -> str | None:
    for source in timeline.sources:
        if "instructions" not in source.tables or not _ticks_per_cycle(timeline, source):
            return f"{source.name} does not count cycles"
    for each in timeline.diagnostics:
        if each.code == "clock_changes":
            return f"the clock of {timeline.sources[each.source_id].name} changes its rate"
    return None


def in_cycles(timeline: Timeline, scope: Scope) -> Iterator[tuple[Timeline, Scope]]:
    """Each source alone, on a clock whose nanoseconds are its cycles."""
    for source_id, source in enumerate(timeline.sources):
        clock, ticks = source.clock, _ticks_per_cycle(timeline, source) or Fraction(1)
        counting = replace(source, clock=replace(clock, tick=1 / ticks, offset=0))
        start, end = scope.start, scope.end
        if (start, end) != (NO_START, NO_END) and timeline.exact_window:
            start, end = (clock.first_tick_from(time) // ticks for time in timeline.exact_window)
        own = (t.id for t in timeline.tracks if t.source_id == source_id and scope.has(t))
        yield (
            Timeline([counting], Selection(), timeline.files, threads=timeline.threads),
            Scope(start, end, frozenset(track % TRACK_ID_STEP for track in own), scope.fit),
        )
