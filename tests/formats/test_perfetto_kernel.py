"""The ftrace packets of a Perfetto trace read like the same events in the kernel's text."""

from itertools import pairwise

import pytest
from formats.test_perfetto import BEGIN, END, THREAD, packets, track_event, varint
from kernel.traces import US, comm, mark, switch, wake, write_text
from support import problems, write

import traceglass as tg
from traceglass.demos._kernel_events import STATES

EVENTS = [
    switch(1, 0, 0, 7),
    switch(2, 1, 0, 11),
    mark(3, 1, 11, "B|10|draw"),
    wake(4, 1, 11, 8, "sched_waking"),
    switch(6, 0, 7, 8, "D"),
    mark(7, 1, 11, "E|10"),
    switch(8, 1, 11, 0, "R+"),
    switch(9, 0, 8, 0),
]
QUERIES = [
    "SELECT ts, dur, cpu, pid, comm, end_state FROM sched ORDER BY ALL",
    "SELECT ts, pid, waker_pid, latency FROM wakeups",
    "SELECT name, ts, dur FROM spans ORDER BY ALL",
    "SELECT ts, cpu, pid, comm, info FROM kernel_events WHERE ts > 2000 ORDER BY ALL",
]


def whole(event):
    values = list(event.values)
    if event.name == "sched_switch":
        number, values[3] = 4, STATES[values[3]]
    elif event.name == "sched_waking":
        number, values = 20, [*values[:3], 1, values[3]]
    else:
        number, values = 3, [0, values[0] + "\n"]
    return {1: event.us * US, 2: event.pid, number: dict(enumerate(values, 1))}


def compact(events):
    names = [comm(pid) for pid in range(12)]
    switches = [
        (e.us * US, STATES[e.values[3]], e.values[5], 120, e.values[5])
        for e in events
        if e.name == "sched_switch"
    ]
    wakings = [
        (e.us * US, e.values[1], e.values[3], 120, e.values[1])
        for e in events
        if e.name == "sched_waking"
    ]
    fields = {5: [f"swapper/{events[0].cpu}", *names[1:]]}
    for numbers, rows in (((1, 2, 3, 4, 6), switches), ((7, 8, 9, 10, 11), wakings)):
        for number, column in zip(numbers, zip(*rows, strict=True), strict=False):
            if number == numbers[0]:
                column = [later - earlier for earlier, later in pairwise([0, *column])]
            fields[number] = b"".join(map(varint, column))
    return {2: [whole(e) for e in events if e.name == "print"], 4: fields}


def plain(events):
    return {2: list(map(whole, events))}


def bundles(encode):
    """Each CPU's in two bundles, and the later CPU first."""
    for cpu in (1, 0):
        own = [event for event in EVENTS if event.cpu == cpu]
        yield from ({1: {1: cpu} | encode(part)} for part in (own[:2], own[2:]))


@pytest.fixture
def read(tmp_path):
    return lambda *each: tg.open(write(tmp_path / "trace", packets(*each)))


@pytest.mark.parametrize("encode", [plain, compact])
def test_bundles_read_like_text(read, tmp_path, encode):
    with read(*bundles(encode)) as trace, tg.open(write_text(tmp_path, EVENTS)) as text:
        for sql in QUERIES:
            assert trace.query(sql).rows() == text.query(sql).rows() != []
        assert problems(trace) == {}


def test_marks_share_threads_and_the_clock_with_track_events(read):
    trace = read(
        {6: {2: 3, 1: [{1: 3, 2: 1000 * US}, {1: 6, 2: 0}]}},
        {2: {1: {1: 10, 3: ["com.example.application", "-v"]}, 2: {1: 11, 3: 10}}},
        THREAD,
        track_event(2 * US, BEGIN, "frame"),
        track_event(8 * US, END),
        *bundles(compact),
    )
    assert trace.query("""
        SELECT ts, depth, t.name, p.name FROM spans s JOIN tracks t ON t.id = track_id
        JOIN tracks p ON p.id = t.parent_id WHERE s.name = 'draw'
    """).rows() == [(1003 * US, 1, "main", "com.example.application")]


def test_generic_and_unknown_events_losses_and_damage(read):
    generic = {1: "gpu_job", 2: [{1: "ring", 3: "gfx"}, {1: "n", 4: -2}, {1: "at", 5: 2**63}]}
    trace = read(
        {1: {1: 2, 2: [{1: 10, 2: 7, 327: generic}, {1: 20, 2: 7, 9999: {1: 1}}]}},
        {1: {1: 2, 3: 1, 2: whole(mark(1, 2, 7, "after"))}},
        {1: {1: 2, 4: {1: varint(5), 2: b"", 3: b""}}},
    )
    assert trace.query('SELECT ring, n, "at" FROM kernel.gpu_job').rows() == [("gfx", -2, 2**63)]
    assert trace.query("SELECT name FROM kernel_events WHERE ts = 20").rows() == [("unknown_9999",)]
    assert trace.query("SELECT ts, dur FROM losses").rows() == [(20, 980)]
    assert problems(trace) == {"unknown_event": 1, "lost_events": 1, "damaged_packet": 1}
