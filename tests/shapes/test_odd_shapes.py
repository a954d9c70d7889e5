"""Traces of odd shapes give the right figures. benchmarks/shapes.py measures what they cost."""

import random
from collections import Counter

import pytest
from http_client import Client
from support import span, write

import traceglass as tg
from traceglass.analysis import heaviest, tree

US = 1000


@pytest.fixture
def opened(tmp_path):
    traces = []

    def open_trace(events, **options):
        traces.append(tg.open(write(tmp_path / f"{len(traces)}.json", events), **options))
        return traces[-1]

    yield open_trace
    for trace in traces:
        trace.close()


def figures(result, *columns):
    return [tuple(map(row.get, columns)) for row in result.arrow().to_pylist()]


def client_of(trace):
    return Client(trace.view(port=0, browser=False).url)


@pytest.mark.parametrize("threads", [1, 3])
def test_thousands_of_threads_spilled_together_keep_their_own_spans(opened, monkeypatch, threads):
    monkeypatch.setenv("TRACEGLASS_SORT_BYTES", "100000")
    tids = range(1, 2001)
    events = [span("inner", 10 * n + 1, 2, tid=tid) for n in range(3) for tid in tids]
    events += [span("outer", 0, 100 + tid, tid=tid) for tid in tids]
    trace = opened(events, threads=threads)

    summary = trace.summary(top=2)
    assert summary.counts["threads"] == 2000
    assert [(each.name, each.spans) for each in summary.tracks] == [
        ("thread 2000", 4),
        ("thread 1999", 4),
    ]
    assert summary.self_total == sum(100 + tid for tid in tids) * US
    assert figures(trace.tree(), "name", "depth", "count", "self") == [
        ("outer", 0, 2000, summary.self_total - 12_000 * US),
        ("inner", 1, 6000, 12_000 * US),
    ]
    assert [each.subject for each in trace.diagnose() if each.kind == "self_time"] == ["outer"]


def many_names():
    """Most tie, and one name is heavy only when its two categories are added."""
    events = [span(f"Job {number}", 20 * number, 5 + (number % 500 == 7)) for number in range(2000)]
    events += [span("split", 50_000 + 10 * n, 4, cat=cat) for n, cat in enumerate("ab")]
    return [*events, span("Größe", 60_000, 1), span("all", 0, 70_000)]


def test_ranking_many_names_gives_what_summing_all_of_them_does(opened, monkeypatch):
    trace = opened(many_names())
    summed = trace.summary(top=9).names
    monkeypatch.setattr(heaviest, "_MANY_SITES", 100)
    assert trace.summary(top=9).names == summed
    assert [each.name for each in summed][:3] == ["all", "split", "Job 1007"]
    assert [each.name for each in summed][-3:] == ["Job 0", "Job 1", "Job 10"]


def test_past_the_most_names_the_tree_sums_the_lightest(opened, monkeypatch):
    monkeypatch.setattr(tree, "_MOST_NAMES", 1000)
    monkeypatch.setattr(tree, "_KEPT_NAMES", 6)
    trace = opened(many_names())
    assert figures(trace.tree(), "name", "depth", "count", "total") == [
        ("all", 0, 1, 70_000 * US),
        ("(other names)", 1, 1997, (1996 * 5 + 1) * US),
        ("split", 1, 2, 8 * US),
        *((f"Job {number}", 1, 1, 6 * US) for number in (7, 507, 1007, 1507)),
    ]
    assert figures(trace.tree("bottom-up", focus="Job 12"), "name") == [("Job 12",), ("all",)]
    assert figures(trace.tree("flat", search="GRÖSSE"), "name", "total") == [("Größe", US)]
    assert figures(trace.tree("flat", search="jOB 1999"), "name") == [("Job 1999",)]
    assert len(trace.tree(end="10ms")) == 501
    assert "(other names)" not in str([each.to_dict() for each in trace.diagnose()])


