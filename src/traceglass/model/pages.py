"""The pages of a report, as a format describes them. docs/reports.md has an example."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

Unit = Literal["number", "ns", "bytes", "bits/s", "percent"]


@dataclass(frozen=True)
class Chart:
    """Values over time, any number of them: the report keeps the extremes of each stretch."""

    title: str
    sql: str
    """Gives the columns `ts`, `series` (a name) and `value`."""

    _: KW_ONLY
    unit: Unit = "number"
    style: Literal["lines", "steps", "dots"] = "lines"
    worst: Literal["highest", "lowest"] = "highest"
    """Which series lead the legend, and which extreme it gives."""
    limit: tuple[str, float] | None = None
    """A level to draw across the chart, with its name."""
    against: Chart | None = None
    """Drawn over this one, on an axis at the right. Without its rows, neither is shown."""
    filtered: bool = True
    """Whether `--filter` chooses among the series."""


@dataclass(frozen=True)
class Lanes:
    """A strip for each of the busiest lanes, shaded by how much of the time it was busy."""

    title: str
    sql: str
    """Gives the columns `lane` (a name), `ts` and `dur`."""

    _: KW_ONLY
    filtered: bool = True


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[Mapping[str, Any]]
    """The most important first. Columns named *_ns are durations, and *share are fractions."""

    _: KW_ONLY
    limit: int | None = 15
    """How many to show. The report says how many more there are."""
    filtered: bool = True
    """Whether `--filter` chooses among the rows, by their first column."""


@dataclass(frozen=True)
class Node:
    name: str
    """A node is marked if it is the subject of a finding."""
    lines: Sequence[str] = ()
    """A few short ones, the most important first."""
    share: float | None = None
    """From 0 to 1, drawn as a bar."""


@dataclass(frozen=True)
class Graph:
    title: str
    nodes: Sequence[Node]
    links: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Page:
    """Parts that have no data are left out, and so is a page with none left."""

    title: str
    parts: Sequence[Chart | Lanes | Table | Graph]

    _: KW_ONLY
    note: str = ""
    """A sentence or two on how to read it."""
    figures: Mapping[str, str] = field(default_factory=dict)
    """Key figures for the first page, by their labels."""
    source_id: int | None = None
    """Which source it is about, if only one."""
