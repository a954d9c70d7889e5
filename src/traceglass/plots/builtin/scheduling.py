"""On each task's track, a box for each wait for a CPU."""

from traceglass.plots import Events, IntervalPlot

SWITCH_IN = Events("sched_switch", "next_pid <> 0", key=("source_id", "next_pid"), task="next_pid")

# The latest A counts, so `sched_waking` starts a box only where no `sched_wakeup` follows it.
wake_ups = IntervalPlot(
    "Wake-up latency",
    Events(("sched_wakeup", "sched_wakeup_new", "sched_waking"), key=("source_id", "pid")),
    SWITCH_IN,
    cancel=Events("sched_switch", "prev_pid <> 0", key=("source_id", "prev_pid")),
    nested=False,
    on="task",
    color="green",
    height=0,
)

# Which states mean "still runnable" depends on the kernel; the reader has worked that out.
preemptions = IntervalPlot(
    "Preempted",
    Events(
        "sched_switch",
        "(ts, prev_pid) IN (SELECT (p.ts, p.pid) FROM preemptions p)",
        key=("source_id", "prev_pid"),
    ),
    SWITCH_IN,
    nested=False,
    on="task",
    color="red",
    height=0,
)
