"""A flag where a track goes on after events were lost. It shows at every zoom."""

from traceglass.plots import EventPlot, Events, Hit, Label, Line, Polygon, Shape

FLAG = (Line(), Polygon([(0, 1), (0, 0.5), (0, 0.75, 9)]))


def flag(hit: Hit, count: int | None) -> tuple[Shape, ...]:
    if count is None or hit.count > 1:
        return FLAG
    return (*FLAG, Label(f"{count:,} missed", up=0.25))


missed_events = EventPlot(
    "Missed events",
    Events(table="losses", at="ts + greatest(dur, 0)"),
    on="track",
    shape=flag,
    height=0,
)
