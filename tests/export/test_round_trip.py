"""Exports that traceglass, or plain parsing, reads back to the same rows."""

import csv
import gzip
import json
import re
from collections import Counter

import pyarrow.parquet as pq
import pytest
from support import event, problems, rows, span, write

import traceglass as tg

from .traces import export, random_events

ON_TRACKS = "JOIN tracks t ON t.id = track_id"
QUERIES = {
    "spans": f"""SELECT kind, pid, tid, t.name AS track, ts, dur, depth, s.name
        FROM spans s {ON_TRACKS}""",
    "details": "SELECT ts, name, category, args FROM (FROM spans UNION ALL BY NAME FROM events)",
    "events": f"SELECT t.tid, ts, e.name FROM events e {ON_TRACKS}",
    "counters": f"SELECT t.pid, ts, c.name, value FROM counters c {ON_TRACKS}",
    "samples": f"SELECT t.tid, ts, stack FROM samples {ON_TRACKS}",
    "flows": """SELECT a.ts, a.dur, b.ts AS to_ts, b.dur AS to_dur FROM flows
        JOIN spans a ON a.id = from_id JOIN spans b ON b.id = to_id""",
}
TIMES = "SELECT name, ts, dur FROM spans"


def table(trace, sql):
    """Arguments are parsed, since one string can be escaped in several ways."""
    found = trace.query(sql).arrow().to_pylist()
    return Counter(repr(row | {"args": json.loads(row.get("args") or "{}")}) for row in found)


@pytest.mark.parametrize("seed", range(4))
def test_every_kind_of_row_comes_back_to_the_nanosecond(tmp_path, seed):
    source = write(tmp_path / "in.json", random_events(seed))
    with tg.open(source) as trace:
        expected = {name: table(trace, sql) for name, sql in QUERIES.items()}
    assert all(expected.values())
    for suffix in (".json.gz" if seed % 2 else ".json", ".pftrace"):
        (copy,), omitted = export(source, tmp_path / f"out{suffix}")
        if suffix == ".pftrace":
            assert omitted == {"flow_names": len(expected["flows"])}
        else:
            assert set(omitted) == {"unsafe_times"}
        with tg.open(copy) as trace:
            assert not problems(trace)
            for name in QUERIES:
                assert table(trace, QUERIES[name]) == expected[name], (suffix, name)


@pytest.mark.parametrize("suffix", [".json", ".pftrace", ".prof"])
def test_overlapping_spans_move_to_tracks_where_they_nest(tmp_path, suffix):
    source = write(tmp_path / "in.json", random_events(9, overlaps=True))
    (copy,), omitted = export(source, tmp_path / f"out{suffix}")
    finished = f"{TIMES} WHERE name != 'stuck' ORDER BY ALL"
    with tg.open(copy) as trace:
        assert not problems(trace)
        assert trace.query(finished).rows() == rows(source, finished)
        moved = f"SELECT count(*) FROM spans {ON_TRACKS} WHERE t.name LIKE '%(overlapping%'"
        assert trace.query(moved).rows() == [(omitted["overlapping"],)]
    assert omitted.get("unfinished") == (3 if suffix == ".prof" else None)


def test_a_prof_keeps_all_that_it_had(tmp_path, demo_of):
    source = demo_of("easy_profiler")
    (copy,), omitted = export(source, tmp_path / "out.prof")
    assert set(omitted) <= {"metadata"}
    with tg.open(source) as before, tg.open(copy) as after:
        for sql in (
            QUERIES["spans"],
            "SELECT ts, file, line, color FROM spans",
            "SELECT ts, name, category, args, color FROM events",
            "SELECT ts, name, value FROM counters",
            "SELECT ts, dur, target FROM context_switches",
        ):
            assert table(after, sql) == table(before, sql) != {}


