"""Which stored column holds which field; see native/core/formats/ftrace/event_table.hpp.

All of it comes from a trace or a store, so names are only ever quoted and types are looked up.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Rows = Callable[[str], list[tuple[Any, ...]]]

# For each letter of a stored layout: the SQL type, and how a stored column becomes it.
_TYPES = {
    "i": ("BIGINT", "{}"),
    "u": ("UBIGINT", "({}::HUGEINT & 18446744073709551615)::UBIGINT"),
    "t": ("VARCHAR", "{}"),
    "I": ("BIGINT[]", "{}::JSON::BIGINT[]"),
    "U": ("UBIGINT[]", "{}::JSON::UBIGINT[]"),
    "T": ("VARCHAR[]", "{}::JSON::VARCHAR[]"),
}


class Field(NamedTuple):
    name: str
    type: str
    column: str
    """Of `stored.kernel_events e`."""
    value: str
    """SQL that gives it as its type."""


class Layout(NamedTuple):
    site: int
    event: str
    system: str | None
    buffer: str
    print_format: str
    fields: list[Field]


def _printable(text: object) -> str:
    return str(text).encode(errors="replace").decode().replace("\0", "\ufffd")


def literal(text: str | None) -> str:
    return "NULL" if text is None else "'" + _printable(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + _printable(name).replace('"', '""') + '"'


def distinct_name(name: str, taken: set[str]) -> str:
    """SQL ignores case, so a name that is taken in any spelling gets a trailing _ or _2."""
    name = stem = _printable(name) or "_"
    attempt = 1
    while name.lower() in taken:
        name = f"{stem}_{attempt if attempt > 1 else ''}"
        attempt += 1
    taken.add(name.lower())
    return name


def _fields(listed: list[list[str]], columns: set[str]) -> Iterator[Field]:
    used: Counter[str] = Counter()
    taken: set[str] = set()
    for name, letter in listed:
        sql_type, conversion = _TYPES[letter]
        prefix = "n" if letter in "iu" else "t"
        column = f"{prefix}{used[prefix]}"
        used[prefix] += 1
        if column in columns:
            value = conversion.format(f"e.{column}")
            yield Field(distinct_name(name, taken), sql_type, f"e.{column}", value)


def read_layouts(rows: Rows) -> list[Layout]:
    columns = {row[0] for row in rows("DESCRIBE stored.kernel_events")}
    layouts = []
    for site, event, system, written in rows("""
        SELECT site, name, category, file FROM stored.names
        WHERE starts_with(file, '{"kernel_fields":') ORDER BY site"""):
        try:
            stored = json.loads(written)
            fields = list(_fields(stored["kernel_fields"], columns))
            buffer, print_format = str(stored["buffer"]), str(stored["print"])
        except (ValueError, LookupError, TypeError, RecursionError):
            continue  # the name of a file in some other source
        layouts.append(Layout(int(site), event, system, buffer, print_format, fields))
    return layouts
