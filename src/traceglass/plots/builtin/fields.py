"""The plots that need no code: the user picks events and fields, which are never read as SQL."""

from typing import NamedTuple

from traceglass.plots import Events, IntervalPlot, MaxPlot, MinPlot, Plot
from traceglass.plots._plots import Where

ON_CPUS_AND_TASKS: tuple[Where, ...] = ("cpu", "task")


class File(NamedTuple):
    """The one source whose events a plot takes."""

    source_id: int
    label: str


def _limited(file: File | None) -> tuple[str, str | None]:
    """The end of the plot's name, and its condition."""
    return (f" in {file.label}", f"_source = {file.source_id}") if file else ("", None)


def _quoted(field: str) -> str:
    return '"' + field.replace('"', '""') + '"'


def event_field(
    event: str,
    field: str,
    *,
    smallest: bool = False,
    on: tuple[Where, ...] = ON_CPUS_AND_TASKS,
    file: File | None = None,
) -> Plot:
    """A tick in each bin, whose length and colour follow the field."""
    kind, word = (MinPlot, "Min") if smallest else (MaxPlot, "Max")
    suffix, where = _limited(file)
    return kind(f"{word} {event}:{field}{suffix}", Events(event, where), _quoted(field), on=on)


def latency(
    a: str,
    a_field: str,
    b: str,
    b_field: str,
    *,
    on: tuple[Where, ...] = ON_CPUS_AND_TASKS,
    file: File | None = None,
) -> Plot:
    """A tick at each B, as long as the time since the latest A whose field had the same value."""
    # A switch is logged by the task that leaves, but the wait was that of the one it names.
    task = _quoted(b_field) if b_field.endswith("pid") else None
    suffix, where = _limited(file)
    return IntervalPlot(
        f"Latency {a}{a_field and ':'}{a_field} → {b}{b_field and ':'}{b_field}{suffix}",
        Events(a, where, key=_quoted(a_field) if a_field else None),
        Events(b, where, key=_quoted(b_field) if b_field else None, task=task),
        nested=False,
        longest=True,
        min_bins=0,
        on=on,
    )
