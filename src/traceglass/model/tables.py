"""The shape of stored tables, and how ids of several sources are kept apart."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

ColumnType = Literal["boolean", "int32", "int64", "float64", "text", "json"]
Drawing = Literal["none", "spans", "instants", "samples", "losses"]

TABLE_NAME = re.compile(r"[a-z][a-z0-9_]*")

# Each source numbers its rows and tracks from 0. On a timeline, source N adds N times these.
# The products stay below 2^53, which is what a browser can count.
ROW_ID_STEP = 10**12
TRACK_ID_STEP = 10**8
MAX_SOURCES = 9000


class Column(NamedTuple):
    name: str
    type: ColumnType
    plotted: bool = False  # drawn as a line of values


class Layer(NamedTuple):
    """One thing to draw from a table: its rows as marks, or one column as values."""

    name: str
    kind: str
    column: str | None = None


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    drawing: Drawing = "none"

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def is_on_tracks(self) -> bool:
        """Whether a selection cuts it. A table NAME_lookup describes the rows of others."""
        return "track_id" in self.column_names and not self.name.endswith("_lookup")

    @property
    def has_durations(self) -> bool:
        return self.drawing in ("spans", "losses")

    @property
    def layers(self) -> list[Layer]:
        marks = [] if self.drawing == "none" else [Layer(self.name, self.drawing)]
        return marks + [
            Layer(
                self.name if name == "value" and not marks else f"{self.name}.{name}",
                "values",
                name,
            )
            for name, _, plotted in self.columns
            if plotted
        ]


TRACKS = Table(
    "tracks",
    (
        Column("id", "int64"),
        Column("parent_id", "int64"),
        Column("kind", "text"),
        Column("name", "text"),
        Column("pid", "int64"),
        Column("tid", "int64"),
        Column("cpu", "int64"),
        Column("unit", "text"),
        Column("description", "text"),
        Column("sort_index", "int64"),
        Column("derived", "boolean"),
    ),
)
DIAGNOSTICS = Table(
    "diagnostics",
    (
        Column("code", "text"),
        Column("severity", "text"),
        Column("count", "int64"),
        Column("message", "text"),
    ),
)
METADATA = Table("metadata", (Column("key", "text"), Column("value", "text")))
TILE_ROOTS = Table(
    "tile_roots",
    (
        Column("table", "text"),
        Column("part", "int64"),
        Column("layer", "int64"),
        Column("track_id", "int64"),
        Column("offset", "int64"),
        Column("count", "int64"),
        Column("start", "int64"),
        Column("end", "int64"),
        Column("rows", "int64"),
        Column("min", "float64"),
        Column("max", "float64"),
    ),
)

BUILT_IN_TABLES = frozenset(
    ["spans", "events", "counters", "samples", "losses", "flows", "parents", "sites", "stacks"]
)
RESERVED_TABLES = BUILT_IN_TABLES | {
    "tracks",
    "diagnostics",
    "metadata",
    "tile_roots",
    "sources",
    "names",
}
