"""Who waited longest for a CPU, what ran instead, and which interrupts took long."""

from collections.abc import Iterator
from typing import Any

from traceglass.formats._format import Query
from traceglass.model.findings import Finding
from traceglass.model.tables import ROW_ID_STEP
from traceglass.model.times import format_duration

_WORST_TASKS = 5
_WORST_REAL_TIME_TASKS = 3
_FIRST_NORMAL_PRIORITY = 100  # lower ones are real-time
# A wait of this length gets a warning. Normal tasks share a CPU in slices of milliseconds.
_REAL_TIME_LIMIT = 1_000_000
_NORMAL_LIMIT = 20_000_000
_IRQ_LIMIT = 1_000_000
_SOFTIRQ_LIMIT = 10_000_000

Row = dict[str, Any]


def _is_real_time(priority: int | None) -> bool:
    return priority is not None and priority < _FIRST_NORMAL_PRIORITY


class _Source:
    def __init__(self, query: Query, source_id: int) -> None:
        self._query = query
        self.own = f"id // {ROW_ID_STEP} = {source_id}"

    def rows(self, sql: str) -> list[Row]:
        return list(self._query(sql).to_pylist())

    def _during(self, table: str, columns: str, cpu: int, start: int, end: int) -> list[Row]:
        """What `table` holds on a CPU between two times, the longest first."""
        return self.rows(f"""
            SELECT {columns}, sum(least(ts + dur, {end}) - greatest(ts, {start}))::BIGINT AS ns
            FROM {table} WHERE {self.own} AND cpu = {cpu} AND ts < {end} AND ts + dur > {start}
            GROUP BY ALL ORDER BY ns DESC, 1, 2 LIMIT 5""")

    def tasks_during(self, cpu: int, start: int, end: int) -> list[Row]:
        runs = "(FROM task_runs UNION ALL FROM idle_runs)"
        return self._during(runs, "pid, comm, prio", cpu, start, end)

    def interrupts_during(self, cpu: int, start: int, end: int) -> list[Row]:
        return self._during("interrupts", "kind, name", cpu, start, end)


def _task(row: Row) -> str:
    return "the idle task" if row["pid"] == 0 else f"{row['comm']}-{row['pid']}"


def _instead(tasks: list[Row], interrupts: list[Row], cpu: int) -> str:
    if not tasks:
        return f"The trace does not show what CPU {cpu} ran meanwhile."
    ran = ", ".join(f"{_task(task)} for {format_duration(task['ns'])}" for task in tasks[:3])
    within = ", ".join(f"{each['name']} {format_duration(each['ns'])}" for each in interrupts[:2])
    return f"CPU {cpu} ran {ran}." + (f" Interrupts took part of that: {within}." if within else "")


def _advice(waiter: Row, tasks: list[Row], interrupts: list[Row]) -> str:
    if interrupts and 2 * interrupts[0]["ns"] > waiter["worst"]:
        return (
            f"{interrupts[0]['name']} took most of the wait. Move the interrupt to another CPU "
            "(/proc/irq/N/smp_affinity), or thread it (the boot option threadirqs)."
        )
    if not tasks:
        return "Record sched_switch on all CPUs, without a filter."
    rival = tasks[0]
    if rival["pid"] == 0:
        return (
            "The CPU was idle, so the time went into waking it. Limit its idle states "
            "(/dev/cpu_dma_latency); in a virtual machine, look at the host."
        )
    if (
        _is_real_time(waiter["prio"])
        and rival["prio"] is not None
        and rival["prio"] > waiter["prio"]
    ):
        return (
            f"{_task(rival)} has a lower priority, so it ran with preemption or interrupts off, or "
            "real-time tasks were throttled. The preemptirqsoff tracer shows where."
        )
    return (
        f"Give {_task(waiter)} a higher priority than {_task(rival)} (chrt, nice), or keep them on "
        "different CPUs (taskset)."
    )


def _limit(priority: int | None) -> int:
    return _REAL_TIME_LIMIT if _is_real_time(priority) else _NORMAL_LIMIT


def _worst_wakeups(source: _Source) -> list[Row]:
    """The worst of each task: of those that waited longest, and of the real-time ones that did."""
    is_real_time = f"prio < {_FIRST_NORMAL_PRIORITY}"
    return source.rows(f"""
        WITH tasks AS (
            SELECT pid, max(latency) AS worst, count(*) AS count, avg(latency)::BIGINT AS mean
            FROM wakeups WHERE {source.own} AND latency IS NOT NULL GROUP BY pid),
        worst AS (
            SELECT DISTINCT ON (t.pid) t.*, ts, comm, cpu, prio, waker_pid, event
            FROM tasks t JOIN wakeups w ON w.pid = t.pid AND w.latency = t.worst
            WHERE {source.own} ORDER BY t.pid, ts)
        FROM worst
        QUALIFY row_number() OVER (ORDER BY worst DESC, pid) <= {_WORST_TASKS}
            OR ({is_real_time} AND row_number() OVER (
                PARTITION BY {is_real_time} ORDER BY worst DESC, pid) <= {_WORST_REAL_TIME_TASKS})
        ORDER BY worst DESC, pid""")


