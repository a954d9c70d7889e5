"""The plots that need no code: the user picks events and fields, which are never read as SQL."""

from traceglass.plots import Events, IntervalPlot, MaxPlot, MinPlot, Plot
from traceglass.plots._plots import Where

ON_CPUS_AND_TASKS: tuple[Where, ...] = ("cpu", "task")


def _quoted(field: str) -> str:
    return '"' + field.replace('"', '""') + '"'


def event_field(
    event: str, field: str, *, smallest: bool = False, on: tuple[Where, ...] = ON_CPUS_AND_TASKS
) -> Plot:
    """A tick in each bin, whose length and colour follow the field."""
    kind, word = (MinPlot, "Min") if smallest else (MaxPlot, "Max")
    return kind(f"{word} {event}:{field}", event, _quoted(field), on=on)


def latency(
    a: str, a_field: str, b: str, b_field: str, *, on: tuple[Where, ...] = ON_CPUS_AND_TASKS
) -> Plot:
    """A tick at each B, as long as the time since the latest A whose field had the same value."""
    # A switch is logged by the task that leaves, but the wait was that of the one it names.
    task = _quoted(b_field) if b_field.endswith("pid") else None
    return IntervalPlot(
        f"Latency {a}{a_field and ':'}{a_field} → {b}{b_field and ':'}{b_field}",
        Events(a, key=_quoted(a_field) if a_field else None),
        Events(b, key=_quoted(b_field) if b_field else None, task=task),
        nested=False,
        longest=True,
        min_bins=0,
        on=on,
    )
