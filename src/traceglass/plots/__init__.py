"""Plots that draw on the timeline of any trace. docs/plots.md is the tutorial.

from traceglass.plots import MaxPlot

sizes = MaxPlot("Largest allocation", "kmalloc", "bytes_alloc", on="cpu")
"""

from typing import TYPE_CHECKING

from traceglass.plots._plots import EventPlot, Events, IntervalPlot, MaxPlot, MinPlot, Plot
from traceglass.plots._shapes import Box, Hit, Label, Line, Mark, Polygon, Shape, heat

if TYPE_CHECKING:
    from traceglass.plots._prepared import Drawing, Prepared

__all__ = [
    "Box",
    "Drawing",
    "EventPlot",
    "Events",
    "Hit",
    "IntervalPlot",
    "Label",
    "Line",
    "Mark",
    "MaxPlot",
    "MinPlot",
    "Plot",
    "Polygon",
    "Prepared",
    "Shape",
    "heat",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Late, so that a plugin's process loads neither DuckDB nor Arrow.
        if name not in ("Drawing", "Prepared"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from traceglass.plots import _prepared

        return getattr(_prepared, name)
