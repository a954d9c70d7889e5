"""What a trace format is made of. docs/adding-a-format.md shows how to write one."""

from traceglass.formats._builder import Builder
from traceglass.formats._format import Follower, Format, Query
from traceglass.formats._input import Input
from traceglass.model.findings import Finding
from traceglass.model.tables import Column

__all__ = ["Builder", "Column", "Finding", "Follower", "Format", "Input", "Query"]
