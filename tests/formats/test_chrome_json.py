import json

import pytest
from support import event, problems, rows, span, write

import traceglass as tg

SPANS = "SELECT name, ts, dur, depth FROM spans ORDER BY ts, depth, id"


@pytest.fixture
def read(tmp_path):
    return lambda content: tg.open(write(tmp_path / "trace", content))


def test_complete_events_with_all_their_fields(read):
    trace = read([span("decode", 1.5, 2.25, cat="media", cname="good", args={"frame": 7}, tdur=2)])
    ((name, category, ts, dur, self_dur, color, frame, tdur),) = trace.query(
        "SELECT name, category, ts, dur, self_dur, color, args->>'frame', args->>'tdur' FROM spans"
    ).rows()
    assert (name, category, ts, dur, self_dur) == ("decode", "media", 1500, 2250, 2250)
    assert (color >> 24, frame, tdur) == (0xFF, "7", "2")
    assert trace.diagnostics == []


@pytest.mark.parametrize(
    "stacks", [{"sf": 1, "esf": 2}, {"esf": "2"}, {"stack": ["0x1"]}, {"estack": ["0x1", "0x2"]}]
)
def test_the_stacks_at_both_ends_of_a_span_are_kept(read, stacks):
    ((args,),) = read([span("decode", 1, 2, **stacks)]).query("SELECT args FROM spans").rows()
    assert json.loads(args) == stacks


@pytest.mark.parametrize(
    ("written", "nanoseconds"),
    [
        ("1750000000000000.001", 1750000000000000001),
        ("0.0004", 0),
        ("0.0005", 1),
        ("11949539.973000001", 11949539973),
        ("7.9999", 8000),
        ("-2.5", -2500),
        ("1.5e3", 1500000),
        ("15E-1", 1500),
        ("1.750000000000000001e+15", 1750000000000000001),
        ('"100.5"', 100500),
        ("12,5", 12500),
    ],
)
def test_times_are_exact(read, written, nanoseconds):
    trace = read(f'[{{"ph":"i","name":"x","ts":{written},"pid":1}}]')
    assert trace.query("SELECT ts FROM events").rows() == [(nanoseconds,)]


def test_unusable_times_are_counted(read):
    trace = read([span("a", 1e17, 1), span("b", "soon", 1), span("c", 5e15, 1), span("d", 1, -4)])
    assert trace.query("SELECT name, dur FROM spans").rows() == [("d", None)]
    assert problems(trace) == {"missing_time": 2, "time_out_of_range": 1, "bad_duration": 1}


def test_begin_and_end_merge_their_arguments(read):
    trace = read(
        [
            event("B", "load", 1, args={"file": "a", "state": "open"}),
            {"ph": "E", "ts": 4, "pid": 1, "tid": 1, "args": {"state": "done"}},
        ]
    )
    ((dur, args),) = trace.query("SELECT dur, args FROM spans").rows()
    assert (dur, args) == (3000, '{"file":"a","state":"done"}')


def test_pairs_at_one_time_keep_their_order(read):
    steps = "Ba0 Bb5 Eb5 Bc5 Bd9 Ed9 Ec9 Ea9 Be9 Ee9"
    trace = read([event(phase, name, int(ts)) for phase, name, ts in steps.split()])
    assert dict(trace.query("SELECT name, depth FROM spans").rows()) == dict(
        zip("abcde", [0, 1, 1, 2, 0], strict=True)
    )


def test_a_misnamed_end_closes_the_span_of_its_name(read):
    trace = read(
        [
            event("E", "x", 0),
            event("B", "outer", 1),
            event("B", "lost", 2),
            event("E", "outer", 5),
            span("next", 6, 1),
        ]
    )
    assert trace.query(SPANS).rows() == [
        ("outer", 1000, 4000, 0),
        ("lost", 2000, None, 1),
        ("next", 6000, 1000, 0),
    ]
    assert problems(trace) == {"misnamed_end": 1, "unmatched_end": 1}


