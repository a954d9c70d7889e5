"""Single spans as the viewer needs them: finer than a nanosecond, and one step from another."""

from traceglass.analysis import lookup
from traceglass.model.errors import UsageError
from traceglass.model.tables import ROW_ID_STEP
from traceglass.server import replies
from traceglass.server.calls import Call, integer, route
from traceglass.store.views import file_pattern, identifier, literal


def _fine(call: Call) -> object:
    """The SQL tables hold whole nanoseconds, so this reads the ticks from the files."""
    source_id, row_id = divmod(integer(call.given, "id"), ROW_ID_STEP)
    layer = str(call.given.get("layer"))
    source = (
        call.timeline.sources[source_id] if 0 <= source_id < len(call.timeline.sources) else None
    )
    if source is None or layer not in source.tables or not source.parts(layer):
        raise UsageError(f"no source has a layer {layer!r} with this id")
    files = ", ".join(literal(file_pattern(path)) for path in source.parts(layer))
    length = "dur" if source.tables[layer].has_durations else "-1"
    if layer == "spans":
        length = "IF(unfinished, -1, dur)"
    for ts, dur in call.timeline.database.rows(f"""
            SELECT ts, {length} FROM read_parquet([{files}], hive_partitioning = false)
            WHERE id = {row_id:d}"""):
        tick = source.clock.tick
        return {"fraction": float(ts * tick % 1), "length": None if dur < 0 else float(dur * tick)}
    return None


def _step(call: Call) -> object:
    """The next or previous row of a layer from a time, on one drawing row of one track."""
    given = call.given
    track, layer, ts = integer(given, "track"), str(given.get("layer")), integer(given, "ts")
    drawn = call.timeline.tiles.layers.get(track, {}).get(layer)
    if drawn is None or "id" not in drawn.table.column_names:
        return None
    beyond, order = ("<", "DESC") if given.get("backwards") else (">", "ASC")
    row = f"depth + extra_rows = {integer(given, 'row'):d}" if layer == "spans" else "true"
    end = f"ts <= {integer(given, 'until'):d}" if "until" in given else "true"
    for (found,) in call.timeline.database.rows(f"""
            SELECT id FROM stored.{identifier(drawn.table.name)}
            WHERE track_id = {track:d} AND {row} AND {end} AND ts {beyond}= {ts:d}
                AND (ts != {ts:d} OR id {beyond} {integer(given, "id", -1):d})
            ORDER BY ts {order}, id {order} LIMIT 1"""):
        item = lookup.find_item(call.timeline, found)
        return item and replies.place(item.place)
    return None


def _span_at(call: Call) -> object:
    """The innermost span of a track with exactly this start and duration."""
    track, ts, dur = (integer(call.given, name) for name in ("track", "ts", "dur"))
    for (found,) in call.timeline.database.rows(f"""
            SELECT id FROM stored.spans WHERE track_id = {track:d} AND ts = {ts:d} AND dur = {dur:d}
            ORDER BY depth DESC LIMIT 1"""):
        item = lookup.find_item(call.timeline, found)
        return item and replies.place(item.place)
    return None


ROUTES = [
    route("POST", "span-at", _span_at),
    route("POST", "fine-extent", _fine),
    route("POST", "step", _step),
]
