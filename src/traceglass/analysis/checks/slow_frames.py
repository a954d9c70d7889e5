"""Frames that a user would notice, gathered by what grew in them."""

from traceglass.analysis.checks.calls import is_waiting
from traceglass.analysis.frame_series import NoFramesError, find_series
from traceglass.analysis.frames import (
    SIXTY_HERTZ,
    FrameComparison,
    Frames,
    SlowFrame,
    measure,
    slowest_over,
)
from traceglass.analysis.scope import Scope, working_tracks
from traceglass.analysis.tree import CallTree
from traceglass.model.findings import Finding
from traceglass.model.times import format_duration
from traceglass.store.timeline import Timeline

_FEWEST_FRAMES = 8
_EXPLAINED_FRAMES = 8
_MOST_FINDINGS = 3
_JUDGED_ROWS = 500


def _work_meanwhile(timeline: Timeline, scope: Scope, frame: SlowFrame) -> tuple[str, int] | None:
    """The name and self time of what most kept another thread busy, if for half of the frame."""
    others = {track.id for track in working_tracks(timeline, scope)} - {frame.track_id}
    during = Scope(frame.ts, frame.ts + frame.dur, frozenset(others), "clipped")
    tree = CallTree(timeline, during, of_samples=False, per_thread=True)
    rows = tree.view("flat", limit=_JUDGED_ROWS).rows.to_pylist()
    working = [(row["self"], row["name"]) for row in rows if row["self"] and not is_waiting(row)]
    time, name = max(working, default=(0, ""))
    return (name, time) if 2 * time > frame.dur else None


def _finding(
    timeline: Timeline, scope: Scope, frames: Frames, alike: list[SlowFrame], slow: int, limit: int
) -> Finding:
    worst, time, median = alike[0], format_duration, frames.median or 0
    message = f"Frame {worst.number} took {time(worst.dur)}, where the median is {time(median)}."
    subject, advice = frames.name or "frame", "`traceglass frames` has more."
    waited = False
    if worst.differences:
        cause = worst.differences[0]
        subject = cause.name
        usually = time(cause.typical_self) if cause.typical_self else "none"
        message += f" `{cause.name}` took {time(cause.self)} of it, and usually takes {usually}."
        advice = f"Spread the work of `{cause.name}` over frames, or move it to another thread."
        if cause.count == 0:
            advice = "The time went to code that has no span. Add spans there to see what it is."
        elif 0 < 2 * cause.typical_count <= cause.count:
            message += f" It ran {cause.count:,} times instead of {cause.typical_count:,}."
        if waited := is_waiting({"name": cause.name}):
            advice = f"Find what `{cause.name}` waited for."
    if worst.off_cpu and 2 * worst.off_cpu > worst.dur:
        message += f" The thread was off the CPU for {time(worst.off_cpu)}."
        advice = "Find what the thread waited for, or what took its CPU."
        waited = True
    if waited and (work := _work_meanwhile(timeline, scope, worst)):
        message += f" Meanwhile `{work[0]}` ran for {time(work[1])} on another thread."
        advice += f" Start with `{work[0]}`."
    if slow > 1:
        message += f" In all, {slow:,} of {frames.count:,} frames took over {time(limit)}."
    return Finding(
        kind="slow_frame",
        subject=subject,
        severity="warning",
        message=message,
        advice=advice,
        evidence={
            "frames_are": frames.source,
            "thread": frames.thread,
            "median_ns": round(median),
            "limit_ns": limit,
            "count": slow,
            "frames": [{"frame": each.number, "ts": each.ts, "dur_ns": each.dur} for each in alike],
            "track_id": worst.track_id,
        },
        ts=worst.ts,
        dur=worst.dur,
    )


def slow_frames(timeline: Timeline, scope: Scope) -> list[Finding]:
    try:
        series = find_series(timeline, scope, None)
    except NoFramesError:
        return []
    frames = measure(series)
    has_deadlines = frames.missed_deadlines is not None
    if frames.count < _FEWEST_FRAMES or (series.is_guess and not has_deadlines):
        return []
    # The rate that the program aims at is unknown, so a frame must be slow by its own standard too.
    limit = max(round(2 * (frames.median or 0)), SIXTY_HERTZ)
    if has_deadlines and frames.period:
        limit = frames.period
    slow = slowest_over(series, limit, _EXPLAINED_FRAMES)
    if not slow:
        return []
    comparison = FrameComparison(timeline, series)
    by_cause: dict[str | None, list[SlowFrame]] = {}
    for frame in map(comparison.explain, slow):
        cause = frame.differences[0].name if frame.differences else None
        by_cause.setdefault(cause, []).append(frame)
    count = int((series.dur > limit).sum())
    worst_causes = list(by_cause.values())[:_MOST_FINDINGS]
    return [_finding(timeline, scope, frames, alike, count, limit) for alike in worst_causes]
