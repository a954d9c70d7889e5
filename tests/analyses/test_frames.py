import json
import random
import statistics
from itertools import pairwise

import pytest
from support import event, span, write

import traceglass as tg
from analyses.traces import MS, US, calls, dicts, game, parallel_loop, thread_name, write_opencv


def test_a_slow_frame_is_compared_with_a_typical_one(opened):
    frames = opened(game()).frames()
    assert (frames.source, frames.thread, frames.is_guess) == ("spans named Frame", "Game 1", False)
    assert (frames.count, frames.over_budget, frames.min) == (40, 1, 9900 * US)
    (slow,) = frames.slowest
    assert (slow.number, slow.ts, slow.dur) == (25, 400 * MS, 54925 * US)
    assert [(d.name, d.self, d.typical_self, d.count) for d in slow.differences] == [
        ("Compile", 45 * MS, 0, 1)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_of_random_frames(opened, seed):
    rng, events, now = random.Random(seed), [], 0
    for _ in range(rng.randrange(100, 300)):
        events.append(span("tick", now, rng.randrange(1, 900)))
        now += rng.randrange(900, 1100)
    trace = opened(events)
    start, end = events[9]["ts"] * US + 1, events[-9]["ts"] * US + 1
    for scope, chosen in (
        ({}, events),
        ({"start": start, "end": end}, events[9:-8]),
        ({"start": start, "end": end, "strict": True}, events[10:-9]),
    ):
        frames = trace.frames("tick", budget="600us", **scope)
        times = sorted(each["dur"] * US for each in chosen)
        gaps = [(b["ts"] - a["ts"]) * US for a, b in pairwise(chosen)]
        assert (frames.count, frames.median) == (len(times), statistics.median(times))
        assert sum(time <= frames.p99 for time in times) >= 0.99 * len(times)
        assert sum(time < frames.p99 for time in times) < 0.99 * len(times)
        assert frames.over_budget == sum(time > 600 * US for time in times)
        assert frames.rate == pytest.approx(1e9 / statistics.mean(gaps))
        assert frames.jitter == pytest.approx(statistics.pstdev(gaps))
        assert [each.dur for each in frames.slowest] == times[:-4:-1]


def test_a_plugin_that_a_pool_calls_every_50_ms(opened):
    starts = {12: 625_000, 20: 1_048_000}  # one after an overrun, and one that is just late
    events = [
        span("process", starts.get(n, 50_000 * n), 75_000 if n == 11 else 5000, tid=1 + n % 2)
        for n in range(30)
    ]
    frames = opened(events).frames("process")
    assert (frames.count, frames.period, frames.budget) == (30, 50 * MS, 50 * MS)
    assert (frames.over_budget, frames.missed_deadlines, frames.max_jitter) == (1, 2, 48 * MS)
    assert [i for i, row in enumerate(dicts(frames.times)) if row["missed_deadline"]] == [11, 20]


def test_marks_come_before_spans(opened):
    marks = [event("i", "vsync", ts, cat="frame") for ts in (0, 10_000, 20_000, 60_000, 70_000)]
    frames = opened([*marks, *calls("Frame Frame"), span("load", 21_000, 9000)]).frames()
    assert (frames.source, frames.count) == ("the times between marks named vsync", 4)
    assert [(each.name, each.self) for each in frames.slowest[0].differences] == [
        ("(outside any span)", 31 * MS),
        ("load", 9 * MS),
    ]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (
            [thread_name("Main", 2), *calls("job:9 " * 9), *calls("init:9 " + "go " * 5, tid=2)],
            ("spans named go", "Main 2", False),
        ),
        (
            [thread_name("Main"), *calls("a b c")],
            ("the outermost spans", "Main 1", True),
        ),
        (
            calls("main(init " + "step(part:3 part:3) " * 6 + ")") + calls("job:9 " * 9, tid=2),
            ("spans named step", "thread 1", True),
        ),
        (calls("main(Frame(Frame) Frame)"), ("spans named Frame", "thread 1", False)),
    ],
)
def test_which_frames_are_chosen(opened, events, expected):
    frames = opened(events).frames()
    assert (frames.source, frames.thread, frames.is_guess) == expected
    assert frames.count in (2, 3, 5, 6) and frames.min > 0


def test_the_parts_of_a_parallel_loop_are_not_frames(opened, tmp_path):
    loop = parallel_loop(0, 1000, [100, 100])
    loop.children[1:1] = [parallel_loop(ts, 0, [100]).children[0] for ts in range(100, 1000, 100)]
    assert opened(write_opencv(tmp_path, [loop])).frames().count == 0


def test_with_no_frames_it_says_why(opened):
    trace = opened(calls("main(a b)"))
    assert trace.frames().count == len(trace.frames().times) == 0
    assert "tg.frame" in trace.frames().why_none
    assert "No finished span named a" in trace.frames("a", start="2500ns").why_none
    with pytest.raises(tg.UsageError, match="Did you mean 'main'"):
        trace.frames("mian")
    with pytest.raises(tg.UsageError, match="budget"):
        trace.frames("a", budget="0ms")


def test_the_command_line(tmp_path, printed):
    path = write(tmp_path / "game.json", game())
    shown = printed("frames", path, "--budget", "20ms")
    assert "40 frames: spans named Frame, on Game 1" in shown
    assert "1 (2.5%) over the budget of 20.0 ms" in shown
    assert " ".join(shown.splitlines()[-1].split()) == "+45.0 ms 45.0 ms none 1 0 Compile"
    result = json.loads(printed("frames", path, "--span", "Draw", "--format", "json"))
    assert result["slowest"][0]["differences"][0]["name"] == "Compile"
    assert len(printed("frames", path, "--format", "csv").splitlines()) == 41
