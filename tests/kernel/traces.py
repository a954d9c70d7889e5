"""One list of events, written in each form that a kernel trace can have."""

from collections import defaultdict
from typing import NamedTuple

from traceglass.demos._kernel_events import ADDRESSES, STATES, event_types
from traceglass.demos._ring_buffer import Ring, Target
from traceglass.demos._trace_dat import TraceDat

US = 1000


class Event(NamedTuple):
    us: int
    cpu: int
    pid: int
    name: str
    values: tuple


class Loss(NamedTuple):
    cpu: int
    count: int = 0  # unknown


def comm(pid, cpu=0):
    return f"task {pid}" if pid else f"swapper/{cpu}"


def switch(us, cpu, old, new, state="S"):
    values = (comm(old, cpu), old, 120, state, comm(new, cpu), new, 120)
    return Event(us, cpu, old, "sched_switch", values)


def wake(us, cpu, by, pid, name="sched_wakeup"):
    return Event(us, cpu, by, name, (comm(pid), pid, 120, cpu))


def mark(us, cpu, pid, text):
    return Event(us, cpu, pid, "print", (text,))


_WORDING = {
    "sched_switch": "prev_comm={} prev_pid={} prev_prio={} prev_state={} ==> "
    "next_comm={} next_pid={} next_prio={}",
    "sched_wakeup": "comm={} pid={} prio={} target_cpu={:03}",
    "sched_waking": "comm={} pid={} prio={} target_cpu={:03}",
    "task_rename": "pid={} oldcomm={} newcomm={}",
    "irq_handler_entry": "irq={} name={}",
    "irq_handler_exit": "irq={} ret=handled",
    "softirq_entry": "vec={} [action=TIMER]",
    "softirq_exit": "vec={} [action=TIMER]",
    "cpu_idle": "state={} cpu_id={}",
    "cpu_frequency": "state={} cpu_id={}",
    "print": "{}",
}


def _line(event):
    if isinstance(event, Loss):
        return f"CPU:{event.cpu} [LOST {f'{event.count} ' if event.count else ''}EVENTS]"
    name = "tracing_mark_write" if event.name == "print" else event.name
    return (
        f"{comm(event.pid) if event.pid else '<idle>':>16}-{event.pid:<7} [{event.cpu:03}] d..2. "
        f"{event.us // 10**6:5}.{event.us % 10**6:06}: {name}: "
        + _WORDING[event.name].format(*event.values)
    )


def text_of(events):
    return "".join(f"{line}\n" for line in ["# tracer: nop", "#", *map(_line, events)])


def write_text(folder, events):
    path = folder / "trace.txt"
    path.write_text(text_of(events))
    return path


def pages_of(events, target):
    types, rings = event_types(target), defaultdict(lambda: Ring(target))
    for event in events:
        if isinstance(event, Loss):
            rings[event.cpu].lose(event.count)
            continue
        values = list(event.values)
        if event.name == "sched_switch":
            values[3] = STATES[values[3]]
        if event.name == "print":
            values = [
                ADDRESSES["tracing_mark_write"] % 2 ** (8 * target.long_size),
                values[0] + "\n",
            ]
        rings[event.cpu].add(event.us * US, types[event.name].payload(event.pid, values))
    return {cpu: [rings[cpu].pages()] for cpu in sorted(rings)}


def write_dat(folder, events, target=None, instances=None, **options):
    target = target or Target()
    buffers = {"": events} | (instances or {})
    return TraceDat(
        target=target,
        types=list(event_types(target).values()),
        buffers={name: pages_of(own, target) for name, own in buffers.items()},
        **options,
    ).write(folder / "trace.dat")
