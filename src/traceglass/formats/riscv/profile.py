"""Cycles and instructions, added up by function, line, instruction, kind or core."""

from typing import Any, Literal

from traceglass.formats._format import Query
from traceglass.model.errors import UsageError

Row = dict[str, Any]
Grouping = Literal["function", "inlined", "line", "instruction", "mnemonic", "class", "core"]

# What each grouping goes by, and what else it shows.
_COLUMNS: dict[str, tuple[str, str]] = {
    "function": ("function", ""),
    "inlined": ("inlined", ""),
    "line": ("file, line", "arg_max(inlined, cycles) AS inlined,"),
    "instruction": (
        "pc, mnemonic, operands",
        "min(function) AS function, min(file) AS file, min(line) AS line,",
    ),
    "mnemonic": ("base_mnemonic AS mnemonic", "min(class) AS class,"),
    "class": ("class", ""),
    "core": ("core", ""),
}


def totals(condition: str = "true", more: str = "") -> str:
    """SQL with a row for each core and each way that an instruction was left.

    Whatever an instruction takes beyond one cycle is a stall, or sleep if it waits for an event.
    Only this step reads a row for each instruction that ran, and `more` adds aggregates to it.
    """
    return f"""(
        SELECT *, IF(class = 'sleep', beyond, 0) AS sleep, IF(class = 'sleep', 0, beyond) AS stalls
        FROM (
            SELECT site, track_id, count(*) AS n, sum(cycles)::BIGINT AS cycles,
                sum(greatest(cycles - 1, 0))::BIGINT AS beyond, {more}
            FROM stored.instructions WHERE {condition} GROUP BY site, track_id)
        JOIN stored.riscv_code USING (site) JOIN stored.riscv_cores USING (track_id))"""


FIGURES = """
    sum(n)::BIGINT AS instructions, sum(cycles)::BIGINT AS cycles, sum(cycles) / sum(n) AS cpi,
    sum(stalls)::BIGINT AS stall_cycles, sum(sleep)::BIGINT AS sleep_cycles"""


def rows_of(query: Query, sql: str) -> list[Row]:
    return list(query(sql).to_pylist())


def profile(query: Query, by: Grouping, top: int | None, condition: str = "true") -> list[Row]:
    """The costliest first. `share` is of all cycles, those left out by `top` included."""
    if by not in _COLUMNS:
        raise UsageError(f"there is no profile by {by!r}; give one of {', '.join(_COLUMNS)}")
    keys, shown = _COLUMNS[by]
    order = "min(source_id), min(sort_index)" if by == "core" else "sum(cycles) DESC, sum(n) DESC"
    return rows_of(
        query,
        f"""
        SELECT {keys}, {shown} {FIGURES},
            sum(cycles) / greatest(sum(sum(cycles)) OVER (), 1) AS share,
            sum(n) / sum(sum(n)) OVER () AS instruction_share
        FROM {totals(condition)} GROUP BY {keys.partition(" AS ")[0]}
        ORDER BY {order}, {keys.partition(" AS ")[0]} {"" if top is None else f"LIMIT {top:d}"}""",
    )
