"""An instruction trace's pages of a report. The logs of several cores are one run."""

from collections.abc import Iterator, Sequence

from traceglass.formats._format import Query
from traceglass.formats.riscv.profile import Grouping, Row, profile
from traceglass.model.pages import Lanes, Page, Table


def _named(row: Row, by: Grouping) -> Row:
    if by == "line":
        file = (row["file"] or "").rpartition("/")[2]
        return {"line": file and f"{file}:{row['line']}", "function": row["inlined"]}
    if by == "instruction":
        text = f"{row['mnemonic']} {row['operands']}"
        return {"function": row["function"], "pc": f"{row['pc']:#x}", "instruction": text}
    return {by: row[by]}


def pages(query: Query, source_ids: Sequence[int]) -> Iterator[Page]:
    def table(title: str, by: Grouping, limit: int, *, filtered: bool = True) -> Table:
        rows = [
            _named(row, by)
            | {key: row[key] for key in ("share", "cycles", "instructions")}
            | {"CPI": row["cpi"], "stall_cycles": row["stall_cycles"]}
            | {"sleep_cycles": row["sleep_cycles"] or None}
            for row in profile(query, by, None)
            if by != "line" or row["file"]
        ]
        return Table(title, rows, limit=limit, filtered=filtered)

    cores = table("Cores", "core", 64, filtered=False)
    if not cores.rows:
        return
    cycles, count, stalls = (
        sum(row[key] for row in cores.rows) for key in ("cycles", "instructions", "stall_cycles")
    )
    figures = {
        "instructions": f"{count:,}",
        "cycles" + f", on {len(cores.rows)} cores" * (len(cores.rows) > 1): f"{cycles:,}",
        "cycles an instruction": f"{cycles / count:.2f}",
        "of the cycles are stalls": f"{stalls / max(cycles, 1):.0%}",
    }
    running = """
        SELECT function AS lane, ts, dur
        FROM stored.instructions JOIN stored.riscv_code USING (site)"""
    yield Page(
        "Hot functions",
        [table("By their own cycles", "function", 15), Lanes("When each ran", running)],
        note="An instruction's cycles beyond the first are stalls, or sleep if it awaits an event.",
        figures=figures,
    )
    yield Page(
        "Hot lines and instructions",
        [table("Source lines", "line", 15), table("Instructions", "instruction", 15)],
    )
    yield Page("Instruction mix", [table("Classes", "class", 15, filtered=False), cores])
