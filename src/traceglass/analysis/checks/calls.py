"""Findings from the call tree."""

import re
from collections.abc import Sequence
from typing import Any

from traceglass.analysis.lookup import Place, find_item
from traceglass.analysis.names import OTHER_NAMES
from traceglass.analysis.parallel import parallel_regions
from traceglass.analysis.scanning import names_of
from traceglass.analysis.scope import Scope, among, track_condition, working_tracks
from traceglass.analysis.tree import call_tree
from traceglass.model.findings import Finding
from traceglass.model.times import format_duration
from traceglass.store.timeline import Timeline

_LISTED_NAMES = 8
_MOST_FINDINGS = 3
_JUDGED_PATHS = 20_000
_LEAST_SHARE = 0.05  # of the selected time, that a fault must cost
_LEAST_COST = 1_000_000  # below this, one interrupt explains it
_TIME_SLICE = 10_000_000  # below this, another program on the core does
_FEWEST_CALLS = 10
_OUTLIER_FACTOR = 10
_POOR_EFFICIENCY = 0.6
_UNEVEN = 1.3
_WAITING = re.compile(r"(?<![a-z])(wait|idle|sleep|e?poll|futex|schedule$)|Wait|Idle|Sleep")


def _place(timeline: Timeline, span_id: int | None) -> Place | None:
    item = None if span_id is None else find_item(timeline, span_id)
    return item.place if item else None


def _call_with_most_self(timeline: Timeline, scope: Scope, longest_id: int | None) -> Place | None:
    """Among the calls of the longest one's name. That one may have spent its time in callees."""
    longest = None if longest_id is None else find_item(timeline, longest_id)
    if longest is None or longest.self_dur is None or longest.self_dur == longest.place.dur:
        return longest.place if longest else None
    # The test of `dur` follows from the next, but lets most of the store go unread.
    ((better,),) = timeline.database.rows(f"""
        SELECT arg_max(id, (dur - child_dur, -id)) FROM stored.spans
        WHERE {among("site", names_of(timeline).sites_of(longest.place.name))} AND NOT unfinished
            AND dur > {longest.self_dur} AND dur - child_dur > {longest.self_dur}
            AND {track_condition(working_tracks(timeline, scope))} AND {scope.time_condition()}""")
    return _place(timeline, better) or longest.place


def _matters(cost: float, timeline: Timeline, scope: Scope) -> bool:
    return cost >= max(_LEAST_SHARE * scope.length(timeline), _LEAST_COST)


def is_waiting(row: dict[str, Any]) -> bool:
    if row.get("off_cpu") is not None and row["on_cpu"] + row["off_cpu"]:
        return bool(row["off_cpu"] > 4 * row["on_cpu"])
    return bool(_WAITING.search(row["name"]))


def largest_self_times(timeline: Timeline, scope: Scope) -> list[Finding]:
    view = call_tree(timeline, scope).view("flat", limit=_LISTED_NAMES)
    rows = [row for row in view.rows.to_pylist() if row["self"] and row["name"] != OTHER_NAMES]
    if not rows:
        return []
    top = next((row for row in rows if not is_waiting(row)), rows[0])
    name, share = top["name"], f"{top['self_share']:.0%}"
    advice = f"`traceglass tree --mode bottom-up` shows who calls `{name}`."
    if view.of_samples:
        message = f"`{name}` is on top of the stack in {share} of the samples."
        names = [
            {"name": row["name"], "samples": row["self"], "share": round(row["self_share"], 4)}
            for row in rows
        ]
    else:
        calls = f"{top['count']:,} call{'s' * (top['count'] != 1)}"
        message = (
            f"`{name}` itself takes {format_duration(top['self'])} in {calls}, "
            f"{share} of all self time."
        )
        if top is not rows[0]:
            message += f" `{rows[0]['name']}` has more, but seems to be waiting."
        if top.get("skipped"):
            message += f" That includes {top['skipped']:,} calls that the tracer skipped."
        names = [
            {
                "name": row["name"],
                "self_ns": row["self"],
                "share": round(row["self_share"], 4),
                "total_ns": row["total"],
                "calls": row["count"],
            }
            for row in rows
        ]
    call = _call_with_most_self(timeline, scope, top["longest_id"])
    return [
        Finding(
            kind="self_time",
            subject=name,
            severity="info",
            message=message,
            advice=advice,
            evidence={"names": names, "track_id": call and call.track_id},
            ts=call.ts if call else None,
            dur=call.dur if call else None,
        )
    ]


