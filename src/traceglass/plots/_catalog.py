"""Which events a timeline has, in which tables, and with which fields.

A format may keep many kinds of event in one table, and give each kind a *view of its own*: one in
a schema of the format's, named after the event, with `event_id`, the columns that all kinds have
as `common_*`, and then its fields.
"""

import difflib
import re
import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, TypeVar, cast

from traceglass.model.errors import UsageError
from traceglass.model.tables import RESERVED_TABLES, TRACK_ID_STEP
from traceglass.store.timeline import Timeline
from traceglass.store.views import identifier, literal

_Value = TypeVar("_Value")

INTEGERS = frozenset(
    sign + size + "INT" for sign in ("", "U") for size in ("TINY", "SMALL", "BIG", "HUGE")
) | {"INTEGER", "UINTEGER"}
_NOT_FIELDS = frozenset(
    ["id", "event_id", "track_id", "parent_id", "ts", "args", "color", "file", "line", "category"]
)
_SAMPLED_ROWS = 2000
_RECENT = 4


class NoSuchEvents(UsageError):
    """A plot is meant for another kind of trace."""


def is_numeric(sql_type: str) -> bool:
    return sql_type in INTEGERS or sql_type in ("FLOAT", "DOUBLE") or sql_type[:8] == "DECIMAL("


