"""Context switches, merged to the pixels of the threads on screen."""

from traceglass.analysis.scope import track_condition
from traceglass.server.calls import Call, amount, route
from traceglass.server.selection import scope_of

_TABLE = "context_switches"


def _columns(call: Call) -> set[str]:
    tables = (each.tables[_TABLE] for each in call.timeline.sources if _TABLE in each.tables)
    return {name for table in tables for name in table.column_names}


def _tracks(call: Call) -> object:
    """The tracks that have switches, unless they already draw them."""
    if "dur" not in _columns(call):
        return []
    layers = call.timeline.tiles.layers
    found = call.timeline.database.rows(f"SELECT DISTINCT track_id FROM stored.{_TABLE} ORDER BY 1")
    return [track for (track,) in found if _TABLE not in layers.get(track, ())]


def _switches(call: Call) -> object:
    timeline, scope, columns = call.timeline, scope_of(call), _columns(call)
    start = max(scope.start, timeline.start)
    width = max(1, (scope.length(timeline) or 1) // amount(call.given, "bins", 1000))
    longest = ", ".join(
        f"arg_max({name}::VARCHAR, dur)" if name in columns else "NULL"
        for name in ("target", "reason")
    )
    tracks: dict[int, list[object]] = {}
    if "dur" in columns:
        for track, *stretch in timeline.database.rows(f"""
                SELECT track_id, min(ts) - {start}, max(ts + dur) - {start}, sum(dur), count(*),
                    {longest}
                FROM stored.{_TABLE}
                WHERE dur >= 0 AND {scope.time_condition()}
                    AND {track_condition([t for t in timeline.tracks if scope.has(t)])}
                GROUP BY track_id, (ts - {start}) // {width}, dur > {width} ORDER BY 2"""):
            tracks.setdefault(track, []).append(stretch)
    return {"start": str(start), "tracks": tracks}


ROUTES = [route("POST", "switch-tracks", _tracks), route("POST", "switches", _switches)]
