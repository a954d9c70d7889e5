"""What a program has been doing lately: the figures of `traceglass top`."""

from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import pyarrow as pa

from traceglass.formats._registry import formats_of
from traceglass.model.diagnostics import Diagnostic
from traceglass.model.selection import Selection
from traceglass.store.manifest import Segment, Source
from traceglass.store.timeline import Timeline

_FRAME_MARKS = """(
    SELECT e.ts, e.track_id, n.name FROM stored.events e JOIN stored.names n USING (site)
    WHERE n.category = 'frame')"""


@dataclass(frozen=True)
class NameActivity:
    name: str
    self: int  # within the window, open spans included
    share: float  # of the window, so 1 is one thread all the time
    calls: int  # those that ended in the window; `mean` and `max` are their whole durations
    calls_per_second: float
    mean: int | None
    max: int | None


@dataclass(frozen=True)
class Frames:
    source: str
    count: int | None  # None, like `last`, if the program only reports the times
    per_second: float
    mean: int
    max: int
    last: int | None


@dataclass(frozen=True)
class OpenSpan:
    name: str
    open_for: int


@dataclass(frozen=True)
class ThreadActivity:
    name: str
    pid: int | None
    tid: int | None
    open: list[OpenSpan]  # outermost first


@dataclass(frozen=True)
class Activity:
    """Times are nanoseconds."""

    start: int
    end: int
    names: list[NameActivity]
    frames: Frames | None
    why_no_frames: str | None
    threads: list[ThreadActivity]
    diagnostics: list[Diagnostic]
    rows: list[dict[str, Any]] = field(default_factory=list)
    """What the format has to say of this time, such as the figures of a pipeline's elements."""


def _names(timeline: Timeline, start: int, end: int, top: int) -> list[NameActivity]:
    # Only the few spans that cross the window's edge need their children looked up.
    rows = timeline.database.rows(f"""
        WITH
            recent AS NOT MATERIALIZED (
                SELECT *, unfinished OR ts < {start} AS is_cut,
                    IF(unfinished, {end}, ts + dur) - greatest(ts, {start}) AS inside
                FROM stored.spans
                WHERE (unfinished OR ts + dur >= {start}) AND track_id NOT IN (
                    SELECT id FROM stored.tracks WHERE derived OR kind = 'async')),
            by_site AS (
                SELECT site, sum(IF(is_cut, inside, greatest(dur - child_dur, 0))) AS own,
                    count(*) FILTER (NOT unfinished) AS calls,
                    sum(dur) FILTER (NOT unfinished) AS total,
                    max(dur) FILTER (NOT unfinished) AS longest
                FROM recent GROUP BY site
                UNION ALL
                SELECT parent.site, -sum(child.inside), 0, NULL, NULL
                FROM recent child JOIN (SELECT id, site FROM recent WHERE is_cut) parent
                    ON parent.id = child.id - child.parent_distance AND child.parent_distance != 0
                GROUP BY parent.site)
        SELECT name, greatest(sum(own), 0) AS own, sum(calls), sum(total), max(longest)
        FROM by_site JOIN stored.names USING (site)
        GROUP BY name ORDER BY 2 DESC, name LIMIT {top:d}""")
    length = max(end - start, 1)
    return [
        NameActivity(
            name, own, own / length, calls, calls * 1e9 / length, total and total // calls, longest
        )
        for name, own, calls, total, longest in rows
    ]


