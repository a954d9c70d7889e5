"""The built-in plots, kernel fields and filters, beside the reader's own tables."""

import json

import pytest
from http_client import Client
from playwright.sync_api import expect
from support import run, write

import traceglass as tg
from traceglass.demos._kernel_machine import write_trace
from traceglass.plots import EventPlot, Events, IntervalPlot, MaxPlot
from traceglass.plots.builtin import fields, missed_events, scheduling


def switch(cpu, time, before, state, after):
    return (
        f"t{before}-{before} [00{cpu}] {time:.6f}: sched_switch: prev_comm=t{before} "
        f"prev_pid={before} prev_prio=120 prev_state={state} ==> next_comm=t{after} "
        f"next_pid={after} next_prio=120"
    )


def wake(cpu, time, by, pid):
    info = f"comm=t{pid} pid={pid} prio=120 target_cpu=0"
    return f"t{by}-{by} [00{cpu}] {time:.6f}: sched_wakeup: {info}"


TEXT = [
    switch(0, 1, 0, "R", 1),
    "t3-3 [001] 1.500000: alloc: size=5 name=first",
    wake(0, 2, 1, 2),
    switch(0, 4, 1, "R+", 2),
    switch(0, 6, 2, "S", 1),
    wake(0, 7, 1, 2),
    "t3-3 [001] 7.200000: alloc: size=70 name=second",
    "CPU:1 [LOST 12 EVENTS]",
    "t3-3 [001] 7.500000: alloc: size=9 name=third",
    switch(0, 8, 1, "I", 2),
    switch(0, 11, 2, "S", 1),
]


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    return write(
        tmp_path_factory.mktemp("text") / "trace.txt", "\n".join(["# tracer: nop", *TEXT, ""])
    )


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with tg.open(
        write_trace(tmp_path_factory.mktemp("dat") / "trace.dat", 60_000, mishaps=True)
    ) as trace:
        yield trace


def drawn(plots):
    return {
        plot["name"]: [
            (hit["track"].split()[0], hit["ts"] / 1e9, hit["end"] / 1e9) for hit in plot["hits"]
        ]
        for plot in plots
    }


def test_the_built_in_plots(text):
    plots = json.loads(run("plot", text, "--format", "json").stdout)["plots"]
    assert drawn(plots) == {
        "Wake-up latency": [("t2-2", 2, 4)],  # the second spans the loss
        "Preempted": [("t1-1", 4, 6)],
        "Missed events": [("CPU", 7.5, 7.5)],
    }
    assert plots[0]["across_losses"] == 1
    assert plots[2]["hits"][0]["shapes"][-1]["text"] == "12 missed"


def test_a_guests_time_is_told_from_the_hosts(tmp_path):
    steps = [(7, "entry"), (8, "entry"), (7, "exit"), (7, "entry"), (8, "exit"), (7, "exit")]
    lines = [switch(0, 0.5, 0, "R", 7), switch(1, 0.5, 0, "R", 8)] + [
        f"t{pid}-{pid} [00{pid - 7}] {time}.000000: kvm_{step}: vcpu {pid - 7}, rip 0xfff0"
        for time, (pid, step) in enumerate(steps, 1)
    ]
    path = write(tmp_path / "host.txt", "\n".join(["# tracer: nop", *lines, ""]))
    assert drawn(json.loads(run("plot", path, "--format", "json").stdout)["plots"]) == {
        "In the guest": [("t7-7", 1, 3), ("t7-7", 4, 6), ("t8-8", 2, 5)],
        "Outside the guest": [("t7-7", 3, 4)],
    }


def test_an_events_own_fields_come_before_the_loggers(text):
    with tg.open(text) as trace:
        for events, value, expected in [
            ("sched_wakeup", "pid", (2, 2)),
            ("sched_wakeup", "common_pid", (1, 1)),
            (Events("alloc", "name = 'second' AND pid = 3 AND cpu = 1"), "size", (70, 70)),
            (Events(where="event = 'alloc' AND name <> 'second'"), "size", (5, 9)),
        ]:
            assert MaxPlot("p", events, value).prepare(trace).value_range == expected
        assert EventPlot("p", "sched_wakeup").prepare(trace).counts == {None: 2}
        assert EventPlot("p", Events()).prepare(trace).counts == {None: len(TEXT) - 1}


