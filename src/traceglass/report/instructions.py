"""Profiles, annotated code and diverging runs of instruction traces, for a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from traceglass.model.text import printable
from traceglass.report.plain_table import print_table

if TYPE_CHECKING:
    from traceglass.formats.riscv.annotation import Annotation, SourceListing
    from traceglass.formats.riscv.divergence import Comparison, Difference
    from traceglass.formats.riscv.profile import Row

_FIGURES = ("cycles", "share", "instructions", "CPI", "stalls")


def _place(row: Row) -> str:
    name = PurePosixPath(row["file"]).name if row["file"] else ""
    return f"{name}:{row['line']}" if row["line"] else name


def _assembly(row: Row) -> str:
    return f"{row['pc']:08x}  {row['mnemonic']:<10} {row['operands']:<20}"


def _figures(row: Row, all_cycles: int, has_sleep: bool) -> list[str]:
    if not row["instructions"]:
        return [""] * (len(_FIGURES) + has_sleep)
    stalls, sleep = (
        f"{row[key]:,}" if row[key] else "" for key in ("stall_cycles", "sleep_cycles")
    )
    return [
        f"{row['cycles']:,}",
        f"{row.get('share', row['cycles'] / max(all_cycles, 1)):.1%}",
        f"{row['instructions']:,}",
        f"{row['cycles'] / row['instructions']:.2f}",
        stalls,
        *[sleep] * has_sleep,
    ]


def _print_rows(title: str, rows: Sequence[tuple[Row | None, str]], all_cycles: int = 0) -> None:
    """Each row's figures and then its text; None has only the text."""
    has_sleep = any(row and row["sleep_cycles"] for row, _ in rows)
    print_table(
        [*_FIGURES, *["asleep"] * has_sleep, title],
        [
            [*_figures(row or {"instructions": 0}, all_cycles, has_sleep), text]
            for row, text in rows
        ],
    )


def _subject(by: str, row: Row) -> str:
    if by == "line":
        return f"{_place(row) or '(no line)'}  {row['inlined'] if row['line'] else ''}"
    if by == "instruction":
        return f"{_assembly(row)} {row['function']}  {_place(row)}"
    if by in ("mnemonic", "class"):
        return f"{row[by]:<14} {row['instruction_share']:6.1%} of instructions"
    return str(row[by])


def print_profile(by: str, rows: Sequence[Row]) -> None:
    _print_rows(by, [(row, _subject(by, row)) for row in rows])


def _print_source(source: SourceListing, all_cycles: int) -> None:
    rows: list[tuple[Row | None, str]] = []
    for before, row in zip([None, *source.lines], source.lines, strict=False):
        if source.found and before and row["line"] != (before["line"] or 0) + 1:
            rows.append((None, "     ⋮"))
        rows.append((row, f"{row['line'] or '':>6}  {row['text'] or ''}"))
    missing = "" if source.found else " (not found; --sources says where to look)"
    _print_rows(f"{source.file}{missing}", rows, all_cycles)


def _print_assembly(assembly: Sequence[Row], all_cycles: int) -> None:
    rows: list[tuple[Row | None, str]] = []
    targets = {row["target"] for row in assembly}
    for before, row in zip([None, *assembly], assembly, strict=False):
        if before and row["pc"] > before["pc"] + (before["length"] or 4):
            rows.append((None, "  ⋮"))
        if row["line"] and (not before or _place(before) != _place(row)):
            rows.append((None, f"{_place(row)}  {(row['text'] or row['inlined']).strip()}"))
        taken = f" → {row['target']:x}, {row['taken']:,} times" if row["taken"] else ""
        rows.append((row, f"{'›' if row['pc'] in targets else ' '} {_assembly(row)}{taken}"))  # noqa: RUF001
    _print_rows("assembly that ran", rows, all_cycles)


def print_annotation(annotation: Annotation, show: str) -> None:
    counts = f"{annotation.cycles:,} cycles, {annotation.instructions:,} instructions"
    print(printable(f"{annotation.function}: {counts}"))
    sources = [source for source in annotation.sources if source.file and show != "assembly"]
    for source in sources:
        print()
        _print_source(source, annotation.cycles)
    if show != "source" or not sources:
        print()
        _print_assembly(annotation.assembly, annotation.cycles)


def _step(row: Row | None) -> str:
    if row is None:
        return ""
    value = "x" if row["rd_value"] is None else f"{row['rd_value']:#x}"
    written = f"{row['rd']}={value}" if row["rd"] else ""
    return printable(f"{row['cycle']:>9}  {_assembly(row)} {written}")


def _headline(difference: Difference, names: Sequence[str]) -> str:
    ours, theirs = (rows[0] if rows else None for rows in difference.after)
    latest = ours if difference.kind == "value" else next(reversed(difference.before[0]), None)
    where = f", in {latest['function']} {_place(latest)}".rstrip() if latest else ""
    after = f"after {difference.matched:,} instructions{where}"
    if ours is None or theirs is None:
        return f"{names[ours is not None]} ends {after}; the other goes on."
    if difference.kind == "value":
        values = f"{ours['rd']} gets {ours['rd_value']:#x} against {theirs['rd_value']:#x}"
        return f"The first value differs {after}: {values}."
    goes = (f"{row['pc']:#x} ({row['function']})" for row in (ours, theirs))
    return f"The paths part {after}: {' against '.join(goes)}."


def _print_difference(difference: Difference, names: Sequence[str]) -> None:
    before, after = list(zip_longest(*difference.before)), list(zip_longest(*difference.after))
    lines = [(f"{'cycle':>9}  {names[0]}", f"{'cycle':>9}  {names[1]}")]
    lines += [(_step(ours), _step(theirs)) for ours, theirs in before + after]
    width = max(len(ours) for ours, _ in lines)
    print(f"\n{printable(_headline(difference, names))}\n")
    for index, (ours, theirs) in enumerate(lines):
        mark = ">" if index == len(before) + 1 else " "
        print(printable(f"{mark}{ours:<{width}} |{theirs}").rstrip())


def print_comparisons(comparisons: Sequence[Comparison], names: Sequence[str]) -> None:
    for number, each in enumerate(comparisons):
        if number and (each.differences or comparisons[number - 1].differences):
            print()
        title = " against ".join(dict.fromkeys(each.cores))
        verdict = "they differ" if each.differences else f"all {each.matched:,} instructions agree"
        print(printable(f"{title}: {verdict}."))
        for name, count in zip(names, each.skipped, strict=True):
            if count:
                print(printable(f"The first {count:,} of {name} come before the common start."))
        for difference in each.differences:
            _print_difference(difference, names)
