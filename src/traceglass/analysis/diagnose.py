"""Findings: what each source's format concludes about the traced program."""

from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa

from traceglass.formats._registry import formats_of
from traceglass.model.diagnostics import SEVERITIES_WORST_FIRST
from traceglass.model.findings import Finding
from traceglass.store.timeline import Timeline


def _findings_of(timeline: Timeline, source_id: int) -> Iterable[Finding]:
    def query(sql: str) -> pa.Table:
        with timeline.database.cursor() as cursor:
            return cursor.sql(sql).to_arrow_table()

    source = timeline.sources[source_id]
    if own := [each.diagnose for each in formats_of(source.format, source.tables) if each.diagnose]:
        return [finding for diagnose in own for finding in diagnose(query, source_id)]
    return [
        Finding(
            kind="no_diagnoses",
            subject=source.name,
            severity="info",
            message=f"There are no diagnoses for the format {source.format}.",
            advice="`traceglass summary` shows where the time went.",
            evidence={"format": source.format},
        )
    ]


def diagnose(timeline: Timeline) -> list[Finding]:
    """The worst first; those of one severity stay in the order that their format gave."""
    findings = [
        replace(finding, source_id=source_id)
        for source_id in range(len(timeline.sources))
        for finding in _findings_of(timeline, source_id)
    ]
    return sorted(findings, key=lambda each: SEVERITIES_WORST_FIRST.index(each.severity))
