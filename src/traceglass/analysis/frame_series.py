"""Decides what the frames of a trace are."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from traceglass.analysis.columns import Numbers
from traceglass.analysis.heaviest import heavy_sites
from traceglass.analysis.recent import Recent
from traceglass.analysis.scanning import names_of
from traceglass.analysis.scope import Scope, among, track_condition, tracks_with, working_tracks
from traceglass.model.errors import UsageError
from traceglass.model.tracks import Track
from traceglass.store.arrays import to_numpy
from traceglass.store.timeline import Timeline

_MAX_FRAMES = 20_000_000
_FEWEST_TO_GUESS = 5
_DEEPEST_GUESS = 4
_MOST_TRACKS = 1000
_MOST_CANDIDATES = 50_000
_FRAME_NAME = re.compile(r"(?:.*(?:::|\.))?(?:do|run|draw|render|game|main)?[ _]?frame", re.I)
_MAIN_NAME = re.compile(r"main(?:[ _]?thread)?|Cr\w+Main", re.I)
_HOW_TO_MARK = "Name a span as the frame (--span), or call TG_FRAME or tg.frame once a frame"


class NoFramesError(Exception):
    """Its text says why."""


@dataclass(frozen=True)
class Series:
    """The frames, in order."""

    description: str
    name: str | None
    track: Track
    """The one that has the most of them."""
    id: Numbers
    track_id: Numbers
    ts: Numbers
    dur: Numbers
    are_spans: bool = True
    is_guess: bool = False

    def selected_by(self, scope: Scope) -> NDArray[np.bool_]:
        starts_inside, end = self.ts >= scope.start, self.ts + self.dur
        if scope.fit == "inside":
            return starts_inside & (self.ts < scope.end) & (end <= scope.end)
        return (self.ts < scope.end) & (starts_inside | (end > scope.start))

    def kept(self, chosen: NDArray[np.bool_]) -> "Series":
        arrays = {name: getattr(self, name)[chosen] for name in ("id", "track_id", "ts", "dur")}
        return replace(self, **arrays)


class _Candidate(NamedTuple):
    track: Track
    name: str
    depth: int
    calls: int
    time: int


def _load(
    timeline: Timeline, sql: str, description: str, name: str | None, *, are_spans: bool = True
) -> Series | None:
    with timeline.database.cursor() as cursor:
        rows = cursor.sql(f"{sql} ORDER BY ts, id LIMIT {_MAX_FRAMES + 1}").to_arrow_table()
    if len(rows) > _MAX_FRAMES:
        raise NoFramesError(f"There would be more than {_MAX_FRAMES:,}. Select a time range")
    if not len(rows):
        return None
    ids, tracks, ts, dur = map(to_numpy, rows.columns)
    distinct, counts = np.unique(tracks, return_counts=True)
    usual = int(distinct[counts.argmax()])
    track = next(each for each in timeline.tracks if each.id == usual)
    return Series(description, name, track, ids, tracks, ts, dur, are_spans)


def _spans(scope: Scope, tracks: Sequence[Track], condition: str) -> str:
    return f"""
        SELECT id, track_id, ts, dur FROM stored.spans WHERE NOT unfinished AND {condition}
            AND {track_condition(tracks)} AND {scope.time_condition()}"""


def _starts_after_the_others(ts: Numbers, dur: Numbers) -> NDArray[np.bool_]:
    return np.concatenate([[True], ts[1:] >= np.maximum.accumulate(ts + dur)[:-1]])


def _without_recursion(series: Series) -> Series:
    by_track = np.argsort(series.track_id, kind="stable")
    is_outermost = np.empty(len(by_track), bool)
    for own in np.split(by_track, np.flatnonzero(np.diff(series.track_id[by_track])) + 1):
        is_outermost[own] = _starts_after_the_others(series.ts[own], series.dur[own])
    return series.kept(is_outermost)


def _named(timeline: Timeline, scope: Scope, tracks: Sequence[Track], name: str) -> Series | None:
    """Calls that take turns on several threads, as on a pool, are one series."""
    sql = _spans(scope, tracks, among("site", names_of(timeline).sites_of(name)))
    series = _load(timeline, sql, f"spans named {name}", name)
    if series is None or series.track.kind == "async":
        return series
    series = _without_recursion(series)
    take_turns = _starts_after_the_others(series.ts, series.dur).mean() >= 0.8
    return series if take_turns else series.kept(series.track_id == series.track.id)


def _between_marks(timeline: Timeline, scope: Scope) -> Series | None:
    marks = f"""
        SELECT e.id, e.track_id, e.ts, n.name, e.site, t.source_id, coalesce(t.pid, -1) AS pid
        FROM stored.events e JOIN stored.names n USING (site)
            JOIN stored.tracks t ON t.id = e.track_id
        WHERE n.category = 'frame' AND {track_condition(tracks_with(timeline, scope, "events"))}"""
    for name, source_id, pid in timeline.database.rows(f"""
        SELECT name, source_id, pid FROM ({marks}) GROUP BY ALL ORDER BY count(*) DESC, 1, 2, 3
        LIMIT 1"""):
        sites = ", ".join(map(str, names_of(timeline).sites_of(name)))
        sql = f"""
            FROM (
                SELECT id, track_id, ts, lead(ts) OVER (ORDER BY ts, id) - ts AS dur FROM ({marks})
                WHERE site IN ({sites}) AND source_id = {source_id} AND pid = {pid})
            WHERE dur IS NOT NULL AND {scope.time_condition()}"""
        return _load(timeline, sql, f"the times between marks named {name}", name, are_spans=False)
    return None


def _likeliest(timeline: Timeline, scope: Scope, tracks: Sequence[Track]) -> Sequence[Track]:
    """Of very many tracks, the main ones and the busiest."""
    if len(tracks) <= _MOST_TRACKS:
        return tracks
    rows = timeline.database.rows(f"""
        SELECT track_id FROM stored.spans
        WHERE NOT unfinished AND {track_condition(tracks)} AND {scope.time_condition()}
        GROUP BY track_id ORDER BY sum(dur) DESC, track_id LIMIT {_MOST_TRACKS}""")
    busiest = {track for (track,) in rows}
    return [track for track in tracks if track.id in busiest or _is_main(track)]


def _candidates(timeline: Timeline, scope: Scope, tracks: Sequence[Track]) -> list[_Candidate]:
    by_id = {track.id: track for track in tracks}
    shallow = f"""
        FROM stored.spans WHERE depth <= {_DEEPEST_GUESS} AND NOT unfinished
            AND {track_condition(tracks)} AND {scope.time_condition()}"""
    is_heavy = heavy_sites(timeline, f"SELECT site, dur {shallow}", _MOST_CANDIDATES)
    rows = timeline.database.rows(f"""
        SELECT track_id, name, depth, sum(calls), sum(time)
        FROM (
            SELECT track_id, site, depth, count(*) AS calls, sum(dur) AS time
            {shallow} AND {is_heavy} GROUP BY ALL
        ) JOIN (FROM stored.names WHERE {is_heavy}) USING (site)
        GROUP BY ALL ORDER BY 5 DESC, 1, 2, 3 LIMIT {_MOST_CANDIDATES}""")
    return [_Candidate(by_id[track], *rest) for track, *rest in rows]


def _is_main(track: Track) -> bool:
    return bool(_MAIN_NAME.fullmatch(track.name or "")) or (
        track.tid is not None and track.tid == track.pid
    )


def _without_workers(timeline: Timeline, candidates: Sequence[_Candidate]) -> Sequence[_Candidate]:
    """Leaves out the tracks that do parts of other threads' calls, and those parts on any track."""
    if not any(source.row_count("parents") for source in timeline.sources):
        return candidates
    parts = timeline.database.rows("""
        SELECT DISTINCT track_id, name
        FROM stored.spans SEMI JOIN stored.parents USING (id) JOIN stored.names USING (site)""")
    workers, names = {track for track, _ in parts}, {name for _, name in parts}
    return [
        each
        for each in candidates
        if each.name not in names and (each.track.id not in workers or _is_main(each.track))
    ]


