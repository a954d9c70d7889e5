import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import event, run, span, write

from analyses.traces import MS, Region, calls, game, parallel_loop, sampled, write_opencv


def verdicts(trace, **scope):
    return [(each.severity, each.kind, each.subject) for each in trace.diagnose(**scope)]


def test_a_slow_frame_is_told_once_and_only_where_it_is(opened):
    trace = opened(game())
    assert verdicts(trace) == [("warning", "slow_frame", "Compile"), ("info", "self_time", "Draw")]
    assert trace.diagnose()[0].ts == 400 * MS
    assert verdicts(trace, end="390ms") == [("info", "self_time", "Draw")]
    assert verdicts(trace, tracks="Loader") == [("info", "self_time", "Read")]


def test_a_frame_that_waited_names_the_work_of_another_thread(opened):
    usual = "Frame(wait_for_tiles:9000 draw:7000) "
    frames = calls(usual * 10 + usual.replace("9000", "90000") + usual * 10)
    waiter = calls("idle:160000 sleep:95000", tid=2)
    saver = calls("idle:160000 compress:85000", tid=3)
    finding = opened(frames + waiter + saver).diagnose()[0]
    assert "Meanwhile `compress` ran for 85.0 ms on another thread." in finding.message
    assert finding.advice == "Find what `wait_for_tiles` waited for. Start with `compress`."
    assert "Meanwhile" not in opened(frames + waiter).diagnose()[0].message


def test_the_deepest_call_speaks_for_an_outlier(opened):
    usual = "request(parse:50 query(lock:20)) "
    trace = opened(calls(usual * 30 + usual.replace("20", "90000") + usual * 30))
    assert verdicts(trace)[:-1] == [("warning", "outlier", "lock")]


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_variation_raises_no_alarm(opened, seed):
    rng = random.Random(seed)

    def varied(median):
        return round(median * rng.lognormvariate(0, 0.5))

    frames = [f"Frame(a:{varied(900)} b:{varied(2000)}(c:{varied(50)}))" for _ in range(200)]
    tasks = [f"task:{round(rng.paretovariate(1.2) * 100)}" for _ in range(300)]
    events = calls(" idle:9000 ".join(frames)) + calls(" ".join(tasks), tid=2)
    assert [severity for severity, _, _ in verdicts(opened(events))] == ["info"]


def test_self_time_leads_to_the_call_that_has_the_most(opened):
    events = [span("step", 0, 900), *(span(f"part{n}", 290 * n, 290) for n in range(3))]
    events += [span("step", 1000, 400), span("step", 2000, 500, tid=2), span("step", 3000, 100)]
    trace = opened(events)

    def place(**scope):
        (finding,) = trace.diagnose(**scope)
        return finding.subject, finding.ts, finding.dur

    assert place() == ("step", 2 * MS, MS // 2)
    assert place(end="1.5ms") == ("step", MS, 400_000)


def test_waiting_is_not_taken_for_work(opened):
    (finding,) = opened(calls("wait_for_job:900 decode:100")).diagnose()
    assert finding.subject == "decode" and "`wait_for_job` has more" in finding.message


def test_samples_are_judged_where_there_are_no_spans(opened):
    (finding,) = opened(sampled(["main hash"] * 3 + ["main"])).diagnose()
    assert finding.message == "`hash` is on top of the stack in 75% of the samples."


def test_only_the_uneven_loop_is_blamed(opened, tmp_path):
    def loop(name, ts, bodies):
        return Region(name, ts, 10 * MS, [parallel_loop(ts, 10 * MS, [MS * n for n in bodies])])

    regions = [loop("even", 0, [9, 10, 9, 9]), loop("uneven", 10 * MS, [1, 10, 1, 1])]
    findings = opened(write_opencv(tmp_path, regions)).diagnose()
    assert [(each.kind, each.subject) for each in findings[:-1]] == [("poor_parallelism", "uneven")]
    assert "more and smaller parts" in findings[0].advice


KILLED = """
import os, signal, threading, traceglass as tg
def idle():
    with tg.span("wait for work"):
        started.set()
        threading.Event().wait()
started = threading.Event()
with tg.record("run.tgr"):
    threading.Thread(target=idle, daemon=True).start()
    started.wait()
    with tg.span("main"), tg.span("lock table"):
        os.kill(os.getpid(), signal.SIGKILL)
"""


def test_where_a_killed_program_was(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED], cwd=tmp_path)
    shown = json.loads(run("diagnose", tmp_path / "run.tgr", "--format", "json").stdout)["findings"]
    assert [(each["kind"], each["subject"]) for each in shown[:2]] == [
        ("stuck", "lock table"),
        ("stuck", "wait for work"),
    ]
    assert shown[0]["evidence"]["threads"][0]["stack"] == "main > lock table"


def test_open_spans_alone_do_not_mean_that_a_program_hung(opened):
    stopped = [span("a", 0, 5_000_000), event("B", "task", 5_000_000)]
    assert verdicts(opened(stopped))[0] == ("info", "open_at_end", "task")
    hung = [*stopped, event("B", "read", 1000, tid=2)]
    assert verdicts(opened(hung))[0] == ("warning", "stuck", "read")


def test_the_table(tmp_path, printed):
    shown = printed("diagnose", write(tmp_path / "game.json", game()))
    assert "warning: slow frame: Compile (at 400 ms for 54.9 ms)" in shown
    assert "`Compile` took 45.0 ms of it" in shown


def test_the_guides_example(tmp_path):
    guide = (Path(__file__).parents[2] / "docs" / "analyses.md").read_text()
    (code,) = re.findall("```python\n(.*?)```", guide, re.DOTALL)
    write(tmp_path / "trace.json.gz", game())
    shown = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert shown.endswith("25 54925000 Compile\n")
