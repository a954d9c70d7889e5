import csv
import io
import json
import time

import pytest
import toy_format
from easy_profiler.prof import Prof
from support import event, run, span, write

import traceglass as tg
from analyses.traces import US, Region, calls, dicts, outline, sampled, thread_name, write_opencv

PROGRAM = calls("main(load:10(read:20) work(step:2(read:4) step:3 step:4))")


def test_the_three_modes(opened):
    trace = opened(PROGRAM)
    assert outline(trace.tree(), "count", "total", "parent_share") == [
        ("main", 1, 45 * US, None),
        (".load", 1, 30 * US, 30 / 45),
        ("..read", 1, 20 * US, 20 / 30),
        (".work", 1, 14 * US, 14 / 45),
        ("..step", 3, 13 * US, 13 / 14),
        ("...read", 1, 4 * US, 4 / 13),
    ]
    assert outline(trace.tree("bottom-up", focus="read", depth=2), "self", "hidden") == [
        ("read", 24 * US, 0),
        (".load", 20 * US, 1),
        (".step", 4 * US, 1),
    ]
    assert outline(trace.tree("flat", limit=2), "self", "mean") == [
        ("read", 24 * US, 12 * US),
        ("load", 10 * US, 30 * US),
    ]


def test_a_limit_keeps_the_heaviest_rows_and_a_search_the_paths_to_a_name(opened):
    trace = opened(PROGRAM)
    assert outline(trace.tree(limit=3), "hidden") == [("main", 1), (".load", 0), ("..read", 0)]
    assert outline(trace.tree(search="STE")) == [("main",), (".work",), ("..step",), ("...read",)]


def test_threads_apart_or_chosen(opened):
    trace = opened([thread_name("ui"), thread_name("io", 2), *calls("a:3"), *calls("a b:8", tid=2)])
    assert outline(trace.tree("flat", per_thread=True), "total", "thread_share") == [
        ("io 2", 9 * US, 1),
        (".b", 8 * US, 8 / 9),
        (".a", US, 1 / 9),
        ("ui 1", 3 * US, 1),
        (".a", 3 * US, 1),
    ]
    assert outline(trace.tree(tracks="ui"), "total") == [("a", 3 * US)]


def test_the_frame_is_the_span_so_named_if_there_is_one(opened):
    rows = dicts(opened(calls("main:50(Frame(draw:4) Frame(draw:4))")).tree("flat", focus="draw"))
    assert rows[0]["frame_share"] == 0.8


def test_an_analysis_stays_within_what_was_opened(opened):
    trace = opened(calls("a:10 b:10 c:10"), start="10us")
    assert outline(trace.tree(end="20us")) == [("b",)]


def test_sources_are_summed_by_name_at_their_offsets(tmp_path):
    one, two = (write(tmp_path / name, calls("a:10(b)")) for name in ("1.json", "2.json"))
    with tg.open(one, two, offsets={1: "1ms"}) as trace:
        assert outline(trace.tree(), "count") == [("a", 2), (".b", 2)]
        (row, _) = dicts(trace.tree(start="500us"))
        assert (row["count"], row["longest_id"]) == (1, 10**12)


def test_a_saved_range_keeps_its_self_times(opened, tmp_path):
    opened(PROGRAM, start="35us").save(tmp_path / "end.tg")
    assert outline(opened(tmp_path / "end.tg").tree(), "count", "self") == [
        ("main", 1, US),
        (".work", 1, US),
        ("..step", 3, 9 * US),
        ("...read", 1, 4 * US),
    ]


def test_shares_of_self_time_are_the_summarys_where_calls_overlap(opened):
    trace = opened([span("main", 0, 100), span("a", 0, 75), span("b", 50, 50)])
    assert outline(trace.tree("flat", limit=1), "self_share") == [("a", 0.6)]
    summary = trace.summary()
    assert summary.names[0].self / summary.self_total == 0.6
    assert "60% of all self time" in trace.diagnose()[-1].message


def test_durations_past_32_bits(opened):
    seconds = [1, 9, 2, 7, 5, 3]
    trace = opened([span("a", 10**7 * i, 10**6 * each) for i, each in enumerate(seconds)])
    assert outline(trace.tree(), "median", "p99") == [("a", 4e9, 9 * 10**9)]


def test_very_deep_recursion(opened):
    depth = 50_000
    trace = opened([span("f", level, 2 * (depth - level)) for level in range(depth)])
    assert outline(trace.tree("flat"), "count", "total") == [("f", depth, 2 * depth * US)]
    assert trace.tree().arrow()["depth"][-1].as_py() == depth - 1
    assert dicts(trace.tree("bottom-up"))[-1]["hidden"] == 1
    assert dicts(trace.loops(limit=100))[0]["total"] == 2 * depth * US


