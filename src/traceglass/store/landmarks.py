"""The time at which a cycle begins, or at which a function is entered or left."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from traceglass.model.errors import UsageError
from traceglass.model.tables import ROW_ID_STEP
from traceglass.model.times import Landmark
from traceglass.store.database import Database
from traceglass.store.timeline import Timeline
from traceglass.store.views import files_of, identifier, literal

_Rows = Callable[[str], list[tuple[Any, ...]]]


def locate(timeline: Timeline, landmark: Landmark) -> Fraction:
    """In nanoseconds, among the selected tracks. The timeline must have no window yet."""
    find = _cycle if landmark.kind == "cycle" else _call
    return find(timeline, Database(timeline).rows, landmark)


def _extent(timeline: Timeline, rows: _Rows, table: str, row_id: int) -> tuple[Fraction, Fraction]:
    """The start and the end of a row, which SQL would round to nanoseconds."""
    source = timeline.sources[row_id // ROW_ID_STEP]
    files = files_of(source.tables[table], source.parts(table))
    ((ts, dur),) = rows(f"SELECT ts, dur FROM {files} WHERE id = {row_id % ROW_ID_STEP}")
    start = ts * source.clock.tick + (source.clock.offset or 0)
    return start, start + dur * source.clock.tick if dur >= 0 else Fraction(timeline.end)


def _call(timeline: Timeline, rows: _Rows, landmark: Landmark) -> Fraction:
    """From the first track to enter its Nth call until the last to leave it."""
    name = literal(landmark.name)
    order = "ts, id" if landmark.kind == "enter" else "dur < 0 DESC, ts + dur DESC, id DESC"
    found = rows(f"""
        SELECT id FROM stored.spans
        WHERE site IN (
            SELECT site FROM stored.names WHERE name = {name} OR starts_with(name, {name} || '('))
        QUALIFY row_number() OVER (PARTITION BY track_id ORDER BY ts, id) = {landmark.number}
        ORDER BY {order} LIMIT 1""")
    if not found:
        how = "is never entered" if landmark.number == 1 else "is not entered that often"
        raise UsageError(
            f"{landmark}: {landmark.name!r} {how} on the selected tracks; "
            "`traceglass summary` lists names"
        )
    start, end = _extent(timeline, rows, "spans", found[0][0])
    return start if landmark.kind == "enter" else end + (end >= timeline.end)


def _cycle(timeline: Timeline, rows: _Rows, landmark: Landmark) -> Fraction:
    """Each core counts its own cycles, so the first selected one decides."""
    tables = [
        name
        for source in timeline.sources
        for name, table in source.tables.items()
        if table.has_durations and {"cycle", "cycles"} <= set(table.column_names)
    ]
    core = next((track.id for track in timeline.tracks if track.kind == "core"), None)
    if not tables or core is None:
        raise UsageError(f"{landmark}: the selected tracks count no cycles; give a time instead")
    own = ", ".join(str(t.id) for t in timeline.tracks if core in (t.id, t.parent_id))
    found = rows(f"""
        SELECT id, cycle, cycles FROM stored.{identifier(tables[0])}
        WHERE track_id IN ({own}) AND cycle + greatest(cycles, 1) > {landmark.number}
        ORDER BY cycle, id LIMIT 1""")
    if not found:
        return Fraction(timeline.end + 1)
    row_id, cycle, cycles = found[0]
    start, end = _extent(timeline, rows, tables[0], row_id)
    return start + (end - start) * Fraction(max(landmark.number - cycle, 0), max(cycles, 1))
