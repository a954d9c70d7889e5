"""Simulated pipelines with planted faults get the right verdict, from each kind of trace."""

from itertools import cycle

import pytest

import traceglass as tg
from gstreamer.simulation import FOREVER, SECOND, Simulation, element, queue, sink, source, tee
from gstreamer.writers import shark_records, write_ctf, write_run

# Each kind of trace gets another frame rate. Costs below are in frame periods, `p`.
FORMS = {"ctf+dot": 30, "ctf": 60, "log": 10, "stats": 25, "latency": 50}


def straight(p, cost, *, first=None, last=None, leaky=False, limit=6):
    return [
        first or source(),
        element("convert", 0.03 * p),
        queue("before", limit, leaky),
        element("detect", cost),
        queue("after"),
        element("overlay", 0.1 * p),
        last or sink(),
    ]


def once(p, milliseconds):
    return lambda number: milliseconds if number == 60 else 0.1 * p


def branches(p, cost):
    return [
        source(),
        tee(
            "split",
            [queue("left"), element("scale", 0.2 * p), sink("preview")],
            [queue("right"), element("encode", cost), sink("file")],
        ),
    ]


def pair(p, one, two):
    return [
        source(),
        queue("a"),
        element("one", one * p),
        queue("b"),
        element("two", two * p),
        sink(),
    ]


CASES = {
    "healthy": (lambda p: straight(p, 0.3 * p), ""),
    "busy": (lambda p: straight(p, 0.92 * p), ""),
    "playback": (
        lambda p: straight(p, 0.3 * p, first=source(live=False), last=sink(sync=True)),
        "",
    ),
    "healthy tee": (lambda p: branches(p, 0.6 * p), ""),
    "leaky but quick": (lambda p: straight(p, 0.5 * p, leaky=True), ""),
    "slow first buffer": (lambda p: straight(p, lambda n: 0.2 * p if n else 900), ""),
    "slow": (lambda p: straight(p, 1.5 * p), "bottleneck:detect"),
    "barely slow": (lambda p: straight(p, 1.08 * p, limit=200), "bottleneck:detect"),
    "slow, tiny queue": (lambda p: straight(p, 3 * p, limit=1), "bottleneck:detect"),
    "slow later on": (
        lambda p: straight(p, lambda n: p * (2 if n > 100 else 0.3)),
        "bottleneck:detect",
    ),
    "no queue": (
        lambda p: [source(), element("a", 0.1 * p), element("b", 2 * p), sink()],
        "bottleneck:b",
    ),
    "two, slowest last": (lambda p: pair(p, 1.4, 2), "bottleneck:two bottleneck:one"),
    "two, slowest first": (lambda p: pair(p, 2, 1.4), "bottleneck:one bottleneck:two"),
    "busy before slow": (lambda p: pair(p, 0.8, 1.5), "bottleneck:two"),
    "two in one thread": (
        lambda p: [source(), queue("q"), element("a", 0.8 * p), element("b", 0.7 * p), sink()],
        "bottleneck:a bottleneck:b",
    ),
    "slow sink": (lambda p: straight(p, 0.4 * p, last=sink(cost=2 * p)), "bottleneck:out"),
    "slow branch": (lambda p: branches(p, 2 * p), "bottleneck:encode"),
    "slow source": (lambda p: straight(p, 0.5 * p, first=source(3 * p)), "slow_source:cam"),
    "leaky": (lambda p: straight(p, 3 * p, leaky=True), "bottleneck:detect dropped_buffers:before"),
    "stall": (lambda p: straight(p, once(p, 2000)), "stall:detect"),
    "stall in a branch": (lambda p: branches(p, once(p, 2000)), "stall:encode"),
    "stall in the source": (
        lambda p: straight(p, 0.2 * p, first=source(once(p, 2000))),
        "stall:cam",
    ),
    "stall in the sink": (
        lambda p: straight(p, 0.2 * p, last=sink(cost=once(p, 3000))),
        "stall:out",
    ),
    "stall behind a bottleneck": (
        lambda p: straight(p, 1.5 * p, last=sink(cost=once(p, 4000))),
        "bottleneck:detect stall:out",
    ),
    "stuck": (lambda p: straight(p, once(p, FOREVER)), "stall:detect"),
    "stuck sink": (lambda p: straight(p, 0.2 * p, last=sink(cost=once(p, FOREVER))), "stall:out"),
    "jitter": (lambda p: straight(p, lambda n: p * (4 if n % 15 == 7 else 0.2)), "jitter:detect"),
}
# The latency tracer has no timestamps, and like stats it writes nothing once all has stopped.
BEYOND_REACH = {("latency", "slow source")} | {
    (form, case) for form in ("latency", "stats") for case in ("stuck", "stuck sink")
}
# A log and a folder without its graph hold the same records, so they take turns.
LEFT_OUT = BEYOND_REACH | set(zip(cycle(["ctf", "log"]), CASES))


