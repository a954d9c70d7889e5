"""The options that choose plots."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from traceglass.cli.options import REPEATABLE, FileName

if TYPE_CHECKING:
    from traceglass.plots._choices import Choices

_Repeated = Annotated[list[str], REPEATABLE]


@Parameter(name="*", group=Group.create_ordered("Plots"))
@dataclass(frozen=True, kw_only=True)
class Plotting:
    plugin: Annotated[list[FileName], REPEATABLE] = field(default_factory=list)
    """A Python file of plots. The viewer reloads it when it changes. Repeatable."""

    plot_max: _Repeated = field(default_factory=list)
    """EVENT:FIELD. Plot the field's largest value in each bin. Repeatable."""

    plot_min: _Repeated = field(default_factory=list)
    """EVENT:FIELD. Plot the field's smallest value in each bin. Repeatable."""

    plot_latency: _Repeated = field(default_factory=list)
    """A:FIELD,B:FIELD. Plot the time from event A to the B whose field is equal. Repeatable."""

    def choices(self) -> Choices:
        """Call it before reading the trace, so that a mistake is reported at once."""
        from traceglass.plots._choices import Choices, parse_choice

        written = {"max": self.plot_max, "min": self.plot_min, "latency": self.plot_latency}
        chosen = [parse_choice(kind, each) for kind, texts in written.items() for each in texts]
        return Choices.of([*self.plugin, *chosen])


DEFAULT_PLOTTING = Plotting()