def test_a_prof_stays_within_the_limits_of_its_reader(tmp_path):
    deep = [span("f", level - 5, 1000 - 2 * level) for level in range(300)]
    source = write(tmp_path / "in.json", [*deep, event("i", "é" * 40_000)])
    (copy,), omitted = export(source, tmp_path / "out.prof")
    assert omitted == {"too_deep": 46, "shifted": 5000, "long_text": 1}
    assert rows(copy, "SELECT min(ts), max(depth) FROM spans") == [(0, 253)]
    assert rows(copy, "SELECT name FROM events") == [("é" * 15_000,)]


def test_equal_ids_of_two_sources_stay_apart(tmp_path):
    sources = [write(tmp_path / f"{name}.json", [span(name, 0, 5)]) for name in "ab"]
    (copy,), omitted = export(sources, tmp_path / "out.json")
    assert omitted == {"renumbered": 1}
    assert rows(copy, f"SELECT count(DISTINCT pid), max(depth) FROM spans {ON_TRACKS}") == [(2, 0)]


@pytest.mark.parametrize("suffix", [".json", ".parquet"])
def test_cuts_by_time_track_name_and_duration(tmp_path, suffix):
    source = write(tmp_path / "in.json", random_events(1))
    opening = {"start": "12us", "end": "45us", "tracks": ["app 1"]}
    (copy,), _ = export(
        source,
        tmp_path / f"out{suffix}",
        opening=opening,
        names=["*A*", "f[int]"],
        min_duration=300,
    )
    cut = f"{TIMES} WHERE (name ILIKE '%a%' OR name = 'f[int]') AND dur >= 300"
    if suffix == ".json":
        found = rows(copy, TIMES)
    else:
        found = [
            tuple(r.values()) for r in pq.read_table(copy).select(["name", "ts", "dur"]).to_pylist()
        ]
    assert sorted(found) == sorted(rows(source, cut, **opening)) != []


def test_parts_stay_under_their_size_and_add_up_to_the_whole(tmp_path):
    source = write(tmp_path / "in.json", random_events(2, frames=20))
    stale = write(tmp_path / "out.part099.json.gz", "")
    parts, omitted = export(source, tmp_path / "out.json.gz", split="20kB", overwrite=True)
    assert len(parts) > 3
    assert not stale.exists()
    assert all(len(gzip.decompress(part.read_bytes())) <= 20_000 for part in parts)
    spans, flows = [], 0
    for part in parts:
        with tg.open(part) as trace:
            assert problems(trace) == {}
            own = trace.query(f"{TIMES} ORDER BY ts").rows()
            flows += len(trace.query("FROM flows"))
        assert not spans or spans[-1][1] < own[0][1]
        spans += own
    assert Counter(spans) == Counter(rows(source, TIMES))
    assert flows + omitted["cut_flows"] == len(rows(source, "FROM flows"))


def test_folded_stacks_hold_self_times_or_samples(tmp_path):
    events = [span("main", 0, 10), span("a;b", 1, 2), span("a;b", 5, 3), event("P", sf=1)]
    source = write(tmp_path / "in.json", {"traceEvents": events, "stackFrames": {1: {"name": "f"}}})
    (copy,), omitted = export(source, tmp_path / "out.folded")
    assert copy.read_text() == "thread 1;main 5000\nthread 1;main;a:b 5000\n"
    assert omitted == {"rows.samples": 1, "folded_names": 1}
    (copy,), _ = export(source, tmp_path / "samples.folded", tables="samples")
    assert copy.read_text() == "thread 1;f 1\n"


def test_no_folded_stack_ends_in_what_reads_as_a_count(tmp_path):
    names = ["frame 12", "at 1.5 ", "12", "h264", "wait ..."]
    source = write(tmp_path / "in.json", [span(name, at, 1) for at, name in enumerate(names)])
    (copy,), omitted = export(source, tmp_path / "out.folded")
    written = ["frame_12", "at_1.5 ", "12", "h264", "wait ..."]
    assert copy.read_text().splitlines() == [f"thread 1;{name} 1000" for name in written]
    assert omitted == {"folded_names": 2}


