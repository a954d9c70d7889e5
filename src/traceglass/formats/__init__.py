"""What a trace format is made of. docs/adding-a-format.md shows how to write one."""

from traceglass.formats._builder import Builder
from traceglass.formats._format import Follower, Format, Query
from traceglass.formats._input import Input
from traceglass.model.findings import Finding
from traceglass.model.pages import Chart, Graph, Lanes, Node, Page, Table
from traceglass.model.tables import Column

__all__ = [
    "Builder",
    "Chart",
    "Column",
    "Finding",
    "Follower",
    "Format",
    "Graph",
    "Input",
    "Lanes",
    "Node",
    "Page",
    "Query",
    "Table",
]