def suggestion(wanted: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(wanted, known[:20_000], 5, 0.5) or known[:8]
    return f" It has {', '.join(repr(each[:80]) for each in close)}" if close else ""


@dataclass(frozen=True)
class Part:
    """Rows of one table or view. In `condition` it is called `r`."""

    relation: str
    condition: str = "true"
    event: str | None = None  # set for an event's own view

    def of_sources(self, source_ids: Sequence[int]) -> "Part":
        test = f"r.track_id // {TRACK_ID_STEP} IN ({', '.join(map(str, source_ids))})"
        return replace(self, condition=f"{self.condition} AND {test}")


class Catalog:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.database = timeline.confined_database
        self._known: dict[Hashable, object] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    @property
    def tables(self) -> list[str]:
        """Those that hold named events of some sort."""
        sources = self.timeline.sources
        filled = (name for each in sources for name in each.tables if each.row_count(name))
        return self._once(
            "tables", lambda: [name for name in dict.fromkeys(filled) if self.shows(name, "name")]
        )

    @property
    def instruction_tables(self) -> list[str]:
        """Those whose rows go by a mnemonic. They are listed, but a plot must ask for them."""
        sources = self.timeline.sources
        filled = (name for each in sources for name in each.tables if each.row_count(name))
        others = (name for name in dict.fromkeys(filled) if name not in RESERVED_TABLES)
        return [name for name in others if name not in self.tables and self.shows(name, "mnemonic")]

    def shows(self, table: str, *columns: str) -> bool:
        """Whether SQL sees its rows, with these columns. A format may keep a table to itself."""
        if table in RESERVED_TABLES:
            return table in ("spans", "events", "counters")
        return self._views().get(("main", table), {}).keys() >= {"id", "track_id", "ts", *columns}

    def recent(self, kind: Callable[["Catalog", Any], _Value], key: Hashable) -> _Value:
        """`kind(self, key)`. The last few of each kind are kept."""
        made = self._once(kind, lambda: lru_cache(_RECENT)(partial(kind, self)))
        return made(key)

    def _once(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._known:
                self._known[key] = make()
            return cast(_Value, self._known[key])

    def _views(self) -> dict[tuple[str, str], dict[str, str]]:
        def read() -> dict[tuple[str, str], dict[str, str]]:
            views: dict[tuple[str, str], dict[str, str]] = {}
            for schema, view, column, kind in self.database.rows("""
                SELECT schema_name, table_name, column_name, data_type FROM duckdb_columns()
                WHERE NOT internal AND schema_name <> 'stored' ORDER BY column_index"""):
                views.setdefault((schema, view), {})[column] = kind
            return views

        return self._once("views", read)

    def _own_views(self) -> dict[str, str]:
        return {
            view: f"{identifier(schema)}.{identifier(view)}"
            for (schema, view), columns in self._views().items()
            if schema != "main" and "event_id" in columns
        }

    def has_table(self, table: str) -> bool:
        return ("main", table) in self._views()

    def columns(self, relation: str) -> dict[str, str]:
        """Each column's SQL type."""
        by_relation = self._once(
            "relations",
            lambda: {
                ("" if schema == "main" else f"{identifier(schema)}.") + identifier(view): columns
                for (schema, view), columns in self._views().items()
            },
        )
        return by_relation[relation]

    def names(self, table: str, source_id: int | None = None) -> dict[str, int]:
        """How many rows of each name a table has, in all sources or in one."""
        rows = "" if source_id is None else f"WHERE track_id // {TRACK_ID_STEP} = {source_id}"
        key, names = ("track_id", "tracks") if table == "counters" else ("site", "names")
        sql = f"""
            SELECT n.name, sum(count)::BIGINT
            FROM (SELECT {key} AS key, count(*) AS count
                FROM stored.{identifier(table)} {rows} GROUP BY 1)
            JOIN stored.{names} n ON key = n.{"id" if table == "counters" else "site"}
            WHERE n.name <> '' GROUP BY 1"""
        if table in self.instruction_tables:
            sql = f"SELECT mnemonic, count(*) FROM {identifier(table)} {rows} GROUP BY 1"
        return self._once(("names", table, source_id), lambda: dict(self.database.rows(sql)))

    def own_views(self, table: str) -> dict[str, str]:
        """The views of those of a table's events that have one."""
        views = {} if table in RESERVED_TABLES else self._own_views()
        if not views or "args" not in self.columns(identifier(table)):
            return {}
        return {name: views[name] for name in self.names(table) if name in views}

    def parts(self, table: str, names: Sequence[str], fields: Sequence[str]) -> list[Part]:
        """Where to read these fields of a table's rows: all of them, or those with these names."""
        views = self.own_views(table) if table in self.tables else {}
        wanted = {field.lower() for field in fields} - {"ts", "track_id"}
        chosen = {
            name: view
            for name, view in views.items()
            if (not names or name in names)
            and wanted & {c.lower() for c in self.columns(view) if not c.startswith("common_")}
        }
        parts = [Part(view, event=name) for name, view in chosen.items()]
        listed = [name for name in names if name not in chosen] if names else list(chosen)
        if names and not listed:
            return parts
        test = f"r.name {'IN' if names else 'NOT IN'} ({', '.join(map(literal, listed))})"
        return [*parts, Part(identifier(table), test if listed else "true")]

    def recorded(self) -> dict[str, list[int]]:
        """The tables of what was recorded, but for counters, each with the sources where it was.

        Where a source's events have views of their own, its other rows were derived from those.
        """
        found: dict[str, list[int]] = {}
        for source_id, source in enumerate(self.timeline.sources):
            filled = [t for t in self.tables if source.row_count(t) and t != "counters"]
            for table in [table for table in filled if self.own_views(table)] or filled:
                found.setdefault(table, []).append(source_id)
        return found

    def parts_of(self, tables: dict[str, list[int]], fields: Sequence[str]) -> list[Part]:
        """Where to read all the rows that some tables have from some sources."""
        is_partial = any(
            source.row_count(table) and source_id not in source_ids
            for table, source_ids in tables.items()
            for source_id, source in enumerate(self.timeline.sources)
        )
        return [
            part.of_sources(source_ids) if is_partial else part
            for table, source_ids in tables.items()
            for part in self.parts(table, (), fields)
        ] or [Part(identifier("events"))]

    def _tables_with(self, name: str) -> list[str]:
        """What was derived from an event may bear its name, and must not count as well."""
        with_view = [table for table in self.tables if name in self.own_views(table)]
        return with_view or [table for table in self.tables if name in self.names(table)]

    def find(self, table: str | None, names: Sequence[str], fields: Sequence[str]) -> list[Part]:
        if table is not None:
            return self._find_in(table, names, fields)
        if not names:
            return self.parts_of(self.recorded(), fields)
        parts = [
            part
            for each in self.tables
            if (present := [name for name in names if each in self._tables_with(name)])
            for part in self.parts(each, present, fields)
        ]
        if not parts:
            known = [name for each in self.tables for name in self.names(each)]
            raise NoSuchEvents(
                f"this trace has no event called {' or '.join(map(repr, names))}."
                + suggestion(names[0], known)
            )
        return parts

    def _find_in(self, table: str, names: Sequence[str], fields: Sequence[str]) -> list[Part]:
        schema, _, view = table.rpartition(".")
        if (schema or "main", view) not in self._views():
            known = [view for schema, view in self._views() if schema == "main"]
            raise NoSuchEvents(f"this trace has no table {table!r}.{suggestion(table, known)}")
        columns = self._views()[schema or "main", view]
        if schema not in ("", "main"):
            return [Part(f"{identifier(schema)}.{identifier(view)}", event=view)]
        for needed in ("ts", "name") if names else ("ts",):
            if needed not in columns:
                raise UsageError(f"the table {table} has no column {needed}")
        return self.parts(view, names, fields)

    def has_loose_args(self, part: Part) -> bool:
        """Whether the rows may have fields that only their `args` hold."""
        if "args" not in self.columns(part.relation) or part.event is not None:
            return False
        return not any(self.own_views(t) for t in self.tables if identifier(t) == part.relation)

    def argument(self, part: Part, key: str) -> str | None:
        """SQL for a key of `args`, in the type that fits all its values. Dots lead into objects."""
        if not self.has_loose_args(part):
            return None
        steps = key.replace("~", "~0").replace("/", "~1")
        for pointer in dict.fromkeys((f"/{steps}", f"/{steps.replace('.', '/')}")):
            text = f"json_extract_string(r.args, {literal(pointer)})"
            sql = f"""
                SELECT json_type(r.args, {literal(pointer)}) AS type,
                    bool_or(TRY_CAST({text} AS BIGINT) IS NULL)
                FROM {part.relation} r WHERE {part.condition}
                    AND contains(r.args, {literal(_surely_written(key))})
                GROUP BY 1 HAVING type <> 'NULL'"""
            if found := self._once(sql, partial(self.database.rows, sql)):
                return f"({text})::{_common_type(dict(found))}"
        return None

    def fields(self, parts: Sequence[Part]) -> dict[str, bool]:
        """The fields to offer, each with whether it is a number. Keys of `args` are sampled."""
        found: dict[str, bool] = {}
        for part in parts:
            for column, kind in self.columns(part.relation).items():
                if column not in _NOT_FIELDS:
                    found[column] = is_numeric(kind)
            if self.has_loose_args(part):
                for path, is_number in self._sampled_keys(part):
                    found.setdefault(re.sub(r'^\$\.|\\(.)|"', r"\1", path), is_number)
        return found

    def fields_of(self, name: str) -> dict[str, bool]:
        return self.fields(
            [
                Part(view, event=name) if (view := self.own_views(table).get(name)) else part
                for table in self._tables_with(name)
                for part in self.parts(table, [name], ())
            ]
        )

    def _sampled_keys(self, part: Part) -> list[tuple[Any, ...]]:
        return self.database.rows(f"""
            SELECT j.fullkey, bool_or(j.type IN ('BIGINT', 'UBIGINT', 'DOUBLE'))
            FROM (SELECT args FROM {part.relation} r WHERE {part.condition} AND args <> '{{}}'
                LIMIT {_SAMPLED_ROWS}) s, json_tree(s.args) j
            WHERE j.type NOT IN ('OBJECT', 'ARRAY') AND NOT contains(j.fullkey, '[')
            GROUP BY 1 ORDER BY 1 LIMIT 500""")


def _surely_written(key: str) -> str:
    """Text that any JSON with this key holds, so that most other rows need no parsing."""
    first = key.partition(".")[0]
    return first if first.isascii() and first.isidentifier() else ""


def _common_type(is_huge_by_type: dict[str, bool]) -> str:
    types = set(is_huge_by_type)
    if types <= {"BIGINT", "UBIGINT"} and not any(is_huge_by_type.values()):
        return "BIGINT"
    if types in ({"UBIGINT"}, {"BOOLEAN"}):
        return types.pop()
    if types <= {"BIGINT", "UBIGINT", "DOUBLE"}:
        return "DOUBLE"
    return "JSON" if types <= {"OBJECT", "ARRAY"} else "VARCHAR"


_making = threading.Lock()


def catalog_of(timeline: Timeline) -> Catalog:
    """One for each timeline, kept on it as its databases are."""
    with _making:
        if "plot_catalog" not in vars(timeline):
            vars(timeline)["plot_catalog"] = Catalog(timeline)
        return cast(Catalog, vars(timeline)["plot_catalog"])
