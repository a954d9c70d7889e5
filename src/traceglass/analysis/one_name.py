"""All calls of one name: how their durations spread, and how they go over time."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from traceglass.analysis.scanning import names_of
from traceglass.analysis.scope import Scope, track_condition, tracks_with, working_tracks
from traceglass.analysis.tree import call_tree
from traceglass.store.timeline import Timeline

_BARS = 48
_LONGEST = 100


class NamedCall(NamedTuple):
    id: int
    track_id: int
    ts: int
    dur: int


class Bar(NamedTuple):
    calls: int
    longest: NamedCall


class Stretch(NamedTuple):
    """The calls that start in one slice of time."""

    calls: int
    shortest: int
    mean: float
    longest: NamedCall


@dataclass(frozen=True)
class OneName:
    figures: dict[str, Any]
    """Its row of the flat tree."""
    edges: list[float]
    """Of the bars. They are even, or grow by a factor where the durations spread widely."""
    is_logarithmic: bool
    bars: dict[int, Bar]
    over_time: list[Stretch]
    longest: list[NamedCall]


def _scope_with(timeline: Timeline, scope: Scope, sites: str) -> Scope:
    """A name may be only on tracks, such as async ones, that are usually left out."""
    others = set(tracks_with(timeline, scope, "spans")) - set(working_tracks(timeline, scope))
    if not others:
        return scope
    sql = f"SELECT DISTINCT track_id FROM stored.spans WHERE site IN ({sites})"
    having = {track for (track,) in timeline.database.rows(sql)}
    is_working = any(track.id in having for track in working_tracks(timeline, scope))
    return scope if is_working else scope.on(having)


def one_name(timeline: Timeline, scope: Scope, name: str, slices: int) -> OneName | None:
    sites = ", ".join(map(str, names_of(timeline).sites_of(name)))
    if not sites:
        return None
    scope = _scope_with(timeline, scope, sites)
    rows = call_tree(timeline, scope, samples=False).view("flat", focus=name).rows.to_pylist()
    if not rows or not rows[0]["count"]:
        return None
    low, high = rows[0]["min"], rows[0]["max"] + 1
    is_logarithmic = high > 20 * max(low, 1)
    if is_logarithmic:
        low = max(low, 1)
        edges = [low * (high / low) ** (bar / _BARS) for bar in range(_BARS + 1)]
        position = f"ln(greatest(dur, 1) / {low}) / {math.log(high / low)!r}"
    else:
        edges = [low + (high - low) * bar / _BARS for bar in range(_BARS + 1)]
        position = f"(dur - {low}) / {high - low}"

    calls = f"""
        FROM stored.spans WHERE site IN ({sites}) AND NOT unfinished
            AND {track_condition(working_tracks(timeline, scope))} AND {scope.time_condition()}"""
    start = max(scope.start, timeline.start)
    width = scope.length(timeline) // slices + 1
    groups = timeline.database.rows(f"""
        SELECT bar, slice, count(*), min(dur), avg(dur), arg_max([id, track_id, ts, dur], dur)
        FROM (
            SELECT id, track_id, ts, dur, greatest(ts - {start}, 0) // {width} AS slice,
                least(floor({position} * {_BARS}), {_BARS - 1})::INTEGER AS bar {calls})
        GROUP BY GROUPING SETS (bar, slice) ORDER BY bar, slice""")
    longest = timeline.database.rows(
        f"SELECT id, track_id, ts, dur {calls} ORDER BY dur DESC, id LIMIT {_LONGEST}"
    )
    return OneName(
        rows[0],
        edges,
        is_logarithmic,
        {bar: Bar(n, NamedCall(*call)) for bar, _, n, _, _, call in groups if bar is not None},
        [
            Stretch(n, least, mean, NamedCall(*call))
            for bar, _, n, least, mean, call in groups
            if bar is None
        ],
        [NamedCall(*call) for call in longest],
    )
