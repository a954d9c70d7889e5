import os
import subprocess
import sys

import pytest

import traceglass as tg
from python_recorder.programs import Recorded, run_python, save, traced_app


def test_recordings_follow_one_another_and_leave_the_environment_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    before = dict(os.environ)
    with tg.span("from before"):
        for name in ("first", "second"):
            with tg.record(f"~/new/{name}.tgr", off_cpu="span") as recording, tg.span(name):
                pass
            assert recording.path == tmp_path / "new" / f"{name}.tgr"
    assert dict(os.environ) == before
    for name in ("first", "second"):
        recorded = Recorded(tmp_path / "new" / f"{name}.tgr")
        assert recorded.rows("SELECT name, (args->>'cpu_ns') NOTNULL FROM spans") == [(name, True)]
        assert recorded.problems == {}


def test_an_unwritable_path_costs_one_line(tmp_path, capfd):
    (tmp_path / "file").touch()
    with tg.record(tmp_path / "file" / "run.tgr", calls=True), tg.span("work"):
        print("ran")
    out, err = capfd.readouterr()
    assert out == "ran\n"
    assert err.count("\n") == 1 and "cannot record to" in err and "run.tgr" in err


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"ring": "lots"}, "ring: expected a size"),
        ({"depth": 0}, "depth must be 1 or more"),
        ({"min_duration": "5"}, "is not a time"),
        ({"min_duration": 0.001}, "such as 10us"),
    ],
)
def test_a_bad_option_is_refused(option, message, tmp_path):
    with pytest.raises(tg.UsageError, match=message), tg.record(tmp_path / "run.tgr", **option):
        pass
    assert not (tmp_path / "run.tgr").exists()


def test_a_ring_keeps_the_newest_and_a_snapshot_keeps_them_for_good(tmp_path):
    def spin(name):
        for _ in range(400_000):
            with tg.span(name):
                pass

    with tg.record(tmp_path / "run.tgr", ring="1MB"):
        spin("old")
        spin("middle")
        first = tg.snapshot()
        spin("new")
        assert tg.snapshot() == tmp_path / "run.snapshot-2.tgr"
    assert Recorded(first).column("SELECT DISTINCT name FROM spans") == ["middle"]
    assert Recorded(tmp_path / "run.tgr").column("SELECT DISTINCT name FROM spans") == ["new"]


def test_calls_are_traced_in_the_block_alone_and_in_threads_that_were_running(tmp_path):
    source = """
        import threading, traceglass as tg
        def early(): pass
        def work(): pass
        def other(): pass
        def worker():
            turn.wait(); work(); turn.wait()
        turn = threading.Barrier(2)
        thread = threading.Thread(target=worker, name="old")
        thread.start()
        early()
        with tg.record("one.tgr", include=["work", "early"]):
            turn.wait(); work(); other(); turn.wait()
        work()
        with tg.record("two.tgr", calls=True):
            work(); other()
    """
    save(tmp_path, source)
    run_python(tmp_path, "app.py")
    assert Recorded(tmp_path / "one.tgr").outlines() == {"MainThread": "work", "old": "work"}
    assert Recorded(tmp_path / "two.tgr").outlines()["MainThread"] == "work other"


def test_a_child_joins_the_recording_with_the_same_filters(tmp_path):
    child = save(tmp_path, "def work(): pass\ndef other(): pass\nwork(); other()")
    with tg.record(tmp_path / "run.tgr", include="work"):
        subprocess.run([sys.executable, child], env=dict(os.environ), check=True)
    assert Recorded(tmp_path / "run.tgr").column("SELECT name FROM spans") == ["work"]


def test_under_the_launcher_a_program_still_gets_its_own_file(tmp_path):
    source = """
        import traceglass as tg
        def later(): pass
        with tg.record("own.tgr", calls=True), tg.span("marked"): pass
        later()
    """
    assert traced_app(tmp_path, source).outlines() == {"MainThread": "marked later"}
    assert Recorded(tmp_path / "own.tgr").outlines() == {"MainThread": "marked"}
