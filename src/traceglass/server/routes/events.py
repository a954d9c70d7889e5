"""The event list and its filters. Only the viewer calls these."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from traceglass.model.errors import UsageError
from traceglass.server.calls import Call, amount, integer, route
from traceglass.server.replies import exact
from traceglass.server.routes.timeline import tile_keys
from traceglass.server.selection import scope_of

if TYPE_CHECKING:
    from traceglass.plots._catalog import Catalog
    from traceglass.plots._filters import Filter
    from traceglass.plots._listing import Listing
    from traceglass.store.tiles import Tiles

_MAX_LISTED = 5000
_MAX_PAGE = 10_000
_MAX_NAMES = 500


def catalog(call: Call) -> Catalog:
    from traceglass.plots._catalog import catalog_of

    return catalog_of(call.timeline)


def text(given: Mapping[str, Any], name: str) -> str:
    return str(given.get(name) or "").encode(errors="replace").decode()


def listed(given: Mapping[str, Any], name: str, kind: type) -> tuple[Any, ...]:
    values = given.get(name) or []
    is_list = isinstance(values, list) and len(values) <= _MAX_LISTED
    if not is_list or any(type(value) is not kind for value in values):
        raise UsageError(f"`{name}` must be a list of up to {_MAX_LISTED} of type {kind.__name__}")
    return tuple(values)


def _object(given: Mapping[str, Any], name: str) -> dict[str, Any]:
    value = given.get(name) or {}
    if not isinstance(value, dict):
        raise UsageError(f"`{name}` must be an object")
    return value


def _rules(given: Mapping[str, Any], table: str) -> Filter:
    from traceglass.plots._filters import Filter

    return Filter(
        listed(given, "events", str),
        listed(given, "tasks", int),
        listed(given, "cpus", int),
        frozenset(listed(given, "hidden", str)),
        text(given, "expression"),
        table,
    )


def _filter(call: Call) -> Filter:
    from traceglass.plots._filters import Search

    given = _object(call.given, "filter")
    search, area, table = _object(given, "search"), _object(given, "area"), text(given, "table")
    return replace(
        _rules(given, table),
        search=Search(*(text(search, name) for name in Search._fields)) if search else None,
        area=scope_of(call, area) if area else None,
        files=tuple(
            (integer(each, "source"), _rules(each, table)) for each in listed(given, "files", dict)
        ),
    )


def _listing(call: Call) -> Listing:
    from traceglass.plots._listing import Listing

    return catalog(call).recent(Listing, _filter(call))


def _filtered_tiles(call: Call) -> Tiles:
    from traceglass.plots._filtered_tiles import FilteredTiles

    return catalog(call).recent(FilteredTiles, _filter(call))


def _count(call: Call) -> object:
    from traceglass.plots._filters import listable_tables

    return {"size": _listing(call).size, "tables": listable_tables(catalog(call))}


def _page(call: Call) -> object:
    count = min(amount(call.given, "count", 200), _MAX_PAGE)
    return {
        "rows": [
            row._asdict() | {"ts": exact(row.ts), "dur": exact(row.dur), "task": exact(row.task)}
            for row in _listing(call).page(integer(call.given, "first"), count)
        ]
    }


def _position(call: Call) -> object:
    ts, row_id = integer(call.given, "ts"), integer(call.given, "id", -1)
    return {"position": _listing(call).position(ts, row_id)}


def _names(call: Call) -> object:
    """The commonest names that hold some text: of the listed rows or, with `all`, of any."""
    from traceglass.plots._filters import listed_sources

    known, wanted = catalog(call), text(call.given, "text").lower()
    source = integer(call.given, "source") if "source" in call.given else None
    names = Counter[str]()
    for table, sources in listed_sources(known, text(call.given, "table")).items():
        if source is None or source in sources:
            names.update(known.names(table, source))
    ordered = names.most_common()
    if call.given.get("all"):
        others = (each for table in known.tables for each in known.names(table, source).items())
        ordered += [each for each in dict(others).items() if each[0] not in names]
    found = [each for each in ordered if wanted in each[0].lower()]
    return {"names": found[:_MAX_NAMES], "more": max(len(found) - _MAX_NAMES, 0)}


def _fields(call: Call) -> object:
    return {"fields": list(catalog(call).fields_of(text(call.given, "name")).items())}


def _graph(call: Call) -> object:
    """Apart from the tiles, so that moving the view does not cancel the long part."""
    _filtered_tiles(call)
    return {}


def _tiles(call: Call) -> bytes:
    return _filtered_tiles(call).reply(tile_keys(call))


ROUTES = [
    route("POST", f"events/{answer.__name__[1:]}", answer)
    for answer in (_count, _page, _position, _names, _fields, _graph, _tiles)
]
