"""Finding single spans and instants: by id, by name, and at the ends of flows."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from traceglass.model.tables import RESERVED_TABLES
from traceglass.store.timeline import Timeline
from traceglass.store.views import identifier, literal

_MAX_FLOWS_OF_ITEM = 200
_MAX_ARGUMENTS = 2000
_MAX_ARGUMENT_LENGTH = 20_000


class Place(NamedTuple):
    id: int
    track_id: int
    layer: str
    row: int
    ts: int
    dur: int | None
    name: str


class Flow(NamedTuple):
    name: str | None
    source: Place
    target: Place
    source_ts: int
    target_ts: int


@dataclass(frozen=True)
class Item:
    place: Place
    self_dur: int | None
    depth: int | None
    category: str | None
    file: str | None
    line: int | None
    parent: Place | None
    flows: list[Flow]
    args: list[tuple[str, str]]


class Match(NamedTuple):
    total: int
    position: int
    place: Place | None


def _placed_rows(timeline: Timeline) -> str:
    """All that has an id and is drawn."""
    selects = {
        "spans": "depth + extra_rows AS row, ts, IF(unfinished, NULL, dur) AS dur",
        "events": "0, ts, 0",
    }
    for source in timeline.sources:
        for name, table in source.tables.items():
            if name not in RESERVED_TABLES and table.drawing != "none":
                selects[name] = (
                    "0, ts, IF(dur < 0, NULL, dur)" if table.has_durations else "0, ts, 0"
                )
    return " UNION ALL ".join(
        f"SELECT id, track_id, {literal(name)} AS layer, {columns}, site "
        f"FROM stored.{identifier(name)}"
        for name, columns in selects.items()
    )


def _places(timeline: Timeline, ids: Iterable[int | None]) -> dict[int, Place]:
    wanted = sorted({int(each) for each in ids if each is not None})
    if not wanted:
        return {}
    rows = timeline.database.rows(f"""
        SELECT p.* EXCLUDE (site), n.name
        FROM ({_placed_rows(timeline)}) p JOIN stored.names n USING (site)
        WHERE p.id IN ({", ".join(map(str, wanted))})""")
    return {row[0]: Place(*row) for row in rows}


def _flows(timeline: Timeline, condition: str, limit: int) -> tuple[list[Flow], bool]:
    if not any(source.row_count("flows") for source in timeline.sources):
        return [], False
    rows = timeline.database.rows(f"""
        SELECT nullif(n.name, ''), from_id, to_id, from_ts, to_ts
        FROM (SELECT * FROM stored.flows WHERE {condition} LIMIT {limit + 1:d})
        JOIN stored.names n USING (site) ORDER BY to_ts, to_id""")
    places = _places(timeline, (end for row in rows[:limit] for end in row[1:3]))
    flows = [
        Flow(name, places[source], places[target], source_ts, target_ts)
        for name, source, target, source_ts, target_ts in rows[:limit]
        if source in places and target in places
    ]
    return flows, len(rows) > limit


def flows_in(timeline: Timeline, start: int, end: int, limit: int) -> tuple[list[Flow], bool]:
    """Flows with an end in the range, and whether there are more than `limit`."""
    within = f"BETWEEN {start:d} AND {end:d}"
    return _flows(timeline, f"from_ts {within} OR to_ts {within}", limit)


def _flatten(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _flatten(f"{path}.{key}" if path else key, inner)
    elif isinstance(value, list) and any(isinstance(inner, dict) for inner in value):
        for index, inner in enumerate(value):
            yield from _flatten(f"{path}[{index}]", inner)
    elif path:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if len(text) > _MAX_ARGUMENT_LENGTH:
            text = f"{text[:_MAX_ARGUMENT_LENGTH]}… ({len(text):,} characters; SQL has them all)"
        yield path, text


def _arguments(written: str) -> list[tuple[str, str]]:
    try:
        pairs = list(_flatten("", json.loads(written)))
    except (ValueError, RecursionError):  # such as an integer of 5,000 digits
        pairs = list(_flatten("args", written))
    if len(pairs) > _MAX_ARGUMENTS:
        pairs[_MAX_ARGUMENTS:] = [("…", f"{len(pairs) - _MAX_ARGUMENTS:,} more; SQL has them all")]
    return pairs


def find_item(timeline: Timeline, item_id: int) -> Item | None:
    place = _places(timeline, [item_id]).get(item_id)
    if place is None:
        return None
    columns = {
        "spans": "self_dur, depth, category, file, line, parent_id, args",
        "events": "NULL, NULL, category, file, line, NULL, args",
    }.get(place.layer, "NULL, NULL, NULL, NULL, NULL, NULL, to_json(t)")
    self_dur, depth, category, file, line, parent_id, args = timeline.database.rows(
        f"SELECT {columns} FROM {identifier(place.layer)} t WHERE id = {item_id:d}"
    )[0]
    parent = _places(timeline, [parent_id]).get(parent_id)
    flows, _ = _flows(timeline, f"from_id = {item_id:d} OR to_id = {item_id:d}", _MAX_FLOWS_OF_ITEM)
    return Item(place, self_dur, depth, category, file, line, parent, flows, _arguments(args))


def search(timeline: Timeline, text: str, ts: int, item_id: int | None, *, forward: bool) -> Match:
    """The match after or before (ts, item_id), wrapping round."""
    # One number that sorts as (ts, id) does makes this a single pass with no sorting.
    key = f"ts::HUGEINT * {2**54} + id"
    here = ts * 2**54 + (item_id if item_id is not None else -1 if forward else 2**54 - 1)
    is_beyond = f"key {'>' if forward else '<'} {literal(str(here))}::HUGEINT"
    nearest = "min" if forward else "max"
    ((total, beyond, found, wrapped),) = timeline.database.rows(f"""
        SELECT count(*), count(*) FILTER ({is_beyond}),
            {nearest}(key) FILTER ({is_beyond}), {nearest}(key)
        FROM (
            SELECT {key} AS key FROM ({_placed_rows(timeline)})
            WHERE site IN (
                SELECT site FROM stored.names
                WHERE contains(lower(name), lower({literal(text)}))))""")
    if not total:
        return Match(0, 0, None)
    if not beyond:
        found, beyond = wrapped, total
    match_id = found % 2**54
    return Match(
        total, total - beyond + 1 if forward else beyond, _places(timeline, [match_id])[match_id]
    )
