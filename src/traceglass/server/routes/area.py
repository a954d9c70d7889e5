"""What the selected area holds, by name and by track."""

from collections import Counter
from typing import Any

from traceglass.analysis.scope import Scope, track_condition, tracks_with, working_tracks
from traceglass.server.calls import Call, route
from traceglass.server.replies import exact
from traceglass.server.selection import scope_of
from traceglass.store.timeline import Timeline
from traceglass.store.views import identifier

_MOST_NAMES = 2000
_FIGURES = ("name", "count", "total", "self", "max", "self_share")


def _totals_of_tree(timeline: Timeline, scope: Scope) -> list[tuple[Any, ...]] | None:
    """The figures of the hierarchy and the PDF. None if there are too many paths for a tree."""
    from traceglass.analysis.tree import TooManyPathsError, call_tree

    try:
        rows = call_tree(timeline, scope, samples=False).view("flat", limit=_MOST_NAMES).rows
    except TooManyPathsError:
        return None
    figures = (rows[name].to_pylist() for name in _FIGURES)
    return sorted((row for row in zip(*figures, strict=True) if row[1]), key=lambda r: (-r[3], r))


def _sums_of_calls(timeline: Timeline, scope: Scope) -> list[tuple[Any, ...]]:
    """Needs no paths, and so cannot tell a call that lies inside another of its name."""
    return timeline.database.rows(f"""
        SELECT name, sum(n), sum(total), sum(own), max(longest),
            sum(own) / nullif(sum(sum(own)) OVER (), 0)
        FROM (
            SELECT site, count(*) AS n, sum(dur) AS total, max(dur) AS longest,
                sum(greatest(dur - child_dur, 0)) AS own
            FROM stored.spans
            WHERE NOT unfinished AND {scope.time_condition()}
                AND {track_condition(working_tracks(timeline, scope))}
            GROUP BY site
        ) JOIN stored.names USING (site)
        GROUP BY name ORDER BY sum(own) DESC, name LIMIT {_MOST_NAMES}""")


def _name_totals(call: Call) -> object:
    timeline, scope = call.timeline, scope_of(call)
    rows = _totals_of_tree(timeline, scope)
    if repeats_recursion := rows is None:
        rows = _sums_of_calls(timeline, scope)
    return {
        "repeats_recursion": repeats_recursion,
        "names": [
            {
                "name": name,
                "count": count,
                "total": str(total),
                "self": str(own),
                "max_dur": str(longest),
                "share": share or 0,
            }
            for name, count, total, own, longest, share in rows or ()
        ],
    }


def _other_rows(timeline: Timeline, scope: Scope) -> Counter[int]:
    drawn = {
        (entry.table, track_id)
        for track_id, layers in timeline.tiles.layers.items()
        for entry in layers.values()
        if entry.table.name != "spans" and (scope.tracks is None or track_id in scope.tracks)
    }
    counts: Counter[int] = Counter()
    for name, has_durations in {(table.name, table.has_durations) for table, _ in drawn}:
        for track_id, count in timeline.database.rows(f"""
                SELECT track_id, count(*)
                FROM (SELECT track_id, ts, {"dur" if has_durations else "0 AS dur"}
                    FROM stored.{identifier(name)})
                WHERE {scope.time_condition()} GROUP BY track_id"""):
            counts[track_id] += count
    return counts


def _off_cpu(timeline: Timeline, start: int, end: int) -> dict[int, int]:
    tables = (source.tables.get("context_switches") for source in timeline.sources)
    if not any(table and "dur" in table.column_names for table in tables):
        return {}
    rows = timeline.database.rows(f"""
        SELECT track_id, sum(least(ts + dur, {end}) - greatest(ts, {start}))
        FROM stored.context_switches WHERE dur >= 0 AND ts < {end} AND ts + dur > {start}
        GROUP BY track_id""")
    return {row[0]: row[1] for row in rows}


def _track_totals(call: Call) -> object:
    timeline, scope = call.timeline, scope_of(call)
    start, end = max(scope.start, timeline.start), min(scope.end, timeline.end)
    reached = f"IF(dur < 0, {end}, ts + dur)"
    # Spans on the top drawing row never overlap, so their lengths within the range add up.
    spans = timeline.database.rows(f"""
        SELECT track_id, count(*) FILTER ({scope.time_condition()}),
            sum(greatest(least({reached}, {end}) - greatest(ts, {start}), 0))
                FILTER (depth + extra_rows = 0)
        FROM stored.spans
        WHERE {track_condition(tracks_with(timeline, scope, "spans"))}
            AND ts <= {end} AND {reached} >= {start}
        GROUP BY track_id""")
    by_track = {track_id: (count, busy or 0) for track_id, count, busy in spans}
    others = _other_rows(timeline, scope)
    off_cpu = _off_cpu(timeline, start, end)
    totals = []
    for track in filter(scope.has, timeline.tracks):
        count, busy = by_track.get(track.id, (0, 0))
        if count or busy or others[track.id]:
            totals.append(
                {
                    "track_id": track.id,
                    "spans": count,
                    "others": others[track.id],
                    "busy_ns": str(busy),
                    "off_cpu_ns": exact(off_cpu.get(track.id)),
                    "share": busy / (end - start) if busy else None,
                }
            )
    return {"tracks": totals}


ROUTES = [route("POST", "name-totals", _name_totals), route("POST", "track-totals", _track_totals)]
