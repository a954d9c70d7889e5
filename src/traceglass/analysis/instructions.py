"""What the verbs and the routes for instruction traces need of a timeline."""

from __future__ import annotations

from typing import TYPE_CHECKING

from traceglass.model.errors import UsageError

if TYPE_CHECKING:
    import pyarrow as pa

    from traceglass.formats import Query
    from traceglass.store.timeline import Timeline


def instruction_query(timeline: Timeline) -> Query:
    """Runs SQL over a timeline, which must have instructions."""
    if not any("riscv_code_lookup" in source.tables for source in timeline.sources):
        raise UsageError(
            f"{timeline.sources[0].name} is not an instruction trace; "
            "`traceglass summary` shows where its time went"
        )

    def query(sql: str) -> pa.Table:
        with timeline.database.cursor() as cursor:
            return cursor.sql(sql).to_arrow_table()

    return query