def test_overlapping_children_count_once_in_self_time(read):
    trace = read([span("parent", 0, 10), span("a", 1, 5), span("b", 4, 4)])
    assert trace.query("SELECT name, depth, self_dur FROM spans ORDER BY ts").rows() == [
        ("parent", 0, 3000),
        ("a", 1, 5000),
        ("b", 1, 4000),
    ]
    assert problems(trace) == {"overlapping_spans": 1}


def test_nesting_has_no_depth_limit(read):
    depth = 100_000
    trace = read([span("f", i, 2 * (depth - i)) for i in reversed(range(depth))])
    assert trace.query("SELECT max(depth), sum(self_dur) FROM spans").rows() == [
        (depth - 1, 2000 * depth)
    ]


def test_threads_are_told_apart_and_named(read):
    trace = read(
        [
            span("a", 0, 1, tid="7"),
            span("b", 1, 1, tid=7),
            span("c", 0, 1, tid=2**40),
            span("d", 0, 1, tid=-3),
            span("e", 0, 1, pid="GPU", tid="stream 3"),
            {"ph": "X", "name": "f", "ts": 0, "dur": 1, "pid": 9},
            event("M", "thread_name", tid=7, args={"name": "worker"}),
            event("M", "process_name", args={"name": "server"}),
        ]
    )
    assert trace.query("""
        SELECT s.name, p.name, t.pid, t.tid, t.name FROM spans s
        JOIN tracks t ON t.id = s.track_id JOIN tracks p ON p.id = t.parent_id ORDER BY s.name
    """).rows() == [
        ("a", "server", 1, 7, "worker"),
        ("b", "server", 1, 7, "worker"),
        ("c", "server", 1, 2**40, None),
        ("d", "server", 1, -3, None),
        ("e", "GPU", None, None, "stream 3"),
        ("f", None, 9, 9, None),
    ]


def test_instants_go_to_the_track_of_their_scope(read):
    trace = read([event("i", "t"), event("I", "p", s="p"), event("R", "g", s="g")])
    assert dict(
        trace.query("SELECT e.name, kind FROM events e JOIN tracks t ON t.id = track_id").rows()
    ) == {"t": "thread", "p": "process", "g": "global"}


def test_counters_have_a_series_for_each_numeric_member(read):
    trace = read(
        [
            event("C", "heap", 1, args={"used": 5, "free": 2.5, "label": "x"}),
            event("C", "heap", 2, tid=2, args={"used": float("nan")}),
            event("C", "depth", 3, id=4, args={"value": 1}),
        ]
    )
    assert trace.query("SELECT name, ts, value FROM counters ORDER BY name").rows() == [
        ("depth[4]", 3000, 1),
        ("heap.free", 1000, 2.5),
        ("heap.used", 1000, 5),
    ]
    assert problems(trace) == {"bare_word": 1, "counter_not_finite": 1}


def test_async_spans_nest_only_within_their_operation(read):
    trace = read(
        [
            event("e", "request", 20, id=1, tid=2),
            event("b", "request", 0, id=1),
            event("b", "request", 2, id=2),
            event("b", "dns", 3, id=1),
            event("n", "retry", 4, id=1),
            event("e", "dns", 5, id=1),
            event("e", "request", 6, id=2),
            event("S", "old", 7, id="0x2a"),
            event("T", "old", 8, id="0x2a"),
            event("F", "old", 9, id="0x2a", pid=3),
        ]
    )
    assert trace.query("""
        SELECT s.name, ts, dur, self_dur, depth, t.name FROM spans s
        JOIN tracks t ON t.id = track_id AND kind = 'async' ORDER BY ts
    """).rows() == [
        ("request", 0, 20000, 18000, 0, "request"),
        ("request", 2000, 4000, 4000, 0, "request"),
        ("dns", 3000, 2000, 2000, 1, "request"),
        ("old", 7000, 2000, 2000, 0, "old"),
    ]
    assert trace.query("SELECT name FROM events").rows() == [("retry",)]
    assert problems(trace) == {}