def _listed(rows: list[Row]) -> list[Row]:
    return [
        {"time_ns" if key == "ns" else key: value for key, value in row.items()} for row in rows
    ]


def _wakeup_findings(source: _Source) -> Iterator[Finding]:
    for waiter in _worst_wakeups(source):
        start, worst, cpu = waiter["ts"], waiter["worst"], waiter["cpu"]
        tasks = source.tasks_during(cpu, start, start + worst)
        interrupts = source.interrupts_during(cpu, start, start + worst)
        real_time = ", a real-time task," if _is_real_time(waiter["prio"]) else ""
        is_long = worst >= _limit(waiter["prio"])
        yield Finding(
            kind="wakeup_latency",
            subject=waiter["comm"],
            severity="warning" if is_long else "info",
            message=(
                f"{_task(waiter)}{real_time} waited {format_duration(worst)} from its "
                f"{waiter['event']} until it ran. {_instead(tasks, interrupts, cpu)}"
            ),
            advice=_advice(waiter, tasks, interrupts) if is_long else "",
            evidence={
                **{key: waiter[key] for key in ("pid", "prio", "cpu", "waker_pid")},
                "latency_ns": worst,
                "mean_latency_ns": waiter["mean"],
                "wakeups": waiter["count"],
                "ran_instead": _listed(tasks),
                "interrupts": _listed(interrupts),
            },
            ts=start,
            dur=worst,
        )


def _preemption_findings(source: _Source) -> Iterator[Finding]:
    for waiter in source.rows(f"""
        SELECT pid, max(dur) AS worst, count(*) AS count, sum(dur)::BIGINT AS total,
            unnest(arg_max({{'ts': ts, 'comm': comm, 'cpu': cpu}}, dur))
        FROM preemptions WHERE {source.own} GROUP BY pid
        HAVING worst >= {_NORMAL_LIMIT} ORDER BY worst DESC, pid LIMIT 3"""):
        start, worst, cpu = waiter["ts"], waiter["worst"], waiter["cpu"]
        tasks = source.tasks_during(cpu, start, start + worst)
        yield Finding(
            kind="preemption",
            subject=waiter["comm"],
            severity="info",
            message=(
                f"{_task(waiter)} was preempted and waited {format_duration(worst)} to run again. "
                + _instead(tasks, [], cpu)
            ),
            evidence={
                "pid": waiter["pid"],
                "cpu": cpu,
                "preemptions": waiter["count"],
                "total_ns": waiter["total"],
                "ran_instead": _listed(tasks),
            },
            ts=start,
            dur=worst,
        )


def _interrupt_findings(source: _Source) -> Iterator[Finding]:
    for each in source.rows(f"""
        SELECT kind, name, max(dur) AS worst, count(*) AS count, avg(dur)::BIGINT AS mean,
            unnest(arg_max({{'ts': ts, 'cpu': cpu}}, dur))
        FROM interrupts WHERE {source.own} GROUP BY kind, name
        HAVING worst >= IF(kind = 'irq', {_IRQ_LIMIT}, {_SOFTIRQ_LIMIT})
        ORDER BY worst DESC, name LIMIT 3"""):
        yield Finding(
            kind="long_interrupt",
            subject=each["name"],
            severity="info",  # where it made a task late, that task's finding warns of it
            message=(
                f"The {each['kind']} handler {each['name']} held CPU {each['cpu']} for "
                f"{format_duration(each['worst'])}."
            ),
            advice="Keep it off the CPUs that run urgent tasks, or thread it (threadirqs).",
            evidence={"cpu": each["cpu"], "count": each["count"], "mean_ns": each["mean"]},
            ts=each["ts"],
            dur=each["worst"],
        )


def diagnose(query: Query, source_id: int) -> list[Finding]:
    source = _Source(query, source_id)
    findings = list(_wakeup_findings(source))
    if not findings:
        findings.append(
            Finding(
                kind="no_wakeups",
                subject="scheduler",
                severity="info",
                message="No wake-up in the trace is followed by its switch, so latency is unknown.",
                advice="Record both: trace-cmd record -e sched_switch -e 'sched_wak*'.",
            )
        )
    return [*findings, *_interrupt_findings(source), *_preemption_findings(source)]
