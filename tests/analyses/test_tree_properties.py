"""Every view of random traces, beside a slow and plain reckoning from the table `spans`."""

import random
import statistics
from collections import defaultdict
from types import SimpleNamespace

import pytest
from support import event

from analyses.traces import US, dicts, random_calls

FIGURES = ["count", "total", "self", "min", "max", "median", "p99", "outliers", "unfinished"]
FIGURES += ["start", "end"]


def load(trace):
    spans = {row["id"]: SimpleNamespace(**row) for row in dicts(trace.query("FROM spans"))}
    for span in sorted(spans.values(), key=lambda each: each.id):
        span.children, span.ancestors = [], []
        if parent := spans.get(span.parent_id):
            parent.children.append(span)
            span.ancestors = [*parent.ancestors, parent]
        span.path = (*(each.name for each in span.ancestors), span.name)
    return list(spans.values())


def select(spans, start=-(2**62), end=2**62, strict=False, clip=False):
    """Gives each span its `time` and `own` time in the range, and says whether it counts."""

    def clipped(span):
        return max(min(span.ts + span.dur, end) - max(span.ts, start), 0)

    for span in sorted(spans, key=lambda each: -each.id):
        last = 2**62 if span.dur is None else span.ts + span.dur
        span.is_selected = span.ts < end and (span.ts >= start or last > start)
        if strict:
            span.is_selected &= span.ts >= start and (last <= end or span.dur is None)
        span.counts = span.is_selected and span.dur is not None
        span.first = max(span.ts, start) if clip else span.ts
        span.last = min(last, end) if clip else last
        span.time = sum(child.time for child in span.children)
        if span.counts and clip:
            span.time, span.own = clipped(span), clipped(span) - span.time
        elif span.counts:
            span.time, span.own = span.dur, span.self_dur


def figures(members):
    ids = {each.id for each in members}
    times = sorted(each.time for each in members if each.counts)
    median = statistics.median(times) if times else None
    return {
        "count": len(times),
        "total": sum(m.time for m in members if not any(a.id in ids for a in m.ancestors)),
        "self": sum(each.own for each in members if each.counts),
        "min": min(times, default=None),
        "max": max(times, default=None),
        "median": median,
        "p99": next((t for i, t in enumerate(times, 1) if 100 * i >= 99 * len(times)), None),
        "outliers": sum(time > 3 * median for time in times) if times else None,
        "unfinished": sum(each.is_selected and each.dur is None for each in members),
        "start": min((each.first for each in members if each.is_selected), default=None),
        "end": max((each.last for each in members if each.counts), default=None),
    }


def rows_of(span, mode, focus):
    """The paths of the rows that a span belongs to."""
    if mode == "top-down":
        if focus is None:
            return [span.path]
        return [span.path[span.path.index(focus) :]] if focus in span.path else []
    if focus not in (None, span.name):
        return []
    return [span.path[::-1][:n] for n in range(1, 2 if mode == "flat" else len(span.path) + 1)]


def by_path(result):
    paths, found = [], {}
    for row in dicts(result):
        paths.append((*(() if row["parent"] is None else paths[row["parent"]]), row["name"]))
        assert row["depth"] == len(paths[-1]) - 1 and paths[-1] not in found
        found[paths[-1]] = row
    return found


def holds_something(span):
    return span.is_selected or any(map(holds_something, span.children))


def check(trace, spans, mode, focus, **scope):
    select(spans, **scope)
    members = defaultdict(list)
    for span in filter(holds_something, spans):
        for path in rows_of(span, mode, focus):
            members[path].append(span)
    got = by_path(trace.tree(mode, focus=focus, **scope))
    assert {path: {name: row[name] for name in FIGURES} for path, row in got.items()} == {
        path: figures(each) for path, each in members.items()
    }
    roots = [span for span in spans if not span.ancestors]
    for path, row in got.items():
        if row["total"]:
            assert row["share"] == pytest.approx(row["total"] / sum(each.time for each in roots))
        if row["total"] and (mode == "flat" or (mode, focus) == ("top-down", None)):
            threads = {each.track_id for each in members[path] if each.time}
            frames = {each.path[0] for each in members[path]}
            for share, wholes in (
                ("thread_share", [each.time for each in roots if each.track_id in threads]),
                ("frame_share", [each.time for each in roots if each.name in frames]),
            ):
                assert row[share] == pytest.approx(row["total"] / sum(wholes)), share
        if row["count"]:
            times = {each.id: each.time for each in members[path]}
            assert (times[row["shortest_id"]], times[row["longest_id"]]) == (row["min"], row["max"])


@pytest.mark.parametrize("seed", range(8))
def test_every_view_of_every_scope(opened, seed):
    rng = random.Random(seed)
    trace = opened(random_calls(rng, threads=1 + seed % 3))
    spans = load(trace)
    scopes = [{}]
    for edges in ({}, {"strict": True}, {"clip": True}) * 2:
        # On the ends of spans, where a mistake of one would show.
        start, end = sorted(each.ts + (each.dur or 0) for each in rng.sample(spans, 2))
        scopes.append({"start": start, "end": max(end, start + US)} | edges)
    for scope in scopes:
        for mode in ("top-down", "bottom-up", "flat"):
            for focus in (None, spans[0].name):
                check(trace, spans, mode, focus, **scope)


def test_a_range_that_skips_row_groups(opened):
    """The first call holds all the others, and its row is far from those of the range."""
    events = random_calls(random.Random(1), threads=1, names="ab", roots=4200)
    trace = opened([event("B", "main", 0), *events])
    spans = load(trace)
    assert len(spans) > 3 * 16384
    # Reading it all once tells how far each row group reaches.
    assert sum(row["count"] for row in dicts(trace.tree("flat"))) == sum(
        each.dur is not None for each in spans
    )
    for edges in ({}, {"clip": True}):
        check(trace, spans, "top-down", None, start=spans[-900].ts, end=spans[-99].ts, **edges)


def test_operations_that_interleave_on_an_async_track(opened):
    rng, events = random.Random(2), []
    for operation in range(60):
        start = rng.randrange(300)
        for name, margin in (("request", 0), (rng.choice("xy"), 9), ("z", 15)):
            for phase, ts in (("b", start + margin), ("e", start + 50 - margin)):
                events.append(event(phase, name, ts, id=operation, cat="net"))
    trace = opened(sorted(events, key=lambda each: each["ts"]))
    spans = load(trace)
    assert max(len(each.path) for each in spans) == 3
    for scope in ({}, {"start": 100 * US, "end": 200 * US, "strict": True}):
        check(trace, spans, "top-down", None, **scope)