def simulate(case, fps=30):
    return Simulation(CASES[case][0](1000 / fps), fps)


def findings_of(path, **options):
    with tg.open(path, **options) as trace:
        return trace.diagnose()


def verdict(findings):
    return " ".join(f"{each.kind}:{each.subject}" for each in findings if each.severity != "info")


@pytest.mark.parametrize(
    ("form", "case"), [(f, c) for f in FORMS for c in CASES if (f, c) not in LEFT_OUT]
)
def test_the_verdict(form, case, tmp_path):
    run = simulate(case, FORMS[form])
    findings = findings_of(write_run(run, form, tmp_path))
    assert verdict(findings) == CASES[case][1]
    dropped = sum(each.evidence["count"] for each in findings if each.kind == "dropped_buffers")
    assert dropped == sum(node.dropped for node in run.nodes)


@pytest.mark.parametrize("case", ["healthy", "busy", "slow", "slow branch", "stall"])
def test_proctime_alone_is_enough_for_elements(case, tmp_path):
    assert verdict(findings_of(write_run(simulate(case), "proctime", tmp_path))) == CASES[case][1]


def test_a_bottleneck_comes_with_figures_and_its_victims(tmp_path):
    worst, *others = findings_of(write_run(simulate("two, slowest last"), "ctf+dot", tmp_path))
    assert "holds the pipeline to 15 of 30 fps; `b` before it is full" in worst.message
    assert worst.evidence["time_ns"] == pytest.approx(SECOND / 15, rel=0.02)
    assert worst.evidence["budget_ns"] == pytest.approx(SECOND / 30, rel=0.02)
    assert {each.subject for each in others if each.kind == "back_pressure"} == {"a", "b"}
    assert [row["element"] for row in others[-1].evidence["elements"]] == ["two", "one"]


def test_a_busy_pipeline_is_said_to_keep_up(tmp_path):
    busy, _ = findings_of(write_run(simulate("busy"), "log", tmp_path))
    assert (busy.kind, busy.subject, busy.severity) == ("busy", "detect", "info")


@pytest.mark.parametrize(("case", "has_resumed"), [("stall", True), ("stuck", False)])
def test_a_stall_says_when_and_whether_it_ended(case, has_resumed, tmp_path):
    stall = findings_of(write_run(simulate(case), "ctf", tmp_path))[0]
    assert stall.evidence["resumed"] is has_resumed
    assert stall.ts == pytest.approx(2 * SECOND, rel=0.03)
    assert stall.dur > 1.9 * SECOND


def test_a_selected_range_is_judged_alone(tmp_path):
    path = write_run(simulate("slow later on"), "ctf+dot", tmp_path)
    assert verdict(findings_of(path, end="3s")) == ""
    assert verdict(findings_of(path, start="4s")) == "bottleneck:detect"


def test_a_source_that_falls_silent_blames_no_element(tmp_path):
    run = Simulation(straight(33, 5, first=source(once(33, FOREVER))))
    assert verdict(findings_of(write_run(run, "ctf", tmp_path))) == "silent_source:cam"


def test_too_little_data_is_not_called_healthy(tmp_path):
    records = [each for each in shark_records(simulate("slow")) if each[2] == "cpuusage"]
    assert verdict(findings_of(write_ctf(tmp_path, records))) == "too_little_data:pipeline"
