"""A value over time, or against the duration of the spans that it goes with."""

import math
from typing import Any

from traceglass.analysis.scope import Scope, track_condition, tracks_with
from traceglass.model.errors import UsageError
from traceglass.server.calls import Call, integer, route
from traceglass.server.selection import scope_of
from traceglass.store.views import identifier, literal

_MOST_POINTS = 4000
_MOST_NAMES = 500
_ARGUMENTS_SAMPLED = 500


def _calls_of(name: str) -> str:
    return (
        f"NOT unfinished AND site IN (SELECT site FROM stored.names WHERE name = {literal(name)})"
    )


def _choices(call: Call) -> object:
    """The spans to choose from, and the numeric arguments of the chosen one."""
    rows, scope = call.timeline.database.rows, scope_of(call)
    tracks = track_condition(tracks_with(call.timeline, scope, "spans"))
    names = [
        name
        for (name,) in rows(f"""
            SELECT name
            FROM (SELECT site, count(*) AS n, sum(dur) AS total, bool_or(args != '') AS has_args
                FROM stored.spans WHERE NOT unfinished AND {tracks} AND {scope.time_condition()}
                GROUP BY site)
            JOIN stored.names USING (site) GROUP BY name
            ORDER BY sum(n) > 1 DESC, bool_or(has_args) DESC, sum(total) DESC, name
            LIMIT {_MOST_NAMES}""")
    ]
    name = str(call.given["name"]) if call.given.get("name") else next(iter(names), None)
    if name is None:
        return {"names": [], "name": None, "arguments": []}
    arguments = rows(f"""
        SELECT key
        FROM (SELECT args FROM stored.spans WHERE {_calls_of(name)} AND json_valid(args)
            LIMIT {_ARGUMENTS_SAMPLED}) s, json_each(s.args)
        WHERE type IN ('BIGINT', 'UBIGINT', 'DOUBLE') GROUP BY key ORDER BY key LIMIT 100""")
    return {
        "names": names if name in names else [name, *names],
        "name": name,
        "arguments": [key for (key,) in arguments],
    }


def _counter(call: Call) -> str:
    """A query that gives the `ts` and the `value` of one line of the timeline."""
    track, layer = integer(call.given, "track"), str(call.given.get("layer"))
    drawn = call.timeline.tiles.layers.get(track, {}).get(layer)
    if drawn is None or drawn.layer.column is None:
        raise UsageError(f"track {track} has no values called {layer!r}")
    return f"""
        SELECT * FROM (SELECT ts, {identifier(drawn.layer.column)}::DOUBLE AS value
            FROM stored.{identifier(drawn.table.name)} WHERE track_id = {track:d})
        WHERE isfinite(value)"""


def _over_time(call: Call, scope: Scope) -> dict[str, Any]:
    rows = call.timeline.database.rows
    values = f"({_counter(call)} AND ts >= {scope.start + 1} - 1 AND ts < {scope.end})"
    ((count, first, last),) = rows(f"SELECT count(*), min(ts), max(ts) FROM {values}")
    select = f"SELECT ts, value, NULL, NULL FROM {values} ORDER BY ts"
    if count > _MOST_POINTS:
        select = f"""
            SELECT min(ts), sum(value / {count}) / count(*) * {count}, min(value), max(value)
            FROM {values}
            GROUP BY (ts - {first}) // {(last - first) * 2 // _MOST_POINTS + 1} ORDER BY 1"""
    points = [
        {"ts": str(ts), "value": value} | ({} if low is None else {"min": low, "max": high})
        for ts, value, low, high in rows(select)
    ]
    return {"track": integer(call.given, "track"), "count": count, "points": points, "fit": None}


def _against_duration(call: Call, scope: Scope, name: str) -> dict[str, Any]:
    tracks = track_condition(tracks_with(call.timeline, scope, "spans"))
    calls = f"""(FROM stored.spans WHERE {_calls_of(name)} AND {tracks}
        AND {scope.time_condition()})"""
    if "argument" in call.given:
        key = str(call.given["argument"]).replace("~", "~0").replace("/", "~1")
        value = f"TRY(json_extract_string(args, {literal('/' + key)})::DOUBLE)"
        pairs = f"SELECT id, ts, dur, {value} AS value FROM {calls}"
    else:  # the value in force when the call ends, so that one recorded inside it counts
        pairs = f"""
            SELECT s.id, s.ts, s.dur, c.value
            FROM {calls} s ASOF JOIN ({_counter(call)}) c ON s.ts + greatest(s.dur, 1) > c.ts"""
    logs = "ln(IF(dur > 0, dur, NULL)), ln(IF(value > 0, value, NULL))"
    ((count, power, explained, sample),) = call.timeline.database.rows(f"""
        SELECT count(*), regr_slope({logs}), regr_r2({logs}),
            min_by((value, ts, dur, id), hash(id), {_MOST_POINTS})
        FROM ({pairs}) WHERE isfinite(value)""")
    has_fit = count > 2 and all(
        each is not None and math.isfinite(each) for each in (power, explained)
    )
    return {
        "track": None,
        "count": count,
        "points": [
            {"value": value, "ts": str(ts), "dur": str(dur), "id": row_id}
            for value, ts, dur, row_id in sorted(sample or ())
        ],
        "fit": {"power": power, "explained": explained} if has_fit else None,
    }


def _values(call: Call) -> object:
    scope, name = scope_of(call), call.given.get("span")
    found = _over_time(call, scope) if name is None else _against_duration(call, scope, str(name))
    return found | {"span": name}


ROUTES = [route("POST", "values", _values), route("POST", "value-choices", _choices)]
