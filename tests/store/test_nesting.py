"""Sorting and nesting agree with a brute-force reading of their rules."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import event, rows, span, write

EVERYTHING = "SELECT * FROM spans ORDER BY id"


def brute_force(intervals):
    order = sorted(range(len(intervals)), key=lambda i: (intervals[i][0], -intervals[i][1]))
    parents, depths, own_times = {}, {}, {}
    for position, index in enumerate(order):
        ts, dur = intervals[index]
        around = [i for i in order[:position] if sum(intervals[i]) >= ts + dur]
        parents[index] = around[-1] if around else None
        depths[index] = depths[around[-1]] + 1 if around else 0
    for index, (_, dur) in enumerate(intervals):
        children = [intervals[i] for i in order if parents[i] == index]
        own_times[index] = dur - len({t for ts, length in children for t in range(ts, ts + length)})
    return [(i, parents[i], depths[i], own_times[i]) for i in range(len(intervals))]


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 20)), min_size=1, max_size=25))
def test_any_intervals_nest_by_containment(tmp_path_factory, intervals):
    events = [span(str(index), ts, dur) for index, (ts, dur) in enumerate(intervals)]
    assert rows(
        write(tmp_path_factory.mktemp("nest") / "trace", events),
        """SELECT s.name::INT, p.name::INT, s.depth, s.self_dur // 1000
           FROM spans s LEFT JOIN spans p ON p.id = s.parent_id ORDER BY 1""",
    ) == brute_force(intervals)


@pytest.fixture(scope="module")
def mixed_events():
    """Deep and long spans, pairs and whole ones, with flows and async operations among them."""
    rng, events = random.Random(11), []
    for tid in range(3):
        now, depth = 0, 0
        for step in range(25_000):
            now += 10
            if depth < 3 or (depth < 40 and rng.random() < 0.5):
                events.append(event("B", f"f{depth}", now, tid=tid, args={"step": step}))
                depth += 1
            else:
                events.append(event("E", "", now, tid=tid, args={"ended": step}))
                depth -= 1
            if step % 7 == 0:
                events.append(span("leaf", now + 1, 5, tid=tid))
                events.append(event("stf"[tid], "hop", now + 2 + tid, tid=tid, id=step, bp="e"))
                events.append(event("be"[step % 2], "op", now + tid, id=step % 5 + 9 * tid))
        events += [event("E", "", now + 10 + i, tid=tid, args={"last": i}) for i in range(depth)]
    return events


def test_neither_order_nor_threads_nor_spilling_change_the_result(
    tmp_path, monkeypatch, mixed_events
):
    summary = """
        SELECT t.kind, t.tid, s.name, s.ts, s.dur, s.self_dur, s.depth, p.ts, s.args, list(o.ts)
        FROM spans s JOIN tracks t ON t.id = s.track_id LEFT JOIN spans p ON p.id = s.parent_id
        LEFT JOIN flows f ON f.from_id = s.id LEFT JOIN spans o ON o.id = f.to_id
        GROUP BY ALL ORDER BY ALL"""
    plain = write(tmp_path / "plain", mixed_events)
    expected = rows(plain, summary, threads=1)
    assert rows(plain, "SELECT count(*) FROM flows") == [(2 * 3572,)]

    monkeypatch.setenv("TRACEGLASS_SORT_BYTES", "50000")
    shuffled = random.Random(2).sample(mixed_events, len(mixed_events))
    assert rows(write(tmp_path / "shuffled", shuffled), summary, threads=4) == expected
    again = write(tmp_path / "again", mixed_events)
    assert rows(again, EVERYTHING, threads=3) == rows(plain, EVERYTHING)
