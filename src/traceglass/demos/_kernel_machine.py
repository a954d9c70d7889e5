"""A simulated machine of four CPUs that plays audio while it builds a program."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from traceglass.demos._kernel_events import ADDRESSES, STATES, event_types
from traceglass.demos._ring_buffer import Ring, Target
from traceglass.demos._trace_dat import TraceDat

_US = 1000
_START = 100 * 10**9
_CPUS = 4
_SLICE = 750 * _US
_LONGEST_PERIOD = 150_000  # events; a longer trace repeats this many at later times
_IRQS_OFF, _IN_IRQ, _IN_SOFTIRQ = 0x01, 0x09, 0x10


@dataclass(eq=False)
class _Task:
    pid: int
    name: str
    priority: int = 120
    works: int = 0  # microseconds, on average
    sleeps: int = 0
    mark: str | None = None
    pinned_to: int | None = None
    due: int = 0
    work_left: int = 0
    has_begun: bool = False


@dataclass
class _Cpu:
    number: int
    ring: Ring
    idle: _Task
    running: _Task
    now: int = _START
    since: int = _START
    sleepers: list[_Task] = field(default_factory=list)
    queue: list[_Task] = field(default_factory=list)
    hides_until: int = 0
    hidden: int = 0


def _tasks() -> Iterator[_Task]:
    yield _Task(810, "audio mixer", 19, 150, 1200, "Mix period", pinned_to=1)
    yield _Task(811, "audio decode", 110, 400, 4000, "Decode frame")
    yield _Task(640, "compositor", 116, 900, 7000, "Draw")
    yield _Task(15, "rcu_preempt", 120, 15, 2000)
    for number in range(_CPUS):
        yield _Task(30 + number, f"kworker/{number}:1", 120, 25, 900, pinned_to=number)
    for number in range(6):
        yield _Task(2200 + number, "cc1plus", 125, 1100, 2500)
        yield _Task(900 + number, f"server-{number}", 120, 40, 700)


class Machine:
    """With `mishaps`, one interrupt holds up the audio thread and one CPU loses events."""

    def __init__(self, seed: int, *, mishaps: bool) -> None:
        self.target = Target()
        self.types = event_types(self.target)
        self.events = 0
        self.tasks = list(_tasks())
        idlers = [_Task(0, f"swapper/{number}") for number in range(_CPUS)]
        self.cpus = [_Cpu(i, Ring(self.target), idle, idle) for i, idle in enumerate(idlers)]
        self._random = Random(seed)
        self._storm_at = _START + 120_000 * _US if mishaps else None
        self._loss_at = _START + 200_000 * _US if mishaps else None
        for task in self.tasks:
            self._put_to_sleep(task, _START)

    def run(self, events: int) -> int:
        """Goes on until all tasks sleep, so that the same can follow. Gives the time taken."""
        while self.events < events or any(c.running.pid or c.queue for c in self.cpus):
            cpu = min(self.cpus, key=lambda each: each.now)
            if self.events < events:
                self._take_interrupts(cpu)
            self._schedule(cpu)
            if cpu.running.pid:
                self._work(cpu, cpu.running)
            else:
                cpu.now += self._about(20 * _US)
        return max(cpu.now for cpu in self.cpus) - _START + 100 * _US

    def _about(self, mean: int) -> int:
        return int(mean * self._random.lognormvariate(-0.1, 0.45)) + 1

    def _log(self, cpu: _Cpu, event: str, *values: Any, flags: int = 0, takes: int = 400) -> None:
        if cpu.now < cpu.hides_until:
            cpu.hidden += 1
        else:
            if cpu.hidden:
                cpu.ring.lose(cpu.hidden)
                cpu.hidden = 0
            cpu.ring.add(cpu.now, self.types[event].payload(cpu.running.pid, values, flags))
            self.events += 1
        cpu.now += self._about(takes)

    def _mark(self, cpu: _Cpu, text: str) -> None:
        self._log(cpu, "print", ADDRESSES["tracing_mark_write"] + 0x58, text + "\n")

    def _put_to_sleep(self, task: _Task, now: int) -> None:
        task.due = now + 300 * _US + self._about(task.sleeps * _US)
        number = self._random.randrange(_CPUS) if task.pinned_to is None else task.pinned_to
        self.cpus[number].sleepers.append(task)

    def _take_interrupts(self, cpu: _Cpu) -> None:
        if self._loss_at and cpu.number == 3 and cpu.now > self._loss_at:
            cpu.hides_until, self._loss_at = cpu.now + 12_000 * _US, None
        for task in [task for task in cpu.sleepers if task.due <= cpu.now]:
            cpu.sleepers.remove(task)
            self._wake(cpu, task)
            if self._storm_at and task.priority < 100 and cpu.now > self._storm_at:
                self._storm_at = None
                self._device_interrupt(cpu, 131, "nvme0q2", 3400 * _US)
        if self._random.random() < 0.01:
            self._device_interrupt(cpu, 140 + cpu.number, "eth0-rx", 3 * _US)
            self._log(cpu, "softirq_entry", 3, flags=_IN_SOFTIRQ, takes=12 * _US)
            self._log(cpu, "softirq_exit", 3, flags=_IN_SOFTIRQ)
        if self._random.random() < 0.003:
            self._log(
                cpu, "cpu_frequency", 1_200_000 + 600_000 * min(len(cpu.queue), 4), cpu.number
            )

    def _device_interrupt(self, cpu: _Cpu, number: int, name: str, takes: int) -> None:
        self._log(cpu, "irq_handler_entry", number, name, flags=_IN_IRQ)
        cpu.now += takes
        self._log(cpu, "irq_handler_exit", number, 1, flags=_IN_IRQ)

    def _wake(self, cpu: _Cpu, task: _Task) -> None:
        timer = 0xFFFFC90000000000 + task.pid * 0x4000
        self._log(cpu, "local_timer_entry", 236, flags=_IN_IRQ)
        self._log(
            cpu, "hrtimer_expire_entry", timer, cpu.now, ADDRESSES["hrtimer_wakeup"], flags=_IN_IRQ
        )
        for event in ("sched_waking", "sched_wakeup"):
            self._log(cpu, event, task.name, task.pid, task.priority, cpu.number, flags=_IN_IRQ)
        self._log(cpu, "local_timer_exit", 236, flags=_IN_IRQ, takes=2 * _US)
        task.work_left = self._about(task.works * _US)
        cpu.queue.append(task)

    def _schedule(self, cpu: _Cpu) -> None:
        old = cpu.running
        best = min(cpu.queue, key=lambda task: task.priority, default=None)
        if old.pid and old.work_left <= 0:
            if old.mark and old.has_begun:
                self._mark(cpu, "E")
            old.has_begun = False
            self._switch(cpu, best or cpu.idle, "I" if old.name.startswith("kworker") else "S")
            self._put_to_sleep(old, cpu.now)
        elif best and not old.pid:
            self._log(cpu, "cpu_idle", 2**32 - 1, cpu.number)
            self._switch(cpu, best, "R")
        elif best and (
            best.priority < old.priority or (old.priority > 99 and cpu.now > cpu.since + _SLICE)
        ):
            self._switch(cpu, best, "R+")
            cpu.queue.append(old)

    def _switch(self, cpu: _Cpu, new: _Task, state: str) -> None:
        old = cpu.running
        leaving = old.name, old.pid, old.priority, STATES[state]
        self._log(cpu, "sched_switch", *leaving, new.name, new.pid, new.priority, flags=_IRQS_OFF)
        cpu.running, cpu.since = new, cpu.now
        if new.pid:
            cpu.queue.remove(new)
        else:
            self._log(cpu, "cpu_idle", self._random.randrange(1, 4), cpu.number)

    def _work(self, cpu: _Cpu, task: _Task) -> None:
        random, began = self._random, cpu.now
        if task.mark and not task.has_begun:
            task.has_begun = True
            self._mark(cpu, f"B|{task.pid // 10 * 10}|{task.mark}")
        cpu.now += self._about(min(task.works, 160) * _US // 2)
        call, size = random.choice((0, 0, 1, 9, 202, 257)), self._about(2000)
        address = 0x7F3A00000000 + 16 * random.getrandbits(20)
        self._log(cpu, "sys_enter", call, [random.randrange(3, 12), address, size, 0, 0, 0])
        if random.random() < 0.4:
            pointer = 0xFFFF888100000000 + 64 * random.getrandbits(16)
            site, flags = ADDRESSES["alloc_buffer"] + 0x2C, random.choice((0xCC0, 0xDC0))
            self._log(cpu, "kmalloc", site, pointer, size, 1 << size.bit_length(), flags, takes=_US)
            self._log(cpu, "kfree", ADDRESSES["free_buffer"] + 0x19, pointer)
        self._log(cpu, "sys_exit", call, size if random.random() < 0.97 else -11)
        task.work_left -= cpu.now - began


def write_trace(
    path: Path,
    events: int,
    *,
    seed: int = 0,
    version: int = 7,
    compression: str = "zstd",
    mishaps: bool = False,
) -> Path:
    """Writes about this many events as a trace.dat."""
    repeats = -(-events // _LONGEST_PERIOD)
    machine = Machine(seed, mishaps=mishaps)
    period = machine.run(events // repeats)
    shifts = range(0, repeats * period, period)
    return TraceDat(
        target=machine.target,
        types=list(machine.types.values()),
        buffers={"": {cpu.number: map(cpu.ring.pages, shifts) for cpu in machine.cpus}},
        version=version,
        compression=compression,
        clock="mono",
        symbols={address: name for name, address in ADDRESSES.items()},
        task_names={task.pid: task.name for task in machine.tasks},
    ).write(path)