def test_nesting_far_deeper_than_any_stack(opened):
    deepest = 20_000
    trace = opened([span(f"f{n % 3}", n, 2 * (deepest - n) + 1) for n in range(deepest + 1)])
    rows = trace.tree().arrow()
    assert rows["depth"].to_pylist() == list(range(deepest + 1))
    assert rows["self"].to_pylist() == [2 * US] * deepest + [US]
    assert figures(trace.tree("flat", focus="f0"), "total") == [((2 * deepest + 1) * US,)]
    client = client_of(trace)
    marks = client.marks(client.track_with("spans"), "spans", 20, 0, deepest // 64)
    assert max(mark.row for mark in marks) == deepest


def test_an_argument_larger_than_every_buffer_is_kept_whole(opened, monkeypatch):
    monkeypatch.setenv("TRACEGLASS_SORT_BYTES", "100000")
    log = random.Random(1).randbytes(1 << 20).hex()
    events = [span("small", n, 1, args={"n": n}) for n in range(3000)]
    events[1500] = span("large", 1500, 1, args={"n": 1500, "log": log})
    trace = opened(events)
    assert trace.query("SELECT args->>'log' FROM spans WHERE name = 'large'").rows() == [(log,)]
    matching = "SELECT count(*) FROM spans WHERE (args->>'n')::INTEGER * 1000 = ts"
    assert trace.query(matching).rows() == [(3000,)]


def test_reversed_order_gives_the_same_spans(opened, monkeypatch):
    monkeypatch.setenv("TRACEGLASS_SORT_BYTES", "50000")
    events = [
        span(name, 10 * step + start, dur, tid=step % 2)
        for step in range(4000)
        for name, start, dur in (("inner", 1, 3), ("outer", 0, 9))
    ]
    sql = """SELECT tid, ts, dur, self_dur, depth, s.name
        FROM spans s JOIN tracks t ON t.id = track_id ORDER BY ALL"""
    forward, backward = (opened(each).query(sql).rows() for each in (events, events[::-1]))
    assert backward == forward
    assert Counter(row[3:] for row in backward) == {
        (3 * US, 1, "inner"): 4000,
        (6 * US, 0, "outer"): 4000,
    }


def test_nanoseconds_stay_exact_a_month_in(opened):
    day = 86_400 * 10**6
    events = ",".join(
        f'{{"ph":"X","name":"tick","pid":1,"tid":1,"ts":{days * day}.{3 * n:03},"dur":0.002}}'
        for days in range(31)
        for n in range(300)
    )
    trace = opened(f"[{events}]")
    assert figures(trace.tree(), "count", "total", "min", "max") == [(9300, 18_600, 2, 2)]
    client, last = client_of(trace), 30 * day * US
    track = client.track_with("spans")
    assert sum(mark.count for mark in client.marks(track, "spans", 43, 0)) == 9300
    assert last % 512 == 0
    closest = client.marks(track, "spans", 0, last // 512)
    assert [(mark.start, mark.end) for mark in closest] == [(n, n + 2) for n in range(0, 512, 3)]
    assert client.get("search", text="tick", ts=last + 1)["match"]["ts"] == str(last + 3)


def test_a_store_cut_from_a_trace_keeps_the_self_times_in_its_tree(opened, tmp_path):
    events = [span("outer", 0, 100), span("early", 10, 20), span("late", 60, 30)]
    opened(events, end="50us").save(tmp_path / "cut.tg")
    with tg.open(tmp_path / "cut.tg") as cut:
        assert figures(cut.tree(), "name", "self") == [("outer", 50 * US), ("early", 20 * US)]


def test_a_selected_thread_may_share_its_row_group_with_later_ones(opened):
    trace = opened([span(f"on {tid}", 0, 5, tid=tid) for tid in (1, 2, 3)], tracks="2")
    assert figures(trace.tree(), "name") == [("on 2",)]


def test_threads_that_share_a_sampled_stack_each_get_their_own_rows(opened):
    frames = {"1": {"name": "main"}, "2": {"name": "work", "parent": "1"}}
    samples = [
        {"ts": n, "pid": 1, "tid": tid, "sf": "2"} for tid in (1, 2, 3) for n in range(4 - tid)
    ]
    trace = opened({"traceEvents": [], "stackFrames": frames, "samples": samples})
    assert figures(trace.tree(per_thread=True), "name", "total") == [
        (name, 4 - tid) for tid in (1, 2, 3) for name in (f"thread {tid}", "main", "work")
    ]