def every_hit(plot, trace):
    drawing = plot.prepare(trace).draw(bins=100_000)
    assert not drawing.is_thinned
    return sorted((hit.track_id, hit.ts, hit.end) for hit in drawing.hits)


@pytest.mark.parametrize(
    ("plot", "sql"),
    [
        (scheduling.wake_ups, "SELECT track_id, ts, ts + latency FROM wakeups WHERE latency >= 0"),
        (scheduling.preemptions, "SELECT track_id, ts, ts + dur FROM preemptions"),
    ],
)
def test_scheduling_boxes_agree_with_the_reader(machine, plot, sql):
    unlimited = IntervalPlot(**vars(plot) | {"min_bins": 0})
    expected = sorted(machine.query(sql).rows())
    assert every_hit(unlimited, machine) == expected and len(expected) > 100


def test_a_loss_shows_in_the_whole_trace(machine):
    assert len(missed_events.missed_events.prepare(machine).draw(bins=1).hits) == 1


def test_the_latency_plot_finds_the_worst_wake_up(machine):
    plot = fields.latency("sched_wakeup", "pid", "sched_switch", "next_pid", on=("task",))
    hit = max(plot.prepare(machine).draw(bins=1).hits, key=lambda hit: hit.value)
    worst = machine.query("SELECT max(latency), arg_max(track_id, latency) FROM wakeups").rows()
    assert [(hit.value, hit.track_id)] == worst


def test_filters_by_task_and_cpu_reach_the_stretches_on_a_cpu(text):
    with tg.open(text) as trace:
        client = Client(trace.view(port=0, browser=False).url)
        tracks = dict(trace.query("SELECT name, id FROM tracks").rows())

        def seen(**wanted):
            class Filtered(Client):
                def request(self, route, body):
                    return client.request("api/events/tiles", body | {"filter": wanted})

            page = client.request("api/events/page", {"filter": wanted, "first": 0}).body
            on_cpu, of_task = (
                {mark.name for mark in Filtered("").marks(tracks[name], layer, 25, 0)}
                for name, layer in (("CPU 0", "spans"), ("t2-2", "task_runs"))
            )
            return [row["name"] for row in json.loads(page)["rows"]], on_cpu, of_task

        assert seen(tasks=[tracks["t2-2"]]) == (["sched_switch"] * 4, {"t2-2"}, {"CPU 0"})
        assert seen(cpus=[0], hidden=["cpus"]) == (["alloc"] * 3, set(), set())
        assert seen(expression="size > 6") == (["alloc"] * 2, {"t1-1", "t2-2"}, {"CPU 0"})


@pytest.fixture
def served_as_if_long(text, monkeypatch):
    monkeypatch.setattr("traceglass.plots._host._MOST_ROWS_UNASKED", 5)
    with tg.open(text) as trace:
        yield trace.view(port=0, browser=False).url


def test_a_wake_up_box_in_the_viewer(served_as_if_long, view):
    viewer = view(url=served_as_if_long)
    panel = viewer.open_panel("Plots")
    expect(panel.get_by_text("on 1 track")).to_have_count(1)  # the missed events
    expect(panel.get_by_text("off, since")).to_have_count(2)
    panel.get_by_label("Wake-up latency").click()
    expect(panel.get_by_text("1 pair across lost events")).to_be_visible()
    expect(panel.get_by_text("off, since")).to_have_count(1)
    panel = viewer.open_panel("Events")
    expect(panel.get_by_text(f"{len(TEXT) - 1} rows")).to_be_visible()
    viewer.click(viewer.x(0.2), viewer.y("t2-2"))
    expect(viewer.tooltip).to_contain_text("Wake-up latency")
    viewer.panel.get_by_role("grid").press("Home")
    expect(panel.locator(".events-picked")).to_contain_text(["sched_wakeup", "sched_switch"])

    viewer.page.keyboard.press("Escape")
    for facet, option, rows in [("CPUs", "CPU 0", 7), ("Events", "sched_wakeup", 2)]:
        panel.get_by_role("button", name=facet).click()
        viewer.page.get_by_role("dialog").get_by_label(option).check()
        viewer.button("Done").click()
        expect(panel.get_by_text(f"{rows} rows")).to_be_visible()
