from traceglass.plots import Events, IntervalPlot, MaxPlot

WAKING, SWITCH = Events("sched_waking", key="pid"), Events("sched_switch", key="next_pid")

PLOTS = [
    MaxPlot("Field", "sched_switch", "next_prio", on="cpu"),
    IntervalPlot("Interval", "sched_switch", "sched_switch", key="cpu", on="cpu"),
    IntervalPlot(
        "Longest interval", WAKING, SWITCH, on="cpu", nested=False, longest=True, min_bins=0
    ),
]
