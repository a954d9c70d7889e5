import csv
import json
import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recorder.toolchain import need
from support import TRACEGLASS, event, run, span, write

import traceglass as tg
from live.hosts import Process, until
from traceglass.live import watching
from traceglass.live.activity import measure
from traceglass.live.address import parse_address

MS = 1000  # in a Chrome trace's microseconds


def updates(*arguments):
    lines = run("top", *arguments, "--format", "json").stdout.splitlines()
    return [json.loads(line) for line in lines]


def by_name(update):
    return {each["name"]: each for each in update["names"]}


def open_spans(update):
    return {t["name"]: [each["name"] for each in t["open"]] for t in update["threads"]}


def test_figures_are_cut_to_the_window(tmp_path):
    events = [
        event("B", "main", 0),
        span("old", 0, 100 * MS),
        span("outer", 200 * MS, 500 * MS),
        span("inner", 400 * MS, 200 * MS),
        span("inner", 900 * MS, 100 * MS),
    ]
    (update,) = updates(write(tmp_path / "t.json", events), "--window", "500ms", "--updates", 9)
    names = by_name(update)
    own = {name: each["self"] // 10**6 for name, each in names.items()}
    assert own == {"main": 200, "inner": 200, "outer": 100}
    assert names["inner"] == {
        "name": "inner",
        "self": 200 * 10**6,
        "share": 0.4,
        "calls": 2,
        "calls_per_second": 4,
        "mean": 150 * 10**6,
        "max": 200 * 10**6,
    }
    assert update["threads"][0]["open"] == [{"name": "main", "open_for": 10**9}]
    assert "TG_FRAME" in update["why_no_frames"]
    assert update["ended"] == "nothing is writing to it"


@settings(max_examples=15)
@given(st.lists(st.sampled_from("abc.."), min_size=1, max_size=30), st.integers(0, 30))
def test_self_time_is_the_time_spent_innermost(tmp_path_factory, steps, start):
    events, stack, expected = [event("i", "start", 0)], [], {}
    for time, step in enumerate(steps):
        if step != ".":
            stack.append(step)
            events.append(event("B", step, time))
        elif stack:
            events.append(event("E", stack.pop(), time))
        if stack and time >= start:
            expected[stack[-1]] = expected.get(stack[-1], 0) + 1000
    with tg.open(write(tmp_path_factory.mktemp("top") / "t.json", events)) as trace:
        names = measure(trace._timeline, min(start, len(steps)) * 1000, len(steps) * 1000, 9).names
    assert {each.name: each.self for each in names if each.self} == expected


def test_the_thread_main_gives_frames_where_no_marks_do(tmp_path):
    events = [
        event("M", "thread_name", args={"name": "Main"}),
        *(span("frame", ts * MS, dur * MS) for ts, dur in ((0, 10), (10, 70), (80, 20))),
        span("part", 0, MS),
    ]
    (update,) = updates(write(tmp_path / "t.json", events))
    figures = [update["frames"][key] for key in ("count", "per_second", "max", "last")]
    assert figures == [3, 30, 70 * 10**6, 20 * 10**6]


def test_lost_records_are_announced(listening, cleanup):
    host = listening(ring="64KB")
    watch = watching.ProgramWatch(parse_address(host.address), host.token, 1)
    cleanup.callback(watch.close)

    def warns():
        host.tell("work 1000000")
        return "window_has_gaps" in [each.code for each in watch.look(10**10, 5).diagnostics]

    until(warns)


def test_names_stay_text(tmp_path):
    path = write(tmp_path / "t.json", [span("=[red]\x1b[2J", 0, 5), event("B", "\x1b]0;", 6)])
    table = run("top", path).stdout
    assert "=[red]\\u001b[2J" in table
    assert "\x1b" not in table
    rows = list(csv.DictReader(run("top", path, "--format", "csv").stdout.splitlines()))
    assert (rows[0]["name"][:2], rows[0]["self"]) == ("'=", "5000")


def test_a_listening_program(host):
    host.tell("play")
    *_, last = seen = updates(*host.login, "--updates", 3, "--interval", "300ms")
    assert [each["ended"] for each in seen] == [None] * 3
    assert seen[0]["end"] < last["end"]
    assert {"tick", "work", "read", "wait"} <= set(by_name(last))
    assert last["frames"]["mean"] >= 5_000_000
    assert "game" in open_spans(last)
    until(lambda: not host.tell("is_recording"))


def test_a_stuck_program_shows_where_and_that_frames_have_ceased(launch, path):
    host = launch(record=path)
    for command in ("frame", "frame", "work 5", "open deadlock"):
        host.tell(command)
    first, second = updates(path, "--window", "1ms", "--interval", "50ms", "--updates", 2)
    assert open_spans(second) == {"host": ["deadlock"]}
    assert [(each["name"], each["share"]) for each in second["names"]] == [("deadlock", 1)]
    waited = [each["threads"][0]["open"][0]["open_for"] for each in (first, second)]
    assert waited[1] - waited[0] == second["end"] - first["end"] > 0
    assert "none has ended" in second["why_no_frames"]


def test_it_ends_with_the_program(host, cleanup):
    options = "--updates", 999, "--interval", "50ms", "--format", "json"
    top = Process(TRACEGLASS, "top", *host.login, *options)
    cleanup.callback(top.kill)
    top.process.stdout.readline()
    host.tell("work 4")
    host.finish()
    last = json.loads(top.process.stdout.readlines()[-1])
    assert (last["ended"], by_name(last)["work"]["calls"]) == ("the program exited", 4)
    assert top.finish() == ""


def test_a_long_watch_renews_its_stream_and_forgets_nothing(host, monkeypatch, cleanup):
    monkeypatch.setattr(watching, "_MAX_STREAM_LOOKS", 2)
    watch = watching.ProgramWatch(parse_address(host.address), host.token, 1)
    cleanup.callback(watch.close)
    first = watch._stream
    host.tell("open waiting")
    until(lambda: watch.look(10**8, 5) and watch._stream is not first)
    assert [each.name for each in watch.look(10**8, 5).threads[0].open] == ["waiting"]


def test_a_flood_is_sampled(host, monkeypatch, cleanup):
    monkeypatch.setattr(watching, "_MAX_UNREAD_BYTES", 1000)
    watch = watching.ProgramWatch(parse_address(host.address), host.token, 1)
    cleanup.callback(watch.close)
    for _ in range(2):
        flooded = watch._stream
        until(lambda: host.tell("work 500") or not host.tell("is_recording"))
        while watch._stream is flooded:
            names = watch.look(10**11, 5).names
        assert (names[0].calls >= 500, watch.ended) == (True, None)


@pytest.mark.parametrize("name", ["missing.tgr", "some/where:1"])
def test_a_missing_file_is_not_taken_for_a_host(name):
    assert "no such file" in run("top", name, status=2).stderr


def test_in_a_terminal(host, tmp_path_factory, cleanup):
    server = tmp_path_factory.mktemp("tmux") / "s"

    def tmux(*arguments):
        command = [need("tmux"), "-u", "-S", server, "-f", "/dev/null", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def screen():
        return tmux("capture-pane", "-p")

    host.tell("play")
    command = shlex.join([TRACEGLASS, "top", *host.login, "--interval", "200ms"])
    tmux("new-session", "-d", "-x", "80", "-y", "20", f"{command}; echo status $?; cat")
    cleanup.callback(tmux, "kill-server")
    until(lambda: "frames/s" in screen())
    host.tell("open " + "a long name " * 20)
    shown = until(lambda: "a long name" in (text := screen()) and "innermost" in text and text)
    assert "q quits" in shown.splitlines()[0]
    tmux("send-keys", "q")
    until(lambda: "status 0" in screen())
    assert "calls/s" in screen()
