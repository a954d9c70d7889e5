import os
import signal
import subprocess

import pytest

from recorder.toolchain import environment


@pytest.fixture
def handlers(build):
    return build("handlers.c")


def test_fork_handlers_of_the_host_may_wait_for_a_recording_thread_and_record(handlers, record):
    recording = record(handlers, "guarded_fork")
    assert recording.rows(
        """SELECT list(DISTINCT s.name ORDER BY s.name), count(dur), max(depth)
        FROM spans s JOIN tracks t ON t.id = track_id GROUP BY pid ORDER BY ALL"""
    ) == [(["child's handler", "many"], 5001, 0), (["many", "parent"], 5001, 0)]
    assert recording.diagnostics == {}


def test_a_child_records_although_another_thread_had_the_lock(handlers, record):
    recording = record(handlers, "slow_fork")
    assert (recording.counts, recording.diagnostics) == ({"many": 5000, "child's handler": 1}, {})


def test_exit_from_a_signal_handler_holds_up_no_other_thread(handlers, record):
    recording = record(handlers, "exit_in_handler", status=signal.SIGALRM)
    assert recording.counts["many"] == 5000
    assert ("shut down" in recording.counts) != (
        "dropped_in_signal_handler" in recording.diagnostics
    )


def test_a_complaint_to_a_closed_pipe_does_not_kill_the_host(handlers, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        done = subprocess.run(
            [handlers, "guarded_fork"], env=environment(record=tmp_path), stderr=pipe, timeout=120
        )
    assert done.returncode == 0
