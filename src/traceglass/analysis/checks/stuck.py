"""Where the threads were when the trace ended."""

from itertools import groupby
from typing import NamedTuple

from traceglass.analysis.scope import Scope, track_condition, working_tracks
from traceglass.formats._registry import formats_of
from traceglass.model.findings import Finding
from traceglass.model.tables import METADATA
from traceglass.model.times import format_duration
from traceglass.model.tracks import Track
from traceglass.store.timeline import Timeline

_SHOWN_CALLERS = 8
_LISTED_THREADS = 10
_MOST_FINDINGS = 3
_LONG_SILENCE = 1_000_000_000


class _Stack(NamedTuple):
    track: Track
    names: list[str]  # the innermost first
    since: int
    silent_for: int


def _open_stacks(timeline: Timeline, scope: Scope, end: int) -> list[_Stack]:
    if not timeline.database.rows("SELECT 1 FROM stored.spans WHERE unfinished LIMIT 1"):
        return []
    tracks = {t.id: t for t in working_tracks(timeline, scope) if t.kind != "async"}
    # An unfinished span inside a finished one lost its end; the thread went on.
    rows = timeline.database.rows(f"""
        SELECT track_id, name, ts FROM stored.spans JOIN stored.names USING (site)
        WHERE unfinished AND dur < 0 AND {track_condition(tracks.values())}
        QUALIFY row_number() OVER (PARTITION BY track_id ORDER BY id DESC) <= {_SHOWN_CALLERS}
        ORDER BY track_id, id DESC""")
    stacks = {track: list(spans) for track, spans in groupby(rows, key=lambda row: row[0])}
    if not stacks:
        return []
    last_records = timeline.database.rows(f"""
        SELECT track_id, max(IF(unfinished, ts, ts + dur)) FROM stored.spans
        WHERE {track_condition([tracks[track] for track in stacks])}
        GROUP BY track_id ORDER BY track_id""")
    return [
        _Stack(
            tracks[track], [name for _, name, _ in stacks[track]], stacks[track][0][2], end - last
        )
        for track, last in last_records
    ]


def _finding(alike: list[_Stack], end: int, is_stuck: bool) -> Finding:
    stack = alike[0]
    others = f" and {len(alike) - 1} more" if len(alike) > 1 else ""
    callers = "".join(f", called from `{name}`" for name in stack.names[1:2])
    message = f"The trace ends with {stack.track.label}{others} in `{stack.names[0]}`{callers}."
    if stack.silent_for:
        message += f" It recorded no span in the last {format_duration(stack.silent_for)}."
    return Finding(
        kind="stuck" if is_stuck else "open_at_end",
        subject=stack.names[0],
        severity="warning" if is_stuck else "info",
        message=message,
        advice=(
            "If the program hung or crashed, look there first."
            if is_stuck
            else "That is usual when recording stops while the program runs on."
        ),
        evidence={
            "threads": [
                {
                    "thread": each.track.label,
                    "open_for_ns": end - each.since,
                    "stack": " > ".join(reversed(each.names)),
                }
                for each in alike[:_LISTED_THREADS]
            ],
            "track_id": stack.track.id,
        },
        ts=stack.since,
        dur=end - stack.since,
    )


def _should_have_closed(timeline: Timeline, source_id: int) -> bool:
    source = timeline.sources[source_id]
    is_snapshot = "snapshot" in dict(timeline.files.small_table(source.segments[-1], METADATA))
    formats = formats_of(source.format, source.tables)
    return any(each.closes_spans for each in formats) and not is_snapshot


def stuck_threads(timeline: Timeline, scope: Scope, source_id: int) -> list[Finding]:
    start, end = timeline.sources[source_id].time_range() or (0, 0)
    if scope.end < end or timeline.is_growing:
        return []
    stacks = _open_stacks(timeline, scope, end)
    stacks.sort(key=lambda each: (each.track.tid != each.track.pid, -each.silent_for))
    # A thread that is left in a span when its program ends well is neither the main nor the last.
    has_died = _should_have_closed(timeline, source_id) and any(
        each.track.tid == each.track.pid or each.silent_for <= (end - start) // 100
        for each in stacks
    )
    long_silence = max(_LONG_SILENCE, (end - start) // 4)
    by_place: dict[str, list[_Stack]] = {}
    for stack in stacks:
        if has_died or stack.silent_for >= long_silence:
            by_place.setdefault(stack.names[0], []).append(stack)
    if by_place:
        return [_finding(alike, end, True) for alike in by_place.values()][:_MOST_FINDINGS]
    return [_finding(stacks, end, False)] if stacks else []
