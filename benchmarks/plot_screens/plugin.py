from traceglass.plots import Events, IntervalPlot, MaxPlot

WAKING, SWITCH = Events("sched_waking", key="pid"), Events("sched_switch", key="next_pid")

PLOTS = [
    MaxPlot("Field", "sched_switch", "next_prio", on="cpu"),
    # With a least width, the dense zooms would draw nothing.
    IntervalPlot("Interval", "sched_switch", "sched_switch", key="cpu", on="cpu", min_bins=0),
    IntervalPlot(
        "Longest interval", WAKING, SWITCH, on="cpu", nested=False, longest=True, min_bins=0
    ),
]
