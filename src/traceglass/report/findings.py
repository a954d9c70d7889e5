"""Findings for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from traceglass.model.diagnostics import Diagnostic
from traceglass.model.findings import Finding
from traceglass.model.times import format_duration
from traceglass.report.terminal import SEVERITY_STYLES, cell, diagnostic_lines, make_table
from traceglass.report.wording import label, split_evidence, value_text


def _indented(text: str, style: str = "") -> Padding:
    return Padding.indent(cell(text, style), 2)


def _print_evidence(evidence: Mapping[str, Any], out: Console) -> None:
    figures, tables = split_evidence(evidence)
    if figures:
        out.print(_indented(f"Evidence: {figures}", "dim"))
    for rows in tables:
        columns = [(label(key), not isinstance(value, str)) for key, value in rows[0].items()]
        out.print()
        out.print(make_table(columns, ([value_text(*each) for each in r.items()] for r in rows)))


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
                (f"{finding.severity}: ", SEVERITY_STYLES[finding.severity]),
                cell(f"{label(finding.kind)}: {finding.subject}", "bold"),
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
