"""Each plot equals a plain Python computation, for random traces at random zooms."""

import random
from collections import defaultdict, namedtuple
from fractions import Fraction

import pytest
from support import event, span, write

import traceglass as tg
from traceglass.plots import EventPlot, Events, IntervalPlot, MaxPlot, MinPlot

Row = namedtuple("Row", "id track ts dur name value key")
ZOOMS = 40
SEEDS = range(3)


@pytest.fixture(scope="module", params=SEEDS)
def sample(request, tmp_path_factory):
    """Bursts and lulls, equal times and equal values, on three threads."""
    draw = random.Random(request.param)
    events, now = [], draw.choice([-3000, 0, 10**9])
    for _ in range([3000, 400, 30][request.param]):
        now += draw.choice([0, 0, 1, 2, 7, 40, draw.randrange(3000)])
        args = {"key": draw.randrange(4)}
        if draw.random() < 0.9:
            args["value"] = draw.choice([draw.randint(-5, 5), 2**60 + draw.randrange(50)])
        common = {"tid": draw.randint(1, 3), "args": args}
        if draw.random() < 0.2:
            events.append(span("work", now, draw.choice([0, 3, draw.randrange(20000)]), **common))
        else:
            events.append(event("i", draw.choice("aabbc"), now, **common))
    with tg.open(write(tmp_path_factory.mktemp("plots") / "trace.json", events)) as trace:
        fields = "name, (args->>'value')::BIGINT, (args->>'key')::BIGINT"
        rows = trace.query(f"""
            SELECT id, track_id, ts, dur, {fields} FROM spans UNION ALL
            SELECT id, track_id, ts, 0, {fields} FROM events ORDER BY ts, id""").rows()
        assert len(rows) == len(events)
        yield trace, [Row(*row) for row in rows]


def zooms(rows):
    """Views around an event, often with an edge exactly on it, and from 1 ns to past the trace."""
    draw = random.Random(len(rows))
    whole = rows[-1].ts - rows[0].ts
    for _ in range(ZOOMS):
        length = int((3 * whole) ** draw.random() ** 0.4)
        start = draw.choice(rows).ts - draw.choice([0, length, draw.randrange(length)])
        yield start, start + length, draw.choice([1, 2, 7, 64, 333, 2000])


def binned(items, time_of, start, end, bins):
    groups = defaultdict(list)
    for item in items:
        if start <= time_of(item) < end:
            groups[item[0], (time_of(item) - start) * bins // (end - start)].append(item)
    return groups.values()


def seen(prepared, start, end, bins):
    hits = prepared.draw(start, end, bins=bins).hits
    return sorted((hit.track_id or 0, hit.ts, hit.end, hit.ids, hit.count) for hit in hits)


def longest(group):
    return max(group, key=lambda item: (item[2] - item[1], item[1], item[3][-1]))


def expected_extents(items, least_bins, start, end, bins):
    """`items` are (track, ts, end, ids). It follows the rule that docs/plots.md gives."""
    least = Fraction(least_bins) * (end - start) / bins
    expected = []
    for track in {item[0] for item in items}:
        own = [item for item in items if item[0] == track]
        shown = [i for i in own if i[1] < end and i[2] >= start and i[2] - i[1] >= least]
        if len(shown) <= 2 * bins:
            expected += [(*item, 1) for item in shown]
            continue
        before = [item for item in own if item[1] < start]
        furthest = max(before, key=lambda item: (item[2], item[1], item[3][-1]), default=None)
        expected += [(*furthest, 1)] if furthest in shown else []
        groups = binned(own, lambda item: item[1], start, end, bins)
        expected += [(*longest(group), len(group)) for group in groups if longest(group) in shown]
    return sorted(expected)


@pytest.mark.parametrize(
    "where", ["key < 3 AND value > -4", lambda key, value: (key < 3) & (value > -4)]
)
def test_event_plot(sample, where):
    trace, rows = sample
    prepared = EventPlot("plot", Events(("a", "work"), where), on="track").prepare(trace)
    items = [
        (row.track, row.ts, row.ts + row.dur, (row.id,))
        for row in rows
        if row.name in ("a", "work") and row.key < 3 and row.value is not None and row.value > -4
    ]
    assert sum(prepared.counts.values()) == len(items) > 0
    for zoom in zooms(rows):
        assert seen(prepared, *zoom) == expected_extents(items, 0, *zoom), zoom


@pytest.mark.parametrize(("kind", "sign"), [(MaxPlot, 1), (MinPlot, -1)])
@pytest.mark.parametrize("on", ["own", "task"])
def test_field_plot(sample, kind, sign, on):
    trace, rows = sample
    prepared = kind("plot", Events(where="name <> 'c'"), "value", on=on).prepare(trace)
    accepted = [row for row in rows if row.name != "c" and row.value is not None]
    items = [(row.track if on == "task" else 0, row) for row in accepted]
    low, high = min(row.value for row in accepted), max(row.value for row in accepted)
    for start, end, bins in zooms(rows):
        expected = []
        for group in binned(items, lambda item: item[1].ts, start, end, bins):
            track, row = max(group, key=lambda item: (sign * item[1].value, item[1].ts, item[1].id))
            expected.append((track, row.ts, row.value, (row.id,), len(group)))
        hits = prepared.draw(start, end, bins=bins).hits
        assert [(h.track_id or 0, h.ts, h.value, h.ids, h.count) for h in hits] == sorted(expected)
        assert [h.level for h in hits] == pytest.approx(
            [(h.value - low) / (high - low) for h in hits]
        )


def pairs(rows, key, nested, cancels, on):
    waiting, found = defaultdict(list), []
    for row in rows:
        stack = waiting[key and getattr(row, key)]
        if row.name == "a":
            stack[:] = [*stack, row] if nested else [row]
        elif stack and row.name == "b":
            a = stack.pop()
            found.append((row.track if on == "track" else 0, a.ts, row.ts, (a.id, row.id)))
        elif stack and row.name == "c" and cancels:
            stack.pop()
    return found


@pytest.mark.parametrize(
    ("key", "nested", "cancels", "on", "min_bins"),
    [
        (None, True, False, "own", 4),
        ("key", True, False, "track", 4),
        ("key", False, True, "own", 0.5),
        (None, False, False, "track", 4),
        ("key", True, True, "own", 0),
    ],
)
def test_interval_plot(sample, key, nested, cancels, on, min_bins):
    trace, rows = sample
    options = {} if min_bins == 4 else {"min_bins": min_bins}
    cancel = "c" if cancels else None
    plot = IntervalPlot("plot", "a", "b", key=key, nested=nested, cancel=cancel, on=on, **options)
    prepared, items = plot.prepare(trace), pairs(rows, key, nested, cancels, on)
    assert sum(prepared.counts.values()) == len(items) > 0
    for zoom in zooms(rows):
        assert seen(prepared, *zoom) == expected_extents(items, min_bins, *zoom), zoom


def test_the_longest_interval_of_each_bin(sample):
    trace, rows = sample
    a, b = Events(where=lambda name: name == "a"), Events(where=lambda name: name == "b")
    prepared = IntervalPlot("plot", a, b, key="key", longest=True, min_bins=0).prepare(trace)
    items = pairs(rows, "key", True, False, "own")
    for zoom in zooms(rows):
        groups = binned(items, lambda item: item[2], *zoom)
        assert seen(prepared, *zoom) == sorted((*longest(group), len(group)) for group in groups)