@pytest.mark.parametrize("identity", [{"id": 1}, {"id2": {"local": "0x1"}}])
def test_async_ids_reused_by_another_process_stay_apart(read, identity):
    steps = [("b", 0, 1), ("b", 1, 2), ("e", 2, 1), ("e", 9, 2)]
    trace = read([event(phase, "op", ts, pid=pid, **identity) for phase, ts, pid in steps])
    assert trace.query("SELECT dur FROM spans ORDER BY ts").rows() == [(2000,), (8000,)]


def test_async_names_past_the_limit_share_a_track(read):
    names = [*(f"GET /{number}" for number in range(100_002)), "GET /0"]
    trace = read(
        [
            event(phase, name, 2 * number + late, id=number)
            for number, name in enumerate(names)
            for phase, late in (("b", 0), ("e", 3))
        ]
    )
    assert trace.query("""
        SELECT t.name, list(s.name ORDER BY ts), max(depth), sum(self_dur) FROM spans s
        JOIN tracks t ON t.id = track_id GROUP BY 1 HAVING count(*) > 1 ORDER BY 1""").rows() == [
        ("(other operations)", ["GET /100000", "GET /100001"], 0, 6000),
        ("GET /0", ["GET /0", "GET /0"], 0, 6000),
    ]
    assert trace.query("SELECT code, count FROM diagnostics").rows() == [("async_tracks_shared", 2)]


def test_flows_bind_by_time(read):
    trace = read(
        [
            event("f", "job", 30, id=1, tid=3),
            event("t", "job", 21, id=1, tid=2),
            event("s", "job", 11, id=1),
            event("f", "orphan", 12, id=2, bp="e"),
            span("outer", 10, 9),
            span("send", 11, 2),
            event("i", "relay", 21, tid=2),
            span("covers", 29, 9, tid=3),
            span("next", 33, 1, tid=3),
            span("out", 50, 1, bind_id="0x5", flow_out=True),
            span("in", 60, 1, tid=2, bind_id="0x5", flow_in=True),
        ]
    )
    assert trace.query("""
        WITH ends AS (SELECT id, name, ts FROM spans UNION ALL SELECT id, name, ts FROM events)
        SELECT a.name, b.name, f.name FROM flows f
        JOIN ends a ON a.id = from_id JOIN ends b ON b.id = to_id ORDER BY a.ts
    """).rows() == [("send", "relay", "job"), ("relay", "next", "job"), ("out", "in", None)]
    assert [(d.code, d.severity) for d in trace.diagnostics] == [("flow_without_start", "info")]


def test_flow_ids_reused_by_another_process_stay_apart(read):
    steps = [("s", 1, 1), ("s", 2, 2), ("f", 21, 1), ("f", 22, 2)]
    events = [event(phase, "job", ts, pid=pid, id=1, bp="e") for phase, ts, pid in steps]
    trace = read(events + [span(str(ts), ts, 0.5, pid=pid) for _, ts, pid in steps])
    assert trace.query("""
        SELECT a.name, b.name FROM flows
        JOIN spans a ON a.id = from_id JOIN spans b ON b.id = to_id ORDER BY 1
    """).rows() == [("1", "21"), ("2", "22")]


def test_unsorted_pairs_that_begin_together_are_reported(read):
    trace = read([event("B", "child"), event("E", ts=5), event("B", "parent"), event("E", ts=20)])
    assert problems(trace) == {"ambiguous_pairs": 1}


def test_a_broken_first_line_and_an_empty_counter_are_counted(read):
    lines = ['{"ts":1,"dur":2,"pid":1 "ph":"X"}', json.dumps(event("C", "empty"))]
    codes = [each.code for each in read("\n".join(lines)).diagnostics]
    assert codes == ["malformed_event", "counter_not_numeric"]


