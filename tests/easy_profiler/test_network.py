import json
import signal
import subprocess
from contextlib import closing

import pytest
from live.hosts import until
from support import TRACEGLASS, problems, run

import traceglass as tg
from easy_profiler.application import Application
from easy_profiler.prof import Prof, game

START, STOP, LIST, SWITCH = 1, 3, 7, 10


@pytest.fixture
def app():
    with closing(Application()) as application:
        yield application


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.prof"


def capture(app, path, **options):
    return run("capture", app.address, "-o", path, "--duration", "10ms", **options)


def top(app, *options):
    printed = run("top", app.address, "--interval", "10ms", "--format", "json", *options).stdout
    return [json.loads(line) for line in printed.splitlines()]


def test_a_capture_is_the_file_that_the_application_made(app, path):
    app.capture = bytes(game(frames=20_000))
    assert "traceglass view" in capture(app, path).stderr
    assert path.read_bytes() == app.capture
    assert (app.heard[0], app.is_recording) == (START, False)


def test_ctrl_c_ends_a_capture(app, path):
    command = [TRACEGLASS, "capture", app.address, "-o", path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert "Ctrl-C stops" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert path.read_bytes() == app.capture


def test_a_running_recording_is_joined(app, path):
    app.is_recording = True
    capture(app, path)
    assert (START in app.heard, path.read_bytes()) == (False, app.capture)


def test_sites_are_switched_even_if_messages_are_overlooked(app):
    app.misses = [SWITCH, LIST]
    done = run("capture", app.address, "--sites=-*a*,Frame/", "--list-sites", "--format", "json")
    assert app.statuses == {"Frame": 5, "Update": 0, "Draw": 0, "health": 0}
    first, *_, last = json.loads(done.stdout)
    assert (first["status"], first["file"], first["line"]) == ("on, skips nested", "game.cpp", 10)
    assert last["category"] == "value"
    assert START not in app.heard


def test_switching_while_it_records_is_explained(app):
    app.is_recording = True
    assert "while it records" in run("capture", app.address, "--sites=-Draw", status=2).stderr


def test_half_a_capture_is_kept(app, path):
    app.leaves_after = STOP, len(app.capture) - 100
    assert "What had arrived is kept" in capture(app, path).stderr
    with tg.open(path) as trace:
        assert problems(trace) == {"cut_off": 1}
        assert len(trace.query("FROM spans")) > 3


def test_an_application_that_ends_during_the_capture(app, path):
    app.leaves_after = START, 5
    assert "the program ended first" in run("capture", app.address, "-o", path, status=2).stderr
    assert not path.exists()


def test_a_failed_capture_does_not_leave_it_recording(app, tmp_path):
    assert "Is a directory" in capture(app, tmp_path, status=2).stderr
    until(lambda: STOP in app.heard)


def test_top_shows_its_frame_times_and_samples_its_blocks(app):
    for update in top(app, "--updates", "2", "--window", "10ms"):
        assert (update["frames"]["mean"], update["frames"]["max"]) == (16_000_000, 20_000_000)
        assert {each["name"]: each["self"] for each in update["names"]}["Draw"] == 120
    assert (app.heard.count(STOP), app.is_recording) == (2, False)


def test_top_leaves_a_running_recording_alone(app):
    app.is_recording = True
    shown = run("top", app.address, "--interval", "10ms").stdout
    assert "62.5 frames/s  mean 16.0 ms  max 20.0 ms" in shown
    assert "recording already" in shown
    assert app.is_recording


def test_top_says_why_there_are_no_frames(app):
    app.frame_times, app.capture = (0, 0), bytes(Prof())
    (update,) = top(app, "--window", "10ms")
    assert "EASY_MAIN_THREAD" in update["why_no_frames"]


def test_top_on_a_release_that_does_not_tell_frame_times(app):
    app.frame_times = None
    (update,) = top(app, "--window", "10ms")
    assert (update["frames"]["count"], update["frames"]["mean"]) == (3, 90)