def _guess(candidates: Sequence[_Candidate], eligible: Sequence[_Candidate]) -> _Candidate | None:
    """The outermost span that repeats and holds most of its thread's time."""
    by_depth: Counter[tuple[int, int]] = Counter()
    for each in candidates:
        by_depth[each.track.id, each.depth] += each.time

    def fills_its_thread(each: _Candidate) -> bool:
        return 2 * each.time > max(by_depth[each.track.id, d] for d in range(each.depth + 1))

    repeating = [c for c in eligible if c.calls >= _FEWEST_TO_GUESS and fills_its_thread(c)]
    return min(repeating, key=lambda c: (not _is_main(c.track), c.depth, -c.time), default=None)


def _has_a_beat(series: Series, length: int) -> bool:
    """Whether starts at the usual distance would fill a fair part of the time; bursts do not."""
    if len(series.ts) < _FEWEST_TO_GUESS:
        return False
    low, usual, high = np.percentile(np.diff(series.ts), [25, 50, 75])
    return bool(high <= 2 * low and 5 * usual * len(series.ts) >= length)


def _choose(timeline: Timeline, scope: Scope) -> Series | None:
    tracks = [track for track in working_tracks(timeline, scope) if track.kind != "async"]
    candidates = _candidates(timeline, scope, _likeliest(timeline, scope, tracks))
    if called_frame := [each for each in candidates if _FRAME_NAME.fullmatch(each.name)]:
        best = max(called_frame, key=lambda each: (_is_main(each.track), each.time))
        return _named(timeline, scope, [best.track], best.name)
    # In easy_profiler's terms, a frame is any outermost block of the thread that is named Main.
    outermost = [each for each in candidates if each.track.name == "Main" and each.depth == 0]
    outermost = [each for each in outermost if each.track == outermost[0].track]
    calls = sum(each.calls for each in outermost)
    if calls > 1 and 5 * (usual := max(outermost, key=lambda c: c.calls)).calls >= 4 * calls:
        return _named(timeline, scope, [usual.track], usual.name)
    guess = _guess(candidates, _without_workers(timeline, candidates))
    series = guess and _named(timeline, scope, [guess.track], guess.name)
    if series and _has_a_beat(series, scope.length(timeline)):
        return replace(series, is_guess=True)
    if calls > 1:
        sql = _spans(scope, [outermost[0].track], "depth = 0")
        series = _load(timeline, sql, "the outermost spans", None)
        return series and replace(series, is_guess=True)
    if candidates:
        raise NoFramesError(
            "Nothing marks them, no span is named like a frame, and none repeats steadily enough "
            f"to stand for one. {_HOW_TO_MARK}"
        )
    return None


def _find(timeline: Timeline, scope: Scope, span: str | None) -> Series:
    if span is None:
        if series := _between_marks(timeline, scope) or _choose(timeline, scope):
            return series
        raise NoFramesError(
            "The selected part of the trace has neither two frame marks nor a finished span"
        )
    names = names_of(timeline)
    if not names.sites_of(span):
        raise UsageError(f"no span is named {span!r}. {names.suggestion(span)}")
    if series := _named(timeline, scope, tracks_with(timeline, scope, "spans"), span):
        return series
    raise NoFramesError(f"No finished span named {span} lies in the selected part of the trace")


_found: Recent[Series | str] = Recent(3)


def find_series(timeline: Timeline, scope: Scope, span: str | None) -> Series:
    def series_or_reason() -> Series | str:
        try:
            return _find(timeline, scope, span)
        except NoFramesError as reason:
            return str(reason)

    found = _found.get(timeline, (scope, span), series_or_reason)
    if isinstance(found, str):
        raise NoFramesError(found)
    return found
