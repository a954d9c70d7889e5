"""Several sources, selections, and results in Python."""

import pytest
from support import event, rows, span, write

import traceglass as tg

NAMES = "SELECT name FROM spans ORDER BY ts, depth"


@pytest.fixture
def path(tmp_path):
    return write(
        tmp_path / "cpu.json",
        [
            event("M", "thread_name", args={"name": "Main"}),
            event("M", "thread_name", tid=2, args={"name": "Worker 1"}),
            span("long", 1000, 9000),
            span("early", 1000, 1000),
            span("middle", 5000, 1000, bind_id=1, flow_out=True),
            span("work", 5500, 100, tid=2, bind_id=1, flow_in=True),
            event("B", "stuck", 3000, tid=3),
            event("i", "mark", 8000),
            event("C", "depth", 5000, args={"value": 1}),
        ],
    )


@pytest.mark.parametrize(
    ("selection", "names"),
    [
        ({"start": "1ms", "end": "4ms"}, ["long", "stuck"]),
        ({"start": "-4.5ms"}, ["long", "stuck", "middle", "work"]),
        ({"end": "@2000000"}, ["long", "early"]),
        ({"start": 5_600_000}, ["long", "stuck", "middle"]),
        ({"tracks": "work*"}, ["work"]),
        ({"tracks": ["3", "Main"], "start": "8ms"}, ["long", "stuck"]),
    ],
)
def test_a_selection_applies_to_queries_and_to_a_saved_store(path, tmp_path, selection, names):
    trace = tg.open(path, **selection)
    assert [name for (name,) in trace.query(NAMES).rows()] == names
    assert trace.summary().counts["spans"] == len(names)
    assert trace.summary().counts["flows"] == ("work" in names and "middle" in names)
    trace.save(tmp_path / "part.tg")
    for table in ("tracks", "spans", "events", "counters", "flows", "diagnostics"):
        sql = f"SELECT * FROM {table} ORDER BY ALL"
        assert rows(tmp_path / "part.tg", sql) == trace.query(sql).rows()


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"start": "5"}, "a number and a unit"),
        ({"start": "2s"}, "holds none of the trace"),
        ({"tracks": "Mian"}, "'Main'"),
        ({"offsets": {"gpu.json": "1ms"}}, r"0 \(cpu\.json\)"),
        ({"threads": 0}, "1 to 1024"),
    ],
)
def test_a_selection_that_makes_no_sense_says_so(path, selection, message):
    with pytest.raises(tg.UsageError, match=message):
        tg.open(path, **selection)


def test_equal_pids_in_two_sources_stay_apart(path, tmp_path):
    tg.open(path).save(tmp_path / "copy.tg")
    trace = tg.open(path, tmp_path / "copy.tg", offsets={1: "-1ms"})
    assert trace.query("""
        SELECT t.source_id, t.pid, a.ts, parent.name, b.name FROM flows
        JOIN spans a ON a.id = from_id JOIN spans b ON b.id = to_id
        JOIN spans parent ON parent.id = a.parent_id JOIN tracks t ON t.id = b.track_id ORDER BY 1
    """).rows() == [(0, 1, 5_000_000, "long", "work"), (1, 1, 4_000_000, "long", "work")]


def test_sources_line_up_by_wall_clock_and_a_store_keeps_their_offsets(tmp_path):
    first = write(tmp_path / "a", {"traceEvents": [span("a", 1, 1)], "baseTimeNanoseconds": 10**18})
    second = write(
        tmp_path / "b", {"traceEvents": [span("b", 1, 1)], "beginningOfTime": 10**15 + 7}
    )
    times = "SELECT ts FROM spans ORDER BY name"
    assert rows(second, times) == [(1000,)]
    both = tg.open(first, second)
    assert both.query(times).rows() == [(1000,), (8000,)]
    assert [each.code for each in both.diagnostics] == ["aligned_by_wall_clock"]
    tg.open(first, second, offsets={"b": 5}).save(tmp_path / "both.tg")
    assert rows(tmp_path / "both.tg", times) == [(1000,), (8005,)]
    third = write(tmp_path / "c", {"traceEvents": [span("c", 1, 1)], "beginningOfTime": 10**15 + 9})
    assert [ts for (ts,) in tg.open(third, tmp_path / "both.tg").query(times).rows()] == [
        1000,
        8005,
        10_000,
    ]


def test_results_stay_exact_in_every_library(tmp_path):
    path = write(tmp_path / "trace", '[{"ph":"i","name":"it\'s","ts":1750000000000000.001}]')
    result = tg.open(path).query(
        "SELECT sum(ts) AS total FROM events WHERE name = ? UNION ALL SELECT NULL ORDER BY 1",
        ["it's"],
    )
    exact = 1750000000000000001
    assert (result.columns, len(result), result.rows()) == (["total"], 2, [(exact,), (None,)])
    assert result.arrow()["total"].to_pylist() == result.pl()["total"].to_list() == [exact, None]
    assert (str(result.df()["total"].dtype), result.df()["total"][0]) == ("Int64", exact)


def test_the_summary_says_where_the_time_went(path):
    summary = tg.open(path).summary(top=2)
    assert (summary.start, summary.end, summary.self_total) == (10**6, 10**7, 9_100_000)
    assert [(n.name, n.self, n.total) for n in summary.names] == [
        ("long", 7 * 10**6, 9 * 10**6),
        ("early", 10**6, 10**6),
    ]
    assert (summary.counts["threads"], summary.counts["unfinished"]) == (3, 1)
    assert summary.tracks[0].name == "Main 1"


def test_errors_of_sql_and_of_a_closed_trace(path):
    with tg.open(path) as trace, pytest.raises(tg.QueryError, match="nope"):
        trace.query("SELECT nope FROM spans")
    with pytest.raises(tg.UsageError, match="closed"):
        trace.query("SELECT 1")


def test_the_tables_keep_their_columns(path):
    promised = {
        "tracks": "id parent_id source_id kind name pid tid cpu unit description derived",
        "spans": "id track_id parent_id ts dur self_dur depth name category file line color args",
        "events": "id track_id ts name category args file line color",
        "counters": "track_id ts name value",
        "flows": "from_id to_id name",
        "samples": "track_id ts stack",
        "losses": "track_id ts dur count",
        "diagnostics": "code severity count message source_id",
        "metadata": "key value source_id",
        "sources": "id name format clock tick_ns offset_ns",
    }
    trace = tg.open(path)
    assert {table: " ".join(trace.query(f"FROM {table}").columns) for table in promised} == promised
