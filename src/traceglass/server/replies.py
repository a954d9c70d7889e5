"""The JSON of docs/http.md."""

import math
from contextlib import suppress
from decimal import Decimal
from typing import Any

from traceglass.analysis.lookup import Flow, Item, Place
from traceglass.analysis.summary import COUNTED_TABLES
from traceglass.model.tables import METADATA
from traceglass.model.tracks import Track
from traceglass.store.manifest import Source
from traceglass.store.tiles import TrackLayer
from traceglass.store.timeline import Timeline

_LONGEST_LABEL = 48


def exact(number: int | None) -> str | None:
    return None if number is None else str(number)


def place(found: Place | None) -> dict[str, Any] | None:
    return found and found._asdict() | {"ts": exact(found.ts), "dur": exact(found.dur)}


def flow(found: Flow) -> dict[str, Any]:
    return {
        "name": found.name,
        "from": place(found.source),
        "to": place(found.target),
        "from_ts": exact(found.source_ts),
        "to_ts": exact(found.target_ts),
    }


def item(found: Item) -> dict[str, Any]:
    return (place(found.place) or {}) | {
        "self_dur": exact(found.self_dur),
        "depth": found.depth,
        "category": found.category,
        "file": found.file,
        "line": found.line,
        "parent": place(found.parent),
        "flows": [flow(each) for each in found.flows],
        "args": found.args,
    }


def _layer(entry: TrackLayer) -> dict[str, Any]:
    return {
        "name": entry.layer.name,
        "kind": entry.layer.kind,
        "count": entry.count,
        "rows": entry.rows,
        "min": entry.min if math.isfinite(entry.min) else None,
        "max": entry.max if math.isfinite(entry.max) else None,
    }


def _name(track: Track) -> str | None:
    """A description is part of the name if it is a second label, but not if it is a definition."""
    label = track.description or ""
    is_definition = label.endswith(".") or len(label) > _LONGEST_LABEL
    return " · ".join(filter(None, (track.name, None if is_definition else label))) or None


def _track(timeline: Timeline, track: Track) -> dict[str, Any]:
    return {
        "id": track.id,
        "parent_id": track.parent_id,
        "source_id": track.source_id,
        "kind": track.kind,
        "name": _name(track),
        "pid": exact(track.pid),
        "tid": exact(track.tid),
        "cpu": track.cpu,
        "unit": track.unit,
        "description": track.description,
        "layers": [_layer(entry) for entry in timeline.tiles.layers.get(track.id, {}).values()],
    }


def _cycle(timeline: Timeline, source: Source) -> tuple[float | None, float | None]:
    """The length of a cycle, and the time of cycle 0 from the timeline's start."""
    metadata = dict(timeline.files.small_table(source.segments[-1], METADATA))
    with suppress(LookupError, ArithmeticError, TypeError, ValueError):
        length = float(metadata["cycle_ns"])
        origin = Decimal(metadata.get("cycle_origin_ns", 0))
        zero = float(origin + (source.clock.offset or 0) - timeline.start)
        if 1e-6 <= length <= 1e12 and math.isfinite(zero):
            return length, zero
    return None, None


def _source(timeline: Timeline, source_id: int, source: Source) -> dict[str, Any]:
    cycle_length, cycle_zero = _cycle(timeline, source)
    return {
        "id": source_id,
        "name": source.name,
        "format": source.format,
        "tables": {name: source.row_count(name) for name in source.tables},
        "cycle_length": cycle_length,
        "cycle_zero": cycle_zero,
    }


def description(timeline: Timeline) -> dict[str, Any]:
    sources, window = timeline.sources, timeline.window
    others = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
    return {
        "title": sources[0].name + others,
        "start": exact(timeline.start),
        "end": exact(timeline.end),
        "window": window and {"start": exact(window[0]), "end": exact(window[1])},
        "live": timeline.is_growing,
        "generation": timeline.generation,
        "finest_level": timeline.tiles.finest_level,
        "counts": {name: sum(s.row_count(name) for s in sources) for name in COUNTED_TABLES},
        "sources": [_source(timeline, *each) for each in enumerate(sources)],
        "diagnostics": [
            vars(each)
            | {"message": f"{sources[each.source_id].name}: " * bool(others) + each.message}
            for each in timeline.diagnostics
        ],
        "tracks": [_track(timeline, track) for track in timeline.tracks],
    }