def _overlap(place: Place, ts: int | None, dur: int | None) -> int:
    if ts is None or dur is None:
        return 0
    return max(min(place.ts + (place.dur or 0), ts + dur) - max(place.ts, ts), 0)


def _stands_out(row: dict[str, Any]) -> bool:
    """Where many calls are long, as with a name that all tasks share, a long one is no news."""
    return bool(
        row["count"] >= _FEWEST_CALLS
        and row["name"] != OTHER_NAMES
        and row["max"] > _OUTLIER_FACTOR * row["median"]
        and row["outliers"] <= max(2, 0.03 * row["count"])
    )


def outlier_calls(timeline: Timeline, scope: Scope, explained: Sequence[Finding]) -> list[Finding]:
    rows = call_tree(timeline, scope, samples=False).view(limit=_JUDGED_PATHS).rows.to_pylist()
    suspects = [
        row
        for row in rows
        if _stands_out(row) and _matters(row["max"] - row["median"], timeline, scope)
    ]
    # A slow call makes its callers slow too, so the deepest speaks for them.
    suspects = sorted(suspects, key=lambda row: -row["max"])[:50]
    told = [(each.ts, each.dur) for each in explained]
    told += [(f["ts"], f["dur_ns"]) for each in explained for f in each.evidence.get("frames", ())]
    findings = []
    for row in sorted(suspects, key=lambda row: (is_waiting(row), -row["depth"])):
        call = _place(timeline, row["longest_id"])
        if not call or any(2 * _overlap(call, *each) > (call.dur or 0) for each in told):
            continue
        told.append((call.ts, call.dur))
        caller = None if row["parent"] is None else rows[row["parent"]]["name"]
        findings.append(
            Finding(
                kind="outlier",
                subject=row["name"],
                severity="info" if is_waiting(row) or row["max"] < _TIME_SLICE else "warning",
                message=(
                    f"One call of `{row['name']}` took {format_duration(row['max'])}; the median "
                    f"of its {row['count']:,} calls{f' from `{caller}`' if caller else ''} is "
                    f"{format_duration(row['median'])}."
                ),
                advice="Look at what that call did: a first use, a larger input, a lock or I/O.",
                evidence={
                    "max_ns": row["max"],
                    "median_ns": round(row["median"]),
                    "calls": row["count"],
                    "slow_calls": row["outliers"],
                    "span_id": call.id,
                    "track_id": call.track_id,
                },
                ts=call.ts,
                dur=call.dur,
            )
        )
    return sorted(findings, key=lambda each: -each.evidence["max_ns"])[:_MOST_FINDINGS]


def _parallel_finding(timeline: Timeline, row: dict[str, Any]) -> Finding:
    where = f"`{row['name']}`" + (f" in `{row['caller']}`" if row["caller"] else "")
    if 2 * row["serial_wall"] > row["wall"]:
        cause = f"{row['serial_calls']:,} of its {row['calls']:,} calls ran on one thread alone."
        advice = "Look for what kept the workers away: other work, or other programs on the cores."
    elif row["imbalance"] >= _UNEVEN:
        cause = f"The busiest worker has {row['imbalance']:.1f} times the mean work."
        advice = "Split the work into more and smaller parts, so that all workers end together."
    else:
        cause = "The work is even, but the workers are idle for much of the time."
        advice = (
            "Give each call more work or fewer threads, and look for a serial part in it or for "
            "other programs on the cores."
        )
    worst = _place(timeline, row["worst_id"])
    return Finding(
        kind="poor_parallelism",
        subject=row["caller"] or row["name"],
        severity="warning",
        message=(
            f"{where} keeps {row['amplification']:.1f} of {row['workers']} threads busy, which "
            f"costs up to {format_duration(row['idle'])} of its {format_duration(row['wall'])}. "
            f"{cause}"
        ),
        advice=advice,
        evidence={
            "amplification": round(row["amplification"], 2),
            "workers": row["workers"],
            "imbalance": round(row["imbalance"], 2),
            "calls": row["calls"],
            "wall_ns": row["wall"],
            "idle_ns": row["idle"],
            "track_id": worst and worst.track_id,
        },
        ts=row["worst_ts"],
        dur=row["worst_dur"],
    )


def poorly_parallel(timeline: Timeline, scope: Scope) -> list[Finding]:
    poor = [
        row
        for row in parallel_regions(timeline, scope).to_pylist()
        if row["workers"] > 1
        and row["imbalance"]
        and row["efficiency"] < _POOR_EFFICIENCY
        and _matters(row["idle"], timeline, scope)
    ]
    poor.sort(key=lambda row: -row["idle"])
    return [_parallel_finding(timeline, row) for row in poor[:_MOST_FINDINGS]]
