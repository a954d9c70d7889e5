"""On the track of a host thread that runs a guest's CPU, when it was in the guest and when not."""

from traceglass.plots import Box, IntervalPlot

THREAD = ("source_id", "common_pid")

in_guest = IntervalPlot(
    "In the guest",
    "kvm_entry",
    "kvm_exit",
    key=THREAD,
    nested=False,
    on="task",
    shape=Box(color="teal", filled=True),
    min_bins=0,
    height=10,
)

outside_guest = IntervalPlot(
    "Outside the guest",
    "kvm_exit",
    "kvm_entry",
    key=THREAD,
    nested=False,
    on="task",
    color="orange",
    height=0,
)
