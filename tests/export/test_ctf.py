"""CTF exports in babeltrace2."""

import re
import shutil
import subprocess

import pytest
from support import rows, span, write

from .traces import export, random_events


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    events = random_events(5, start=10**9 + 1, overlaps=True)
    return write(tmp_path_factory.mktemp("consumers") / "in.json", events)


def babeltrace(folder, clock="--clock-cycles"):
    if not shutil.which("babeltrace2"):
        pytest.skip("babeltrace2 is not on PATH")
    done = subprocess.run(["babeltrace2", clock, folder], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return re.findall(r"^\[0*([\d:.]+)\] \S+ (\S+): (.*)", done.stdout, re.MULTILINE)


def test_babeltrace_reads_every_row(source, tmp_path):
    (folder,), _ = export(source, tmp_path / "out.ctf")
    events = babeltrace(folder)
    for name, sql in {
        "span_begin": "SELECT ts FROM spans",
        "span_end": "SELECT ts + dur FROM spans WHERE dur IS NOT NULL",
        "instant": "SELECT ts FROM events",
        "counter": "SELECT ts FROM counters",
        "sample": "SELECT ts FROM samples",
    }.items():
        assert [(int(ts),) for ts, kind, _ in events if kind == name] == sorted(rows(source, sql))
    (folder,), _ = export(source, tmp_path / "empty.ctf", names="absent")
    assert babeltrace(folder) == []


def test_babeltrace_has_no_complaint_about_negative_times(tmp_path):
    (folder,), omitted = export(write(tmp_path / "in.json", [span("f", -5, 9)]), tmp_path / "o.ctf")
    assert omitted == {"shifted": 5000}
    events = babeltrace(folder, "--clock-gmt")
    assert [time for time, *_ in events] == [":00:00.000000000", ":00:00.000009000"]


def test_babeltrace_reads_the_fields_of_kernel_events(tmp_path, demo_of):
    opening = {"end": "20ms"}
    (folder,), _ = export(demo_of("kernel"), tmp_path / "out.ctf", opening=opening)
    found = [
        (int(ts), int(re.search(r", next_pid = (\d+)", fields)[1]))
        for ts, name, fields in babeltrace(folder)
        if name == "sched_switch"
    ]
    expected = rows(demo_of("kernel"), "SELECT ts, next_pid FROM kernel.sched_switch", **opening)
    assert sorted(found) == sorted(expected) != []