def test_samples_may_come_before_their_frames(read):
    trace = read(
        {
            "samples": [
                {"tid": 1, "ts": 1, "sf": 2},
                {"tid": 1, "ts": 2, "sf": "1"},
                {"tid": 1, "ts": 3, "sf": 9},
            ],
            "traceEvents": [span("run", 0, 5, pid=4), event("P", "", 4, pid=4, sf=3)],
            "stackFrames": {
                "1": {"name": "main"},
                "2": {"name": "solve", "parent": "1"},
                "3": {"name": "circle", "parent": 3},
            },
        }
    )
    assert trace.query(
        "SELECT ts, stack, pid FROM samples JOIN tracks ON id = track_id ORDER BY ts"
    ).rows() == [(1000, ["main", "solve"], 4), (2000, ["main"], 4), (4000, ["circle"], 4)]
    assert problems(trace) == {"bad_sample": 1}


def test_v8_profile_chunks_become_samples_of_the_profiled_thread(read):
    def chunk(ts, nodes, samples, deltas):
        data = {"cpuProfile": {"nodes": nodes, "samples": samples}, "timeDeltas": deltas}
        return event("P", "ProfileChunk", ts, tid=99, id="0x1", args={"data": data})

    root = {"id": 1, "callFrame": {"functionName": "(root)"}}
    leaf = {"id": 2, "parent": 1, "callFrame": {"functionName": ""}}
    trace = read(
        [
            chunk(300, [leaf], [2], [5]),
            event("P", "Profile", 90, id="0x1", args={"data": {"startTime": 100}}),
            chunk(200, [root], [1, 1], [10, 20]),
        ]
    )
    assert trace.query(
        "SELECT ts // 1000, stack, tid FROM samples JOIN tracks ON id = track_id ORDER BY ts"
    ).rows() == [(110, ["(root)"], 1), (130, ["(root)"], 1), (135, ["(root)", "(anonymous)"], 1)]


def test_keys_beside_the_events_become_metadata(read):
    trace = read(
        {
            "otherData": {"version": "9"},
            "traceEvents": [],
            "ranks": [0, 1],
            "systemTraceEvents": {"name": "ETW", "content": []},
        }
    )
    assert dict(trace.query("SELECT key, value FROM metadata").rows()) == {
        "otherData.version": "9",
        "ranks": "[0,1]",
    }
    assert problems(trace) == {"system_trace_skipped": 1}


def test_phases_without_a_table_are_counted(read):
    trace = read([event("N", "state"), event("O", "state"), event("O", "state")])
    assert {d.code: d.count for d in trace.diagnostics} == {
        "skipped_phase_N": 1,
        "skipped_phase_O": 2,
    }


def test_spans_that_sum_up_others_are_not_added_to_real_work(read):
    total = span("Total Frontend", 0, 90, tid=2, args={"count": 1, "avg ms": 0})
    profiled = span("PyTorch Profiler (0)", 0, 99, cat="Trace", pid="Spans")
    summary = read([span("Frontend", 5, 90), total, profiled]).summary()
    assert (summary.counts["spans"], [each.name for each in summary.names]) == (3, ["Frontend"])


def test_arguments_that_look_like_events_do_not_confuse_parallel_reading(tmp_path):
    decoy = json.dumps(span("decoy", 1, 1))
    args = {"events": [span("decoy", 1, 1)] * 20, "text": f"}},\n{decoy},{{"}
    path = write(tmp_path / "trace", [span("real", i, 1, args=args) for i in range(6000)])
    assert path.stat().st_size > 8 << 20
    assert rows(path, "SELECT name, count(*), count(DISTINCT args) FROM spans GROUP BY 1") == [
        ("real", 6000, 1)
    ]


def test_one_huge_argument_is_kept(read):
    trace = read(
        [span("a", 0, 1), span("big", 1, 1, args={"blob": "x" * 20_000_000}), span("b", 2, 1)]
    )
    assert trace.query("SELECT name, length(args->>'blob') FROM spans ORDER BY ts").rows() == [
        ("a", None),
        ("big", 20_000_000),
        ("b", None),
    ]
