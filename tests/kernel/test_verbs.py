"""`diagnose`, `record --ftrace`, `doctor`, and a kernel trace beside a recording."""

import json
import os
import re
import sys
import time
from pathlib import Path

import pytest
from support import rows, run

import traceglass as tg
from kernel.traces import US, Event, mark, switch, wake, write_dat, write_text

# It stands in for trace-cmd: it notes its options, runs the command, and saves a prepared trace.
FAKE_TRACE_CMD = """#!/bin/sh
folder=${0%/*}
echo "$@" > "$folder/options"
if [ -n "$REFUSE" ]; then echo "trace-cmd: Permission denied" >&2; exit 255; fi
while [ "$1" != -o ]; do shift; done
output=$2
shift 2
echo on > "$folder/state"
"$@"
echo off > "$folder/state"
/bin/cp "$folder/trace.dat" "$output"
"""


def findings(path):
    return json.loads(run("diagnose", path, "--format", "json").stdout)["findings"]


def test_diagnose_names_the_worst_wait_and_what_ran_instead(tmp_path):
    events = [
        switch(0, 0, 0, 7),
        wake(1_000, 0, 7, 8),
        switch(21_000, 0, 7, 9),
        wake(22_000, 0, 9, 7),
        switch(26_000, 0, 9, 8),
        switch(26_500, 0, 8, 7),
    ]
    worst, second = [
        f for f in findings(write_text(tmp_path, events)) if f["kind"] == "wakeup_latency"
    ]
    assert (worst["subject"], worst["severity"]) == ("task 8", "warning")
    assert (worst["ts"], worst["dur"]) == (1_000 * US, 25_000 * US)
    instead = [(each["pid"], each["time_ns"]) for each in worst["evidence"]["ran_instead"]]
    assert instead == [(7, 20_000 * US), (9, 5_000 * US)]
    assert "higher priority than task 7-7" in worst["advice"]
    assert (second["subject"], second["severity"], second["dur"]) == ("task 7", "info", 4_500 * US)


@pytest.fixture(scope="module")
def demo(demo_of):
    return demo_of("kernel")


def test_diagnose_finds_the_interrupt_in_the_demo(demo):
    with tg.open(demo) as trace:
        first = trace.diagnose()[0]
    assert (first.kind, first.subject) == ("wakeup_latency", "audio mixer")
    assert first.advice.startswith("nvme0q2")


def test_diagnose_says_what_to_record_if_there_are_no_wakeups(tmp_path):
    with tg.open(write_text(tmp_path, [Event(1, 0, 0, "cpu_idle", (1, 0))])) as trace:
        assert "sched_switch" in trace.diagnose()[0].advice


@pytest.fixture
def fake(tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "trace-cmd").write_text(FAKE_TRACE_CMD)
    (folder / "trace-cmd").chmod(0o755)
    write_dat(folder, [mark(1, 0, 7, "hello")], clock="mono")
    return folder


def record(folder, *arguments, status=0, **variables):
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"} | variables
    return run("record", *arguments, status=status, env=environment, cwd=folder.parent)


def test_record_traces_the_kernel_around_the_program(fake):
    program = "import sys; print(open('bin/state').read(), end=''); sys.exit(3)"
    done = record(
        fake,
        "--ftrace-event",
        "block",
        "-o",
        "run.tgr",
        "--",
        sys.executable,
        "-c",
        program,
        status=3,
    )
    assert (done.stdout, (fake / "state").read_text()) == ("on\n", "off\n")
    assert "traceglass view run.dat run.tgr" in done.stderr
    options = (fake / "options").read_text()
    assert all(part in options for part in ("record -C mono", "-e sched:sched_switch", "-e block"))
    assert rows(fake.parent / "run.dat", "SELECT info FROM kernel_events") == [("hello",)]


def test_record_to_a_dat_keeps_only_the_kernel(fake):
    record(fake, "--ftrace", "-o", "only.dat", "--", sys.executable, "-c", "pass")
    assert [path.name for path in fake.parent.glob("only*")] == ["only.dat"]


def test_record_explains_a_refusal_and_runs_nothing(fake):
    done = record(fake, "--ftrace", "--", "echo", "ran", status=2, REFUSE="1")
    assert "Permission denied" in done.stderr
    assert not done.stdout


def test_record_leaves_another_file_alone(fake):
    (fake.parent / "echo.dat").write_text("measurements")
    assert "not a kernel trace" in record(fake, "--ftrace", "--", "echo", status=2).stderr


def test_record_and_doctor_say_how_to_get_trace_cmd(tmp_path):
    assert (
        "apt install trace-cmd"
        in record(tmp_path, "--ftrace", "--", "/bin/true", status=2, PATH="").stderr
    )
    assert "trace-cmd" in run("doctor", env=os.environ | {"PATH": ""}).stdout


@pytest.fixture
def recording(tmp_path):
    """With the monotonic and the wall-clock time, in microseconds, of a moment inside its span."""
    with tg.record(tmp_path / "run.tgr"), tg.span("work"):
        time.sleep(0.01)
        now = time.monotonic_ns() // US, time.time_ns() // US
        time.sleep(0.01)
    return tmp_path / "run.tgr", *now


INSIDE = """
    SELECT k.ts BETWEEN s.ts AND s.ts + s.dur FROM kernel_events k, spans s WHERE s.name = 'work'"""


def test_a_kernel_trace_lines_up_with_a_recording_by_clock(tmp_path, recording):
    path, monotonic, _ = recording
    with tg.open(path, write_dat(tmp_path, [mark(monotonic, 0, 7, "x")], clock="mono")) as trace:
        assert trace.query(INSIDE).rows() == [(True,)]
        assert trace.query("SELECT common_comm, buf FROM kernel.print").rows() == [("<...>", "x")]
        assert [each.code for each in trace.diagnostics if "aligned" in each.code] == [
            "aligned_by_clock"
        ]


def test_or_by_date(tmp_path, recording):
    path, _, wall = recording
    kernel = write_dat(tmp_path, [mark(5, 0, 7, "x")], options=[(1, b"%#x\0" % (wall - 5))])
    with tg.open(kernel, path) as trace:
        assert trace.query(INSIDE).rows() == [(True,)]


def test_or_by_a_given_offset(tmp_path, recording):
    path, monotonic, _ = recording
    kernel = write_text(tmp_path, [mark(5, 0, 7, "x")])
    with tg.open(path, kernel) as trace:
        assert trace.query(INSIDE).rows() == [(False,)]
    done = run(
        "query", path, kernel, INSIDE, "--offset", f"1={monotonic - 5}us", "--format", "json"
    )
    assert list(json.loads(done.stdout)[0].values()) == [True]


def test_each_query_of_the_guide_finds_something(demo):
    guide = (Path(__file__).parents[2] / "docs" / "kernel.md").read_text()
    queries = re.findall("```sql\n(.*?)```", guide, re.DOTALL)
    with tg.open(demo) as trace:
        assert [bool(len(trace.query(sql))) for sql in queries] == [True] * 3