def _busiest_series(timeline: Timeline, frames: str, start: int) -> Frames | None:
    """`frames` selects a source, a series, and each frame's end and duration."""
    rows = timeline.database.rows(f"""
        SELECT source, count(*), sum(dur), max(dur), arg_max(dur, ended),
            max(ended) - min(ended - dur)
        FROM ({frames}) WHERE ended >= {start} AND dur IS NOT NULL
        GROUP BY source, series ORDER BY count(*) DESC, source, series LIMIT 1""")
    for source, count, total, longest, last, stretch in rows:
        return Frames(source, count, count * 1e9 / max(stretch, 1), total // count, longest, last)
    return None


def _frames(timeline: Timeline, start: int) -> tuple[Frames | None, str | None]:
    if timeline.database.rows("SELECT 1 FROM stored.names WHERE category = 'frame' LIMIT 1"):
        between_marks = f"""
            SELECT 'marks named ' || m.name AS source, t.pid AS series, ts AS ended,
                ts - lag(ts) OVER (PARTITION BY m.name, t.pid ORDER BY ts) AS dur
            FROM {_FRAME_MARKS} m JOIN stored.tracks t ON t.id = m.track_id"""
        frames = _busiest_series(timeline, between_marks, start)
        return frames, None if frames else "frames are marked, but none has ended in this time"
    mains = [str(t.id) for t in timeline.tracks if t.kind == "thread" and t.name == "Main"]
    if not mains:
        return None, "nothing marks them. Call TG_FRAME or tg.frame once a frame"
    outermost = f"""
        SELECT 'outermost spans of the thread Main' AS source, track_id AS series,
            ts + dur AS ended, dur
        FROM stored.spans WHERE depth = 0 AND NOT unfinished AND track_id IN ({", ".join(mains)})"""
    frames = _busiest_series(timeline, outermost, start)
    return frames, None if frames else "no outermost span of the thread Main has ended in this time"


def _threads(timeline: Timeline, start: int, end: int) -> list[ThreadActivity]:
    """The one longest in its innermost span comes first, and those with nothing open last."""
    rows = timeline.database.rows("""
        SELECT track_id, name, ts FROM stored.spans JOIN stored.names USING (site)
        WHERE unfinished ORDER BY track_id, depth, ts""")
    stacks = {
        track: [OpenSpan(name, end - ts) for _, name, ts in spans]
        for track, spans in groupby(rows, key=lambda row: row[0])
    }
    recent = f"SELECT DISTINCT track_id FROM stored.spans WHERE ts + dur >= {start}"
    active = {track for (track,) in timeline.database.rows(recent)}
    threads = [
        ThreadActivity(track.name or track.label, track.pid, track.tid, stacks.get(track.id, []))
        for track in timeline.tracks
        if not track.derived
        and (track.id in stacks or (track.id in active and track.kind != "async"))
    ]
    return sorted(threads, key=lambda each: -each.open[-1].open_for if each.open else 1)


def _rows(timeline: Timeline, start: int, end: int, top: int) -> list[dict[str, Any]]:
    def query(sql: str) -> pa.Table:
        with timeline.database.cursor() as cursor:
            return cursor.sql(sql).to_arrow_table()

    for source_id, source in enumerate(timeline.sources):
        for its_format in formats_of(source.format, source.tables):
            if its_format.activity:
                return list(its_format.activity(query, source_id, start, end)[:top].to_pylist())
    return []


def _without_past(source: Source, start: int) -> Source:
    """Each refresh adds a segment, and every query would open them all. Of the old ones this keeps
    the names, and the latest instants, among which the current frame began."""

    def is_old(segment: Segment) -> bool:
        return segment.end is None or source.clock.nanoseconds(segment.end) < start

    *earlier, tail = source.segments
    with_instants = [each for each in earlier if is_old(each) and each.rows.get("events")]
    segments = []
    for segment in earlier:
        if is_old(segment):
            kept = ("sites.", "events.") if [segment] == with_instants[-1:] else "sites."
            files = {name: size for name, size in segment.files.items() if name.startswith(kept)}
            segment = replace(segment, files=files)
        segments.append(segment)
    return replace(source, segments=(*segments, tail))


def measure(timeline: Timeline, start: int, end: int, top: int) -> Activity:
    """`end` is now: the timeline's end, or later if the program has recorded nothing since."""
    sources = [_without_past(source, start) for source in timeline.sources]
    timeline = Timeline(sources, Selection(), timeline.files, threads=timeline.threads)
    ((gaps,),) = timeline.database.rows(f"SELECT count(*) FROM losses WHERE ts + dur > {start}")
    message = "Records of this time were lost, so the figures are too low"
    return Activity(
        start,
        end,
        _names(timeline, start, end, top),
        *_frames(timeline, start),
        _threads(timeline, start, end),
        [Diagnostic("window_has_gaps", "warning", gaps, message, 0)] * bool(gaps)
        + [each for each in timeline.diagnostics if each.code != "unfinished_spans"],
        _rows(timeline, start, end, top),
    )
