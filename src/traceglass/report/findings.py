"""Findings for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from traceglass.model.diagnostics import Diagnostic
from traceglass.model.findings import Finding
from traceglass.model.times import format_duration
from traceglass.report.terminal import _SEVERITY_STYLES, cell, diagnostic_lines, make_table


def _label(key: str) -> str:
    return key.removesuffix("_ns").replace("_", " ")


def _is_for_people(key: str) -> bool:
    return key not in ("ts", "span_id", "track_id")


def _value(key: str, value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if value is None:
        return ""
    if key.endswith("_ns"):
        return format_duration(value)
    return f"{value:.0%}" if key.endswith("share") else str(value)


def _indented(text: str, style: str = "") -> Padding:
    return Padding.indent(cell(text, style), 2)


def _print_evidence(evidence: Mapping[str, Any], out: Console) -> None:
    """A list of objects is a table; all else goes on one line."""
    tables = {
        key: value
        for key, value in evidence.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    figures = [
        f"{_label(key)} {text}"
        for key, value in evidence.items()
        if key not in tables and _is_for_people(key) and (text := _value(key, value))
    ]
    if figures:
        out.print(_indented(f"Evidence: {'; '.join(figures)}", "dim"))
    for rows in tables.values():
        keys = [key for key in rows[0] if _is_for_people(key)]
        columns = [(_label(key), not isinstance(rows[0][key], str)) for key in keys]
        out.print()
        out.print(
            make_table(columns, ([_value(key, row.get(key)) for key in keys] for row in rows))
        )


def print_findings(
    findings: Sequence[Finding],
    diagnostics: Sequence[Diagnostic],
    source_names: Sequence[str],
    start: int,
    out: Console,
) -> None:
    def source_name(source_id: int) -> str | None:
        return source_names[source_id] if len(source_names) > 1 else None

    if not findings:
        out.print("Nothing was found.")
    for number, finding in enumerate(findings):
        place = [name] if (name := source_name(finding.source_id)) else []
        if finding.ts is not None and finding.dur is not None:
            place += [
                f"at {format_duration(finding.ts - start)} for {format_duration(finding.dur)}"
            ]
        if number:
            out.print()
        out.print(
            Text.assemble(
                (f"{finding.severity}: ", _SEVERITY_STYLES[finding.severity]),
                cell(f"{_label(finding.kind)}: {finding.subject}", "bold"),
                cell(f" ({', '.join(place)})" if place else "", "dim"),
            )
        )
        out.print(_indented(finding.message))
        if finding.advice:
            out.print(_indented(f"Advice: {finding.advice}"))
        _print_evidence(finding.evidence, out)
    if diagnostics:
        out.print()
    for line in diagnostic_lines(diagnostics, source_name):
        out.print(line, soft_wrap=True)
