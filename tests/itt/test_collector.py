"""`record --itt` on a program that uses most of ITT."""

import json
from collections import Counter
from pathlib import Path

import pytest
from recorder.toolchain import compile_to
from support import problems, run

import traceglass as tg

PROGRAM = Path(__file__).with_name("programs") / "user.c"


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("itt")
    program = compile_to(folder / "user", PROGRAM, "-rdynamic", "-pthread", "-ldl")
    run("record", "--itt", "-o", folder / "run.tgr", "--", program, status=137)
    with tg.open(folder / "run.tgr") as trace:
        yield trace


def spans_on(trace, kind, columns):
    return trace.query(
        f"""SELECT s.name, {columns} FROM spans s JOIN tracks t ON t.id = s.track_id
            LEFT JOIN spans p ON p.id = s.parent_id WHERE t.kind = '{kind}' ORDER BY s.ts"""
    ).rows()


def test_tasks_have_their_parents_and_outlive_a_crash(trace):
    assert spans_on(trace, "thread", "s.category, t.name, p.name, s.dur IS NOT NULL") == [
        ("job", "app", "user", None, True),
        ("inner", "app", "user", "job", True),
        ("child by id", "app", "helper", "job", True),
        ("child by relation", "app", "helper", "job", True),
        ("worker", "app", "user", None, True),
        ("event", "event", "user", None, True),
        ("stuck", "app", "user", None, False),
        ("resumed", "app", "user", "stuck", True),
    ]
    assert problems(trace) == {}


def test_metadata_and_relations_become_arguments(trace):
    found = spans_on(trace, "thread", "s.args::VARCHAR")
    assert {name: json.loads(args) for name, args in found if args != "{}"} == {
        "job": {"id": "1", "offsets": [-1, 2]},
        "inner": {"file": "a.png", "ratio": 0.5},
        "child by relation": {"is_dependent_on": "3:4:5"},
        "worker": {"is_child_of": "2"},
    }
    assert trace.query("SELECT value FROM metadata WHERE key = 'threads'").rows() == [("4",)]


def test_what_does_not_nest_gets_tracks_of_its_own(trace):
    found = spans_on(trace, "async", "t.name, s.depth, s.dur")
    assert sorted(span[:3] for span in found) == [
        ("app", "app frames", 0),
        ("app", "app frames", 0),
        ("first", "app tasks", 0),
        ("on the device", "ITT tasks with their own times", 0),
        ("queued", "queue 1", 0),
        ("region", "app regions", 0),
        ("second", "app tasks", 0),
    ]
    durations = {name: dur for name, _, _, dur in found}
    assert (durations["on the device"], durations["app"]) == (3_000_000, 777)
    assert None not in durations.values()


def test_counters_hold_sums_and_domains_stay_apart(trace):
    assert trace.query(
        "SELECT name, list(value ORDER BY ts) FROM counters GROUP BY 1 ORDER BY 1"
    ).rows() == [
        ("load", [1.5]),
        ("queue", [5, 4, 5]),
        ("queue (other)", [9]),
    ]


def test_markers_events_and_frames_are_instants(trace):
    assert trace.query("SELECT name, category FROM events ORDER BY ts").rows() == [
        ("marker", "app"),
        ("event", "event"),
        ("app", "frame"),
        ("app", "frame"),
    ]


def test_rough_use_harms_neither_the_program_nor_the_recording(tmp_path):
    program = compile_to(tmp_path / "rough", PROGRAM.with_name("rough.c"), "-pthread", "-ldl")
    assert run("record", "--itt", "-o", tmp_path / "run.tgr", "--", program).stdout == "done\n"
    with tg.open(tmp_path / "run.tgr") as trace:
        ended = Counter(span[:2] for span in spans_on(trace, "async", "t.name, s.dur") if span[2])
        assert ended["ends in a pause", "app tasks"] == 1
        assert ended["in a child", "app regions"] == 20
        assert ended["on a track", "made in a pause"] == 21
        on_threads = Counter(name for name, _ in spans_on(trace, "thread", "s.dur"))
        assert [on_threads[name] for name in ("at exit", "at thread exit", "forking")] == [1, 1, 20]
        assert problems(trace) == {}
