"""Where the diagnostics that have a time lie: lost data, and spans that never ended."""

from typing import Any

from traceglass.analysis.lost_data import LOCATED
from traceglass.analysis.scope import NO_START, Scope, among
from traceglass.model.tables import TRACK_ID_STEP
from traceglass.server.calls import Call, route
from traceglass.server.replies import exact
from traceglass.server.selection import scope_of
from traceglass.store.timeline import Timeline

_MOST_PLACES = 1000
_UNFINISHED = "unfinished_spans"


def _losses(timeline: Timeline, scope: Scope) -> str:
    """A loss on a CPU or a process may be of any thread, so only other threads' are left out."""
    others = [t.id for t in timeline.tracks if t.kind == "thread" and not scope.has(t)]
    return f"""
        SELECT track_id, ts, dur, NULL AS id, NULL AS site, count FROM losses
        WHERE NOT {among("track_id", others)}
            AND ts < {scope.end} AND ts + dur >= {max(scope.start, NO_START + 1)}"""


def _unfinished(timeline: Timeline, scope: Scope) -> str:
    chosen = "true" if scope.tracks is None else among("track_id", scope.tracks)
    return f"""
        SELECT track_id, ts, NULL AS dur, id, site, NULL AS count FROM stored.spans
        WHERE unfinished AND {chosen}
            AND {scope.time_condition(f"IF(dur < 0, {timeline.end} - ts + 1, dur)")}"""


def _damage(call: Call) -> object:
    """`in_area` follows the diagnostics: each one's places, or null if it has no time."""
    timeline, scope = call.timeline, scope_of(call)
    diagnostics, rows = timeline.diagnostics, timeline.database.rows
    lossy = {i for i, source in enumerate(timeline.sources) if source.row_count("losses")}
    queries = {"losses": _losses(timeline, scope)} if lossy else {}
    if any(each.code == _UNFINISHED for each in diagnostics):
        queries[_UNFINISHED] = _unfinished(timeline, scope)

    counts: dict[tuple[str, int], int] = {}
    places: list[tuple[Any, ...]] = []
    for kind, sql in queries.items():
        by_source = rows(f"SELECT track_id // {TRACK_ID_STEP}, count(*) FROM ({sql}) GROUP BY 1")
        counts |= {(kind, source): count for source, count in by_source}
        places += rows(f"""
            SELECT ts, track_id, dur, id, name, count
            FROM (FROM ({sql}) ORDER BY ts, track_id, id LIMIT {_MOST_PLACES})
            LEFT JOIN stored.names USING (site) ORDER BY ts, track_id, id""")

    def in_area(code: str, source: int) -> int | None:
        if code in LOCATED and source in lossy:
            return counts.get(("losses", source), 0)
        return counts.get((code, source), 0) if code == _UNFINISHED else None

    return {
        "in_area": [in_area(each.code, each.source_id) for each in diagnostics],
        "has_places": bool(queries),
        "place_count": sum(counts.values()),
        "places": [
            {"ts": exact(ts), "track_id": track, "dur": exact(dur)}
            | {"id": span, "name": name, "lost": lost}
            for ts, track, dur, span, name, lost in sorted(places, key=lambda place: place[0])
        ],
    }


ROUTES = [route("POST", "damage", _damage)]