def test_samples(opened):
    trace = opened(sampled(["main a b"] * 3 + ["main a a"] * 2 + ["main", "main b"]))
    assert outline(trace.tree(), "total", "self", "median") == [
        ("main", 7, 1, None),
        (".a", 5, 0, None),
        ("..b", 3, 3, None),
        ("..a", 2, 2, None),
        (".b", 1, 1, None),
    ]
    assert outline(trace.tree(depth=2), "start", "end") == [
        ("main", 0, 6 * US),
        (".a", 0, 4 * US),
        (".b", 6 * US, 6 * US),
    ]
    assert outline(trace.tree("flat", start="1us"), "self", "total") == [
        ("b", 3, 3),
        ("a", 2, 4),
        ("main", 1, 6),
    ]
    assert outline(trace.tree("bottom-up", focus="b", depth=2), "self") == [
        ("b", 4),
        (".a", 3),
        (".main", 1),
    ]


def test_a_followed_trace_in_several_segments(tmp_path):
    log = write(tmp_path / "log", "toy\n0 1 begin main\n1 1 span a 2\n1 2 span b 1\n")
    with tg.open(log, follow=True) as trace:
        for lines in ("5 1 span a 4\n6 2 span b 1\n", "10 1 span c 1\n20 1 end\ndone\n"):
            with log.open("a") as file:
                file.write(lines)
            trace.refresh()
        assert trace.query("SELECT format FROM sources").rows() == [(toy_format.FORMAT.name,)]
        totals = dict(trace.query("SELECT name, sum(dur) FROM spans GROUP BY name").rows())
        assert outline(trace.tree(), "count", "total") == [
            (name, count, totals[name.strip(".")])
            for name, count in (("main", 1), (".a", 2), (".c", 1), ("b", 2))
        ]


def test_tags_and_skipped_calls(opened, tmp_path):
    nested = Region("ipp", 10, 40, [Region("ipp_inner", 20, 10, is_ipp=True)], is_ipp=True)
    shallow = Region("blur", 100, 50, end_fields=",skip=7,tOCL=30")
    trace = opened(write_opencv(tmp_path, [Region("resize", 0, 60, [nested]), shallow]))
    assert outline(trace.tree(depth=2), "tag:IPP", "tag_self:IPP", "tag:OpenCL", "skipped") == [
        ("resize", 40, 0, 0, 0),
        (".ipp", 40, 30, 0, 0),
        ("blur", 0, 0, 30, 7),
    ]


def test_arguments_of_other_formats_are_not_taken_for_figures(opened):
    trace = opened([span("a", 0, 5, args={"tag": "div", "skipped": 1})])
    assert not {"tag:div", "skipped"} & set(trace.tree().columns)


def test_time_off_the_cpu_from_context_switches(opened, tmp_path):
    prof = Prof()
    main = prof.thread().block("read", 120, 160).block("frame", 100, 200)
    for begin, end in ((90, 110), (150, 170), (300, 400)):
        main.switch(begin, end, 9, "other")
    trace = opened(write(tmp_path / "run.prof", bytes(prof)))
    assert outline(trace.tree(), "on_cpu", "off_cpu") == [
        ("frame", 70, 30),
        (".read", 30, 10),
    ]


def test_time_off_the_cpu_from_the_recorder(opened, tmp_path):
    with tg.record(tmp_path / "run.tgr", off_cpu="span"), tg.span("sleep"):
        time.sleep(0.02)
    trace = opened(tmp_path / "run.tgr")
    ((dur, off),) = trace.query("SELECT dur, (args->>'off_cpu_ns')::BIGINT FROM spans").rows()
    assert outline(trace.tree(), "on_cpu", "off_cpu") == [("sleep", dur - off, off)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "sideways"}, "top-down, bottom-up, flat"),
        ({"focus": "Load"}, "Did you mean 'load'"),
        ({"strict": True, "clip": True}, "only one"),
        ({"start": "5us", "end": "2us"}, "is empty"),
        ({"tracks": "nobody"}, "no track matches"),
        ({"limit": 0}, "at least 1"),
    ],
)
def test_mistakes_are_explained(opened, options, message):
    with pytest.raises(tg.UsageError, match=message):
        opened(PROGRAM).tree(**options)


def test_a_trace_with_no_spans(opened):
    trace = opened([event("i", "mark")])
    assert (len(trace.tree()), len(trace.loops()), len(trace.parallel())) == (0, 0, 0)
    assert "median" in trace.tree().columns


def test_the_command_line(tmp_path, printed):
    path = write(tmp_path / "t.json", [*PROGRAM, span("=\x1b[31m;", 50, 99)])
    table = printed("tree", path, "--limit", "3").splitlines()
    assert table[1].startswith("99.0 µs  68.8%") and table[1].endswith("=\\u001b[31m;")
    assert table[3].endswith("    load  (+1)")
    arguments = ["--mode", "flat", "--end", "31us", "--strict", "--columns", "count,self"]
    assert json.loads(printed("tree", path, *arguments, "--format", "json"))[:2] == [
        {"parent": None, "depth": 0, "name": "read", "count": 1, "self": 20 * US},
        {"parent": None, "depth": 0, "name": "load", "count": 1, "self": 10 * US},
    ]
    rows = list(csv.DictReader(io.StringIO(printed("tree", path, "--format", "csv"))))
    assert (rows[0]["name"], rows[0]["p99"], len(rows)) == ("'=\x1b[31m;", "99000", 7)
    assert "frame_share" in run("tree", path, "--columns", "nope", status=2).stderr