def test_json_avoids_what_the_viewers_refuse(tmp_path):
    """Perfetto stops at a string that ends in a backslash; chrome://tracing wants a `cat`."""
    texts = ["C:\\", "two\\\\", 'in\\"side']
    events = [span(text, at, 1, args={text: text}) for at, text in enumerate(texts)]
    events += [event(phase, "load", ts, id=1) for ts, phase in enumerate("bne")]
    source = write(tmp_path / "in.json", {"traceEvents": events, "folder": texts[0]})
    (copy,), _ = export(source, tmp_path / "out.json")
    assert not re.search(r'\\"[,:}]', copy.read_text())
    document = json.loads(copy.read_text())
    found = document["traceEvents"]
    assert [(e["name"], e["args"]) for e in found if e["ph"] == "X"] == [(t, {t: t}) for t in texts]
    assert [e["cat"] for e in found if e["ph"] in "bne"] == [""] * 3
    assert document["otherData"] == {"folder": texts[0]}
    categories = "SELECT name, category FROM spans ORDER BY ALL"
    assert rows(copy, categories) == rows(source, categories)


@pytest.mark.parametrize(("ts", "offset"), [(-5, "5us"), (17 * 10**14, "-1700000000s")])
def test_times_that_perfetto_drops_from_json_are_counted(tmp_path, ts, offset):
    source = write(tmp_path / "in.json", [span("f", ts, 1)])
    assert export(source, tmp_path / "out.json")[1] == {"unsafe_times": 1}
    assert export(source, tmp_path / "moved.json", opening={"offsets": {0: offset}})[1] == {}


def test_speedscope_events_balance_and_give_the_spans(tmp_path):
    source = write(tmp_path / "in.json", random_events(3, start=0, overlaps=True))
    (copy,), _ = export(source, tmp_path / "out.speedscope.json")
    document = json.loads(copy.read_text())
    names = [frame["name"] for frame in document["shared"]["frames"]]
    spans, samples = [], []
    for profile in document["profiles"]:
        stack, events = [], profile.get("events", [])
        assert [each["at"] for each in events] == sorted(each["at"] for each in events)
        for each in events:
            if each["type"] == "O":
                stack.append(each)
                continue
            opened = stack.pop()
            assert opened["frame"] == each["frame"]
            spans.append((names[each["frame"]], opened["at"], each["at"] - opened["at"]))
        assert stack == []
        samples += [([names[frame] for frame in each],) for each in profile.get("samples", [])]
    finished = rows(source, f"{TIMES} WHERE dur IS NOT NULL")
    assert sorted(each for each in spans if each[0] != "stuck") == sorted(finished)
    assert sorted(samples) == sorted(rows(source, "SELECT stack FROM samples"))


def test_csv_is_one_table_or_a_folder_and_holds_no_formula(tmp_path):
    source = write(tmp_path / "in.json", [span("=1+1", 1, 2, args={"n": 1}), event("i", "mark")])
    (file,), omitted = export(source, tmp_path / "out.csv")
    (row,) = csv.DictReader(file.read_text().splitlines())
    assert [row[key] for key in ("name", "dur", "args", "tid")] == ["'=1+1", "2000", '{"n":1}', "1"]
    assert omitted == {"rows.events": 1}
    (folder,), omitted = export(source, tmp_path / "tables", to="csv")
    assert "mark" in (folder / "events.csv").read_text()
    assert omitted == {}


def test_typed_tables_become_spans_and_instants_with_their_fields(tmp_path, demo_of):
    source = demo_of("kernel")
    opening = {"end": "20ms"}
    (copy,), omitted = export(source, tmp_path / "out.pftrace", opening=opening)
    switches = "SELECT ts, args->>'next_comm' FROM {} WHERE name = 'sched_switch' ORDER BY ALL"
    expected = rows(source, switches.format("kernel_events"), **opening)
    assert rows(copy, switches.format("events")) == expected != []
    runs = rows(source, "SELECT ts, dur, pid::TEXT FROM task_runs ORDER BY ALL", **opening)
    found = "SELECT ts, dur, args->>'pid' FROM spans WHERE args LIKE '%from_switch%' ORDER BY ALL"
    assert rows(copy, found) == runs
    assert omitted["rows.wakeups"] == len(rows(source, "FROM wakeups", **opening))
