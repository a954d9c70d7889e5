"""SQL that shows rows of any tables alike, with the fields that some expressions name.

Beside those fields, an expression may use these columns, which every row has: `_id` (-1 for none),
`_track`, `_source`, `_name`, `_dur`, `_cpu`, `_task`, the `_pid` of its track, and for showing it
`_comm`, `_flags` and `_info`.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from traceglass.model.errors import QueryError
from traceglass.model.tables import TRACK_ID_STEP
from traceglass.plots._catalog import Catalog, Part, suggestion
from traceglass.store.views import identifier, literal

# The columns that stand for each; the first that a table has counts.
_COLUMNS = {
    "_id": ("event_id", "id"),
    "_track": ("track_id",),
    "_dur": ("dur",),
    "_cpu": ("common_cpu", "cpu"),
    "_task": ("common_pid", "tid", "pid"),
    "_comm": ("common_comm", "comm"),
}
_OF_TRACK = {"_cpu": "cpu", "_task": "tid", "_pid": "pid"}
_OTHERWISE = {
    "id": "_id",
    "event_id": "_id",
    "name": "_name",
    "event": "_name",
    "cpu": "_cpu",
    "common_cpu": "_cpu",
    "tid": "_task",
    "common_pid": "_task",
    "pid": "_pid",
    "source_id": "_source",
}
_QUOTED_OR_C = re.compile(r"""'[^']*'|"[^"]*"|\b0[xX][0-9a-fA-F]{1,16}\b|&&|\|\|""")


def as_sql(expression: str, *, c_logic: bool = False) -> str:
    """Brackets an expression, and reads 0x1f as a number; with `c_logic`, && and || as in C."""

    def translated(found: re.Match[str]) -> str:
        if found[0][0] == "0":
            return str(int(found[0], 16))
        return {"&&": " AND ", "||": " OR "}.get(found[0], found[0]) if c_logic else found[0]

    return f"({_QUOTED_OR_C.sub(translated, expression)}\n)"


def named_fields(catalog: Catalog, expressions: Iterable[str]) -> list[str]:
    """The names in some expressions. It refuses any that would do more than read the trace."""
    names: dict[str, str] = {}

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("type") == "COLUMN_REF":
            names.setdefault(node["column_names"][0].lower(), node["column_names"][0])
        return node

    for expression in expressions:
        query = f"SELECT {expression}"
        try:
            catalog.database.require_read_only(query)
        except QueryError as error:
            raise QueryError(f"in {expression.replace(chr(10), '')}: {error}") from None
        ((parsed,),) = catalog.database.rows(f"SELECT json_serialize_sql({literal(query)})")
        json.loads(parsed, object_hook=note)
    return list(names.values())


class _PartSql:
    def __init__(self, catalog: Catalog, part: Part) -> None:
        self._catalog = catalog
        self._part = part
        self._columns = {name.lower(): name for name in catalog.columns(part.relation)}
        self._needs_tracks = False

    def _column(self, *names: str) -> str | None:
        found = (self._columns[name] for name in names if name in self._columns)
        return next((f"r.{identifier(name)}" for name in found), None)

    def _standard(self, name: str) -> str | None:
        is_own_view = self._part.event is not None
        if name == "_name":
            own = literal(self._part.event) if is_own_view else None
            return own or self._column("name", "mnemonic") or "NULL"
        if name == "_source":
            return f"{self._standard('_track')} // {TRACK_ID_STEP}"
        if name == "_flags":
            return self._column("flags") if "info" in self._columns else None
        if name == "_info":
            return self._info()
        if name == "_dur" and is_own_view:
            return "NULL::BIGINT"
        if column := self._column(*_COLUMNS.get(name, ())):
            return column
        if name in _OF_TRACK and "track_id" in self._columns:
            self._needs_tracks = True
            return f"k.{_OF_TRACK[name]}"
        if name == "_id":
            return "-1::BIGINT"
        return "NULL::BIGINT" if name in _COLUMNS or name in _OF_TRACK else None

    def _info(self) -> str:
        if column := self._column("info", "args"):
            return f"nullif({column}::VARCHAR, '{{}}')"
        if self._columns.keys() >= {"operands", "pc", "function"}:
            return "concat_ws('  ', r.operands, printf('pc=0x%x', r.pc), 'in ' || r.function)"
        pairs = (
            f"{literal(f'{name}=')} || r.{identifier(name)}::VARCHAR"
            for name in self._columns.values()
            if name not in ("id", "track_id", "ts", "name", "dur")
        )
        return f"concat_ws(' ', NULL, {', '.join([*pairs, 'NULL'])})"

    def field(self, name: str) -> str | None:
        lowered = name.lower()
        if lowered in ("_flags", "_comm"):
            return self._standard(lowered) or "NULL"
        found = (
            self._column(lowered)
            or self._standard(lowered)
            or self._column(f"common_{lowered}", lowered.removeprefix("common_"))
            or self._catalog.argument(self._part, name)
        )
        return found or (self._standard(_OTHERWISE[lowered]) if lowered in _OTHERWISE else None)

    def select(self, columns: dict[str, str | None]) -> str:
        listed = ", ".join(f"{sql or 'NULL'} AS {identifier(n)}" for n, sql in columns.items())
        tracks = "LEFT JOIN stored.tracks k ON k.id = r.track_id" if self._needs_tracks else ""
        return f"SELECT {listed} FROM {self._part.relation} r {tracks} WHERE {self._part.condition}"


def rows_sql(catalog: Catalog, parts: Sequence[Part], fields: Sequence[str]) -> str:
    """A field that only some parts have is NULL in the others. One that none has is left out."""
    makers = [_PartSql(catalog, part) for part in parts]
    names = {name.lower(): name for name in (*fields, "ts")}.values()
    columns = {name: [maker.field(name) for maker in makers] for name in names}
    selects = (
        maker.select({name: sqls[index] for name, sqls in columns.items() if any(sqls)})
        for index, maker in enumerate(makers)
    )
    return f"({' UNION ALL '.join(selects)})"


@contextmanager
def explained(catalog: Catalog, parts: Sequence[Part]) -> Iterator[None]:
    """Rewords DuckDB's errors, which quote SQL that the user did not write."""
    try:
        yield
    except QueryError as error:
        message = re.split(r"\n+LINE \d+:", str(error))[0]
        unknown = re.search(r'Referenced (?:column|table) "?(.+?)"? (?:was )?not found', message)
        unknown = unknown or re.search(r'Column "([^"\n]+)" referenced that exists in', message)
        if unknown:
            events = [part.event for part in parts if part.event] or [
                name
                for table in catalog.tables
                for name in catalog.own_views(table)
                if any(literal(name) in p.condition or p.condition == "true" for p in parts)
            ]
            known = catalog.fields(parts)
            for name in events:
                known |= catalog.fields_of(name)
            message = f"no such event has a field {unknown[1]!r}." + suggestion(
                unknown[1], list(known)
            ).replace("It has", "There are", 1)
        raise QueryError(message) from None
