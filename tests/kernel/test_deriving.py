"""What is derived from events, whichever form they come in."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import problems

import traceglass as tg
from kernel.traces import US, Event, Loss, mark, switch, wake, write_dat, write_text

SPANS = "FROM spans s JOIN tracks t ON t.id = s.track_id"


@pytest.fixture(params=[write_dat, write_text])
def read(request, tmp_path):
    return lambda *events: tg.open(request.param(tmp_path, events))


def test_a_switch_gives_stretches_wakeups_and_preemptions(read):
    trace = read(
        switch(10, 0, 0, 7, "R"),
        wake(12, 1, 9, 8, "sched_waking"),
        wake(15, 0, 7, 8),
        switch(20, 0, 7, 8, "R+"),
        switch(50, 0, 8, 7, "D"),
        switch(55, 0, 7, 0),
    )
    assert trace.query(
        "SELECT ts, dur, cpu, pid, comm, end_state FROM sched ORDER BY ts"
    ).rows() == [
        (10 * US, 10 * US, 0, 7, "task 7", "R+"),
        (20 * US, 30 * US, 0, 8, "task 8", "D"),
        (50 * US, 5 * US, 0, 7, "task 7", "S"),
        (55 * US, None, 0, 0, "swapper/0", None),
    ]
    assert trace.query(
        "SELECT ts, pid, waker_pid, latency, waking_latency FROM wakeups"
    ).rows() == [(15 * US, 8, 9, 5 * US, 8 * US)]
    assert trace.query("SELECT ts, dur, pid, by_pid FROM preemptions").rows() == [
        (20 * US, 30 * US, 7, 8)
    ]
    assert trace.query(f"SELECT t.name, s.name {SPANS} ORDER BY ts").rows() == [
        ("CPU 0", "task 7-7"),
        ("CPU 0", "task 8-8"),
        ("CPU 0", "task 7-7"),
    ]
    assert trace.query("SELECT tid FROM tracks WHERE kind = 'task' ORDER BY 1").rows() == [
        (7,),
        (8,),
        (9,),
    ]
    assert problems(trace) == {}


def test_without_sched_wakeup_latency_counts_from_sched_waking(read):
    trace = read(wake(1, 0, 0, 8, "sched_waking"), switch(4, 0, 0, 8))
    assert trace.query("SELECT event, latency FROM wakeups").rows() == [("sched_waking", 3 * US)]
    assert "latency_from_waking" in [each.code for each in trace.diagnostics]


def test_each_event_has_the_name_that_its_task_had_then(read):
    trace = read(
        switch(1, 0, 0, 7),
        mark(2, 0, 7, "before"),
        Event(3, 0, 7, "task_rename", (7, "task 7", "server")),
        mark(4, 0, 7, "after"),
    )
    marks = "SELECT info, comm FROM kernel_events WHERE args->>'buf' IS NOT NULL ORDER BY ts"
    assert trace.query(marks).rows() == [("before", "task 7"), ("after", "server")]
    assert trace.query("SELECT ts, comm FROM task_names ORDER BY ts").rows() == [
        (1 * US, "task 7"),
        (3 * US, "server"),
    ]


def test_interrupts_nest_and_power_states_are_counters(read):
    trace = read(
        Event(1, 0, 0, "softirq_entry", (1,)),
        Event(2, 0, 0, "irq_handler_entry", (4, "ttyS0")),
        Event(3, 0, 0, "irq_handler_exit", (4, 1)),
        Event(5, 0, 0, "softirq_exit", (1,)),
        Event(6, 0, 0, "cpu_frequency", (800_000, 2)),
        Event(7, 0, 0, "cpu_idle", (1, 0)),
        Event(8, 0, 0, "cpu_idle", (2**32 - 1, 0)),
    )
    assert trace.query(
        "SELECT kind, i.name, i.dur, depth FROM interrupts i JOIN spans USING (id) ORDER BY i.ts"
    ).rows() == [
        ("softirq", "TIMER", 4 * US, 0),
        ("irq", "ttyS0 (irq 4)", 1 * US, 1),
    ]
    assert trace.query(
        "SELECT cpu, c.name, value FROM counters c JOIN tracks t ON t.id = track_id ORDER BY ts"
    ).rows() == [
        (2, "CPU 2 frequency", 800_000),
        (0, "CPU 0 idle state", 1),
        (0, "CPU 0 idle state", -1),
    ]


def test_marks_become_spans_counters_and_instants(read):
    trace = read(
        mark(1, 0, 7, "B|5|frame"),
        mark(2, 0, 7, "B|5|draw|fast"),
        mark(3, 1, 8, "S|5|load|1"),
        mark(4, 0, 7, "E|5"),
        mark(5, 0, 7, "C|5|queue|2.5"),
        mark(6, 0, 7, "F|5|load|1"),
        mark(7, 0, 7, "hello"),
    )
    assert trace.query(
        f"SELECT s.name, dur, depth, kind, pid, tid {SPANS} WHERE kind <> 'cpu' ORDER BY ts"
    ).rows() == [
        ("frame", None, 0, "thread", 5, 7),
        ("draw|fast", 2 * US, 1, "thread", 5, 7),
        ("load", 3 * US, 0, "async", 5, None),
    ]
    assert trace.query("SELECT name, value FROM counters").rows() == [("queue", 2.5)]
    assert trace.query("SELECT name FROM events").rows() == [("hello",)]


def test_nothing_reaches_across_a_loss(read):
    trace = read(
        switch(1, 0, 0, 7),
        switch(1, 1, 0, 9),
        mark(2, 0, 7, "B|7|cut"),
        mark(2, 0, 7, "S|7|cut too|1"),
        Event(3, 0, 7, "irq_handler_entry", (4, "ttyS0")),
        mark(4, 1, 9, "B|9|on another CPU throughout"),
        wake(5, 1, 9, 8),
        mark(6, 1, 9, "E"),
        switch(7, 1, 9, 8),
        Loss(0, 12),
        Event(20, 0, 7, "irq_handler_exit", (4, 1)),
        mark(21, 0, 7, "E"),
        mark(21, 0, 7, "F|7|cut too|1"),
        switch(22, 0, 7, 0),
    )
    assert trace.query("SELECT ts, dur, count FROM losses").rows() == [(3 * US, 17 * US, 12)]
    assert trace.query("SELECT pid, dur FROM sched WHERE dur IS NOT NULL").rows() == [(9, 6 * US)]
    assert trace.query("SELECT latency FROM wakeups").rows() == [(None,)]
    on_cpu_0 = "SELECT ts, dur FROM spans WHERE name = 'task 7-7' ORDER BY ts"
    assert trace.query(on_cpu_0).rows() == [(1 * US, 2 * US), (20 * US, 2 * US)]
    assert trace.query("SELECT count(*) FROM interrupts").rows() == [(0,)]
    assert trace.query("SELECT name FROM events ORDER BY 1").rows() == [("cut",), ("cut too",)]
    assert problems(trace) == {"lost_events": 1}


def test_a_mark_survives_a_loss_elsewhere_only_if_its_task_stays_put(read):
    trace = read(
        switch(1, 1, 9, 0),
        switch(2, 1, 0, 9),
        mark(3, 1, 9, "B|9|stays"),
        mark(4, 1, 9, "E"),
        mark(5, 1, 9, "B|9|sleeps"),
        switch(6, 1, 9, 0),
        switch(7, 1, 0, 9),
        mark(8, 1, 9, "E"),
        Loss(0),
        mark(9, 0, 7, "first on this CPU"),
    )
    assert trace.query(f"SELECT s.name {SPANS} WHERE kind = 'thread'").rows() == [("stays",)]
    assert trace.query("SELECT ts, dur, count FROM losses").rows() == [(US, 8 * US, None)]


@st.composite
def histories(draw):
    """Switches and wake-ups on two CPUs, with some missing, and losses."""
    events, running = [], [0, 0]
    steps = st.tuples(st.integers(0, 1), st.sampled_from("sssswwwxl"), st.integers(0, 3))
    for us, (cpu, kind, pid) in enumerate(draw(st.lists(steps, min_size=8, max_size=60)), 1):
        if kind == "l":
            events.append(Loss(cpu))
        if kind in "wl":
            events.append(wake(us, cpu, running[cpu], pid + 1))
            continue
        if kind == "s":
            events.append(switch(us, cpu, running[cpu], pid))
        running[cpu] = pid
    return [mark(0, 0, 0, "start"), *events]


def _by_brute_force(events):
    gaps, last = [], {}
    for before, event in pairwise([None, *events]):
        if isinstance(event, Event):
            if isinstance(before, Loss):
                gaps.append((event.cpu, last.get(event.cpu, -1), event.us))
            last[event.cpu] = event.us

    def is_whole(start, end, cpus):
        return not any(cpu in cpus and low < end and start < high for cpu, low, high in gaps)

    timed = [event for event in events if isinstance(event, Event)]
    switches = [event for event in timed if event.name == "sched_switch"]
    stretches = [
        (a.us * US, (b.us - a.us) * US, b.pid)
        for cpu in (0, 1)
        for a, b in pairwise(each for each in switches if each.cpu == cpu)
        if a.values[5] == b.pid and is_whole(a.us, b.us, [cpu])
    ]
    latencies = []
    for pid in range(1, 5):
        own = [e for e in timed if e.name != "print" and pid in (e.values[1], *e.values[5:6])]
        latencies += [
            (a.us * US, (b.us - a.us) * US, pid)
            for a, b in pairwise(own)
            if (a.name, b.name) == ("sched_wakeup", "sched_switch")
            and b.pid != pid
            and is_whole(a.us, b.us, [0, 1])
        ]
    return sorted(stretches), sorted(latencies)


@settings(max_examples=20)
@given(histories(), st.sampled_from([write_dat, write_text]))
def test_stretches_and_latencies_equal_a_brute_force(tmp_path_factory, events, write):
    with tg.open(write(tmp_path_factory.mktemp("history"), events)) as trace:
        assert (
            trace.query("SELECT ts, dur, pid FROM sched WHERE dur IS NOT NULL ORDER BY ts").rows(),
            trace.query(
                "SELECT ts, latency, pid FROM wakeups WHERE latency >= 0 ORDER BY ts"
            ).rows(),
        ) == _by_brute_force(events)
