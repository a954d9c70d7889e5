"""Sources side by side, as they stand at one moment, cut to the user's selection."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from traceglass.model.diagnostics import SEVERITIES_WORST_FIRST, Diagnostic
from traceglass.model.errors import UsageError
from traceglass.model.selection import Selection
from traceglass.model.tables import DIAGNOSTICS, MAX_SOURCES, TILE_ROOTS, TRACK_ID_STEP, TRACKS
from traceglass.model.times import format_duration, parse_duration, parse_landmark, resolve_time
from traceglass.model.tracks import Track, in_display_order, select_tracks, with_ancestors
from traceglass.store.files import OpenFiles, reading
from traceglass.store.manifest import Source

if TYPE_CHECKING:
    from traceglass.store.database import Database
    from traceglass.store.tiles import Tiles

_ROOT_TRACK, _ROOT_ROWS = map(TILE_ROOTS.column_names.index, ("track_id", "count"))


def _moved(source: Source, nanoseconds: int) -> Source:
    offset = (source.clock.offset or 0) + nanoseconds
    return replace(source, clock=replace(source.clock, offset=offset))


def _share_origins(sources: Sequence[Source]) -> tuple[list[Source], list[Diagnostic]]:
    """A source with no wall-clock time goes with the first that has one and counts its clock."""
    shared, notes = list(sources), []
    for source_id, source in enumerate(sources):
        clock = source.clock
        if clock.origin is None and clock.domain in ("monotonic", "boottime"):
            peers = (s for s in sources if s.clock.domain == clock.domain)
            if peer := next((s for s in peers if s.clock.origin is not None), None):
                shared[source_id] = replace(source, clock=replace(clock, origin=peer.clock.origin))
                if clock.offset is None:
                    message = (
                        f"It counts the {clock.domain} clock, as {peer.name} does, "
                        "so both were taken to come from one boot of one machine"
                    )
                    notes.append(Diagnostic("aligned_by_clock", "info", 1, message, source_id))
    return shared, notes


def _line_up(sources: Sequence[Source]) -> tuple[list[Source], list[Diagnostic]]:
    """Puts sources on one clock, if each knows its wall-clock time. Those with an offset stay."""
    lined_up, notes = _share_origins(sources)
    origins = [source.clock.origin for source in lined_up if source.clock.origin is not None]
    if len(origins) < max(len(sources), 2):
        message = "Its wall-clock time is unknown, so no source was lined up; --offset moves one"
        return lined_up, [
            Diagnostic("not_aligned", "info", 1, message, source_id)
            for source_id, source in enumerate(sources)
            if origins and source.clock.origin is None and source.clock.offset is None
        ]
    anchor = next((i for i, source in enumerate(sources) if source.clock.offset is not None), 0)
    for source_id, source in enumerate(sources):
        if source.clock.offset is None:
            shift = origins[source_id] - origins[anchor]
            lined_up[source_id] = _moved(source, shift)
            if shift:
                message = (
                    f"Times were moved by {format_duration(shift)} "
                    f"to line up with {sources[anchor].name}"
                )
                notes.append(Diagnostic("aligned_by_wall_clock", "info", 1, message, source_id))
    return lined_up, notes


def _apply_offsets(sources: list[Source], offsets: Mapping[int | str, int | str]) -> list[int]:
    applied = [0] * len(sources)
    for key, offset in offsets.items():
        typed = f"/{key}".rstrip("/")
        matching = [
            i
            for i, each in enumerate(sources)
            if typed == f"/{i}" or typed.endswith(f"/{each.name}")
        ]
        if len(matching) != 1:
            known = ", ".join(f"{i} ({source.name})" for i, source in enumerate(sources[:8]))
            raise UsageError(f"the offset for {key!r} must name one source. They are {known}")
        applied[matching[0]] += parse_duration(offset)
        sources[matching[0]] = _moved(sources[matching[0]], parse_duration(offset))
    return applied


class Timeline:
    def __init__(
        self,
        sources: Sequence[Source],
        selection: Selection,
        files: OpenFiles,
        *,
        threads: int,
        generation: int = 1,
        is_growing: bool = False,
    ) -> None:
        if len(sources) > MAX_SOURCES:
            raise UsageError(f"these are {len(sources)} traces; one timeline holds {MAX_SOURCES}")
        self.files = files
        self.threads = threads
        self.generation = generation
        self.is_growing = is_growing
        self._rows_in: dict[str, Counter[int]] = {}
        self.sources, self.notes = _line_up(sources)
        self.offsets = _apply_offsets(self.sources, selection.offsets)
        """How far the user has moved each source."""

        ranges = [each for source in self.sources if (each := source.time_range())]
        self.start = min((start for start, _ in ranges), default=0)
        self.end = max((end for _, end in ranges), default=0)
        self.window: tuple[int, int] | None = None
        """The selected times, from the first up to but not including the second."""
        self.exact_window: tuple[int | Fraction, int | Fraction] | None = None
        """The same before rounding: a cycle may begin within a nanosecond."""
        self.selected_tracks: set[int] | None = None
        if selection.tracks:
            try:
                self.selected_tracks = select_tracks(self.all_tracks, selection.tracks)
            except UsageError:
                if not is_growing:
                    raise
                self.selected_tracks = set()  # they may be yet to come
        if exact := self._resolve_window(selection):
            self.exact_window, self.window = exact, (math.floor(exact[0]), math.ceil(exact[1]))

    @property
    def is_cut(self) -> bool:
        return self.window is not None or self.selected_tracks is not None

    @cached_property
    def tracks(self) -> list[Track]:
        """The selected tracks and those above them, in display order."""
        if self.selected_tracks is None:
            return self.all_tracks
        return with_ancestors(self.all_tracks, self.selected_tracks)

    def rows_in(self, table: str) -> Counter[int]:
        """By selected track, for a table that is drawn. A row counts once for each layer."""
        if table not in self._rows_in:
            found: Counter[int] = Counter()
            for source_id, source in enumerate(self.sources):
                for segment in (each for each in source.segments if each.rows.get(table)):
                    for root in self.files.small_table(segment, TILE_ROOTS):
                        track = source_id * TRACK_ID_STEP + root[_ROOT_TRACK]
                        if root[0] == table and self._is_selected(track):
                            found[track] += root[_ROOT_ROWS]
            self._rows_in[table] = found
        return self._rows_in[table]

    def _is_selected(self, track: int) -> bool:
        return self.selected_tracks is None or track in self.selected_tracks

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        found = [
            Diagnostic(code, severity, count, message, source_id)
            for source_id, source in enumerate(self.sources)
            for code, severity, count, message in self.files.small_table(
                source.segments[-1], DIAGNOSTICS
            )
        ]
        with reading(self.sources[0].segments[-1].folder):
            return sorted(
                found + self.notes, key=lambda each: SEVERITIES_WORST_FIRST.index(each.severity)
            )

    @cached_property
    def database(self) -> Database:
        from traceglass.store.database import Database

        return Database(self)

    @cached_property
    def confined_database(self) -> Database:
        """For SQL that comes from a browser."""
        from traceglass.store.database import Database

        return Database(self, confined=True)

    @cached_property
    def tiles(self) -> Tiles:
        from traceglass.store.tiles import Tiles

        return Tiles(self)

    @cached_property
    def all_tracks(self) -> list[Track]:
        """Selected or not, in display order."""
        tracks: list[Track] = []
        for source_id, source in enumerate(self.sources):
            base = source_id * TRACK_ID_STEP
            rows = self.files.small_table(source.segments[-1], TRACKS)
            if base:
                rows = [
                    (base + track_id, None if parent is None else base + parent, *rest)
                    for track_id, parent, *rest in rows
                ]
            tracks += (Track._make((*row, source_id)) for row in rows)
        return in_display_order(tracks)

    def _resolve_time(self, given: int | str) -> int | Fraction:
        if landmark := parse_landmark(given):
            from traceglass.store.landmarks import locate

            whole = copy.copy(self)  # "enter:f#2" is the same call whatever the window
            whole.window = whole.exact_window = None
            return locate(whole, landmark)
        return resolve_time(given, self.start, self.end)

    def _resolve_window(self, selection: Selection) -> tuple[int | Fraction, int | Fraction] | None:
        if selection.start is None and selection.end is None:
            return None
        start, end = (
            default if given is None else self._resolve_time(given)
            for given, default in ((selection.start, self.start), (selection.end, self.end + 1))
        )
        if (start >= end or start >= self.end + 1 or end <= self.start) and not self.is_growing:
            raise UsageError(
                f"the range from @{int(start)} to @{int(end)} holds none of the trace, which lasts "
                f"{format_duration(self.end - self.start)}, from @{self.start} to @{self.end}"
            )
        return start, end
