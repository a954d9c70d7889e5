"""The part of a timeline that an analysis looks at."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, TypedDict

from traceglass.model.errors import UsageError
from traceglass.model.tables import TRACK_ID_STEP
from traceglass.model.tracks import Track, select_tracks

if TYPE_CHECKING:
    from traceglass.store.timeline import Timeline

Fit = Literal["touching", "inside", "clipped"]
"""What becomes of a span that crosses an edge: it counts whole, not at all, or in part."""

NO_START, NO_END = -(2**63), 2**63 - 1
_LONGEST_LIST = 500


class ScopeOptions(TypedDict, total=False):
    start: int | str | None
    end: int | str | None
    tracks: str | Sequence[str]
    strict: bool
    clip: bool


@dataclass(frozen=True)
class Scope:
    """It never reaches beyond what its timeline has selected."""

    start: int = NO_START
    end: int = NO_END
    tracks: frozenset[int] | None = None
    fit: Fit = "touching"

    def within(self, start: int, end: int) -> Scope:
        return replace(self, start=max(self.start, start), end=min(self.end, end))

    def on(self, tracks: Collection[int]) -> Scope:
        chosen = frozenset(tracks)
        return replace(self, tracks=chosen if self.tracks is None else chosen & self.tracks)

    def of_source(self, timeline: Timeline, source_id: int) -> Scope:
        if len(timeline.sources) == 1:
            return self
        return self.on([t.id for t in timeline.tracks if t.id // TRACK_ID_STEP == source_id])

    def has(self, track: Track) -> bool:
        return self.tracks is None or track.id in self.tracks

    def length(self, timeline: Timeline) -> int:
        return max(min(self.end, timeline.end) - max(self.start, timeline.start), 0)

    def time_condition(self, dur: str = "dur") -> str:
        """SQL that keeps the rows, with `ts` and `dur`, that the range selects."""
        if (self.start, self.end) == (NO_START, NO_END):
            return "true"
        start = max(self.start, NO_START + 1)
        if self.fit == "inside":
            return f"ts >= {start} AND ts < {self.end} AND ts + {dur} <= {self.end}"
        return f"ts < {self.end} AND (ts >= {start} OR ts + {dur} > {start})"


def make_scope(
    timeline: Timeline,
    *,
    start: int | str | None = None,
    end: int | str | None = None,
    tracks: str | Sequence[str] = (),
    strict: bool = False,
    clip: bool = False,
) -> Scope:
    if strict and clip:
        raise UsageError("strict leaves out the spans that clip would cut; give only one of them")
    scope = Scope(fit="inside" if strict else "clipped" if clip else "touching")
    first = NO_START if start is None else math.floor(timeline._resolve_time(start))
    last = NO_END if end is None else math.ceil(timeline._resolve_time(end))
    if first >= last:
        raise UsageError(f"the range from @{first} to @{last} is empty; its start must come first")
    scope = scope.within(first, last).within(*timeline.window or (NO_START, NO_END))
    if timeline.selected_tracks is not None:
        scope = scope.on(timeline.selected_tracks)
    patterns = (tracks,) if isinstance(tracks, str) else tuple(map(str, tracks))
    return scope.on(select_tracks(timeline.tracks, patterns)) if patterns else scope


def tracks_with(timeline: Timeline, scope: Scope, table: str) -> list[Track]:
    chosen: AbstractSet[int] = timeline.rows_in(table).keys()
    if scope.tracks is not None:
        chosen = chosen & scope.tracks
    return [track for track in timeline.tracks if track.id in chosen] if chosen else []


def working_tracks(timeline: Timeline, scope: Scope) -> list[Track]:
    """Those whose spans can be added up. A CPU's spans and derived ones cover the same time as
    others, and async ones are mostly waiting, so they count only where nothing else is selected."""
    tracks = tracks_with(timeline, scope, "spans")
    tracks = [track for track in tracks if not track.derived] or tracks
    tracks = [track for track in tracks if track.kind != "async"] or tracks
    return [track for track in tracks if track.kind != "cpu"] or tracks


def among(column: str, numbers: Collection[int]) -> str:
    """SQL for whether a column is one of the numbers."""
    listed = ",".join(map(str, numbers))
    if len(numbers) > _LONGEST_LIST:  # DuckDB plans each constant apart, at about 10 µs
        return f"{column} IN (SELECT unnest(string_split('{listed}', ','))::BIGINT)"
    return f"{column} IN ({listed})" if numbers else "false"


def track_condition(tracks: Collection[Track]) -> str:
    return among("track_id", [track.id for track in tracks])
