"""The source and the assembly of one function, each line with its cycles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import groupby
from pathlib import Path

from traceglass.formats._format import Query
from traceglass.formats.riscv.profile import FIGURES, Row, rows_of, totals
from traceglass.formats.riscv.source_files import read_lines
from traceglass.model.errors import UsageError

_CONTEXT_LINES = 2
_COUNTS = ("instructions", "cycles", "stall_cycles", "sleep_cycles")


@dataclass(frozen=True)
class SourceListing:
    file: str | None
    found: bool
    lines: list[Row]
    """Those that ran, and a few around them. Each has `line`, `text` and the counts."""


@dataclass(frozen=True)
class Annotation:
    function: str
    instructions: int
    cycles: int
    sources: list[SourceListing]
    """The costliest file first. Inlined code is listed in its own file."""
    assembly: list[Row]
    """The instructions that ran, by address."""


def _sites_of(query: Query, function: str) -> tuple[str, list[int]]:
    """The full name of a function, and the sites of its code and of its inlined copies."""
    rows = rows_of(
        query,
        """
        SELECT name, list(DISTINCT site) AS sites
        FROM (SELECT site, unnest(frames->>'$[*].function') AS name FROM stored.riscv_code)
        GROUP BY name ORDER BY name""",
    )
    sites = {row["name"]: row["sites"] for row in rows}
    found = [function] if function in sites else []
    # A C++ function may be given without its parameters, its scope or its return type.
    found = found or [name for name in sites if name.startswith(f"{function}(")]
    found = found or [n for n in sites if f"::{function}(" in n or f" {function}(" in n]
    if len(found) == 1:
        return found[0], sites[found[0]]
    if found:
        raise UsageError(f"{function!r} could be any of: {'; '.join(found[:8])}")
    near = get_close_matches(function, sites)
    hint = f"Is it {' or '.join(near)}?" if near else "`traceglass profile` lists those that did"
    raise UsageError(f"no function {function!r} ran. {hint}")


def _listing(file: str | None, assembly: Sequence[Row], text: list[str] | None) -> SourceListing:
    counted: dict[int, Row] = {}
    for row in assembly:
        line = counted.setdefault(row["line"] or 0, dict.fromkeys(_COUNTS, 0))
        for key in _COUNTS:
            line[key] += row[key]
    texts = dict(enumerate(text or (), 1))
    around = range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)
    shown = {*counted, *(n + step for n in counted if n for step in around if n + step in texts)}
    blank = dict.fromkeys(_COUNTS, 0)
    for row in assembly:
        row["text"] = texts.get(row["line"])
    lines = [
        {"line": n or None, "text": texts.get(n)} | counted.get(n, blank) for n in sorted(shown)
    ]
    return SourceListing(file, text is not None, lines)


def annotate(
    query: Query, function: str, find_file: Callable[[str], Path | None], condition: str = "true"
) -> Annotation:
    """`find_file` decides which file, if any, is shown for a path that the trace records."""
    name, sites = _sites_of(query, function)
    own = f"site IN (SELECT unnest({sites})) AND {condition}"
    assembly = rows_of(
        query,
        f"""
        SELECT pc, max(length) AS length, mnemonic, operands, min(inlined) AS inlined,
            min(file) AS file, min(line) AS line, {FIGURES},
            sum(IF(transfer IN ('branch', 'hardware_loop'), n, 0))::BIGINT AS taken,
            min(next_pc) FILTER (transfer IN ('branch', 'hardware_loop')) AS target,
            min(first_id) AS first_id
        FROM {totals(own, "min(id) AS first_id")}
        GROUP BY pc, mnemonic, operands ORDER BY pc, mnemonic, operands""",
    )
    by_file = sorted(assembly, key=lambda row: row["file"] or "")
    sources = [
        _listing(file, list(rows), read_lines(find_file(file)) if file else None)
        for file, rows in groupby(by_file, lambda row: row["file"])
    ]
    sources.sort(key=lambda source: -sum(line["cycles"] for line in source.lines))
    return Annotation(
        name,
        sum(row["instructions"] for row in assembly),
        sum(row["cycles"] for row in assembly),
        sources,
        assembly,
    )
