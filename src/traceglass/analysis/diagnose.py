"""Findings: what each source's format concludes about the traced program, then the general ones."""

from dataclasses import replace
from functools import cache, partial

import pyarrow as pa

from traceglass.analysis.checks import general_findings
from traceglass.analysis.scope import NO_END, NO_START, Scope, make_scope
from traceglass.formats._registry import formats_of
from traceglass.model.diagnostics import SEVERITIES_WORST_FIRST
from traceglass.model.findings import Finding
from traceglass.model.selection import Selection
from traceglass.store.timeline import Timeline


def _narrowed(timeline: Timeline, scope: Scope) -> Timeline:
    """Formats judge through SQL, so they need views that hold only the scope."""
    if replace(scope, fit="touching") == make_scope(timeline):
        return timeline
    start, end = (None if time in (NO_START, NO_END) else time for time in (scope.start, scope.end))
    narrowed = Timeline(
        timeline.sources,
        Selection(start, end),
        timeline.files,
        threads=timeline.threads,
        is_growing=timeline.is_growing,
    )
    narrowed.selected_tracks = None if scope.tracks is None else set(scope.tracks)
    return narrowed


def _nothing_to_judge(timeline: Timeline, source_id: int) -> Finding:
    source = timeline.sources[source_id]
    return Finding(
        kind="no_diagnoses",
        subject=source.name,
        severity="info",
        message="The selected part of the trace has no time in spans and no samples to judge by.",
        advice="`traceglass summary` shows what it holds.",
        evidence={"format": source.format},
    )


def diagnose(timeline: Timeline, scope: Scope | None = None) -> list[Finding]:
    """The worst first. Within a severity, the formats' findings lead, in their own order."""
    scope = scope or make_scope(timeline)
    narrowed = cache(partial(_narrowed, timeline))

    def query(sql: str, *, all_tracks: bool) -> pa.Table:
        seen = narrowed(replace(scope, tracks=None) if all_tracks else scope)
        with seen.database.cursor() as cursor:
            return cursor.sql(sql).to_arrow_table()

    specific: list[Finding] = []
    general: list[Finding] = []
    explaining: set[str] = set()
    for source_id, source in enumerate(timeline.sources):
        formats = formats_of(source.format, source.tables)
        diagnoses = [each.diagnose for each in formats if each.diagnose]
        is_whole = any(each.judged_whole for each in formats) and any(
            track.source_id == source_id and scope.has(track) for track in timeline.tracks
        )
        ask = partial(query, all_tracks=is_whole)
        own = [finding for judge in diagnoses for finding in judge(ask, source_id)]
        specific += (replace(f, source_id=f.source_id or source_id) for f in own)
        # Where several sources make one run, the first of them reports for all.
        explaining.update(each.name for each in formats if own and each.explains_spans)
        if any(each.name in explaining for each in formats):
            continue
        said = {(finding.kind, finding.subject) for finding in own}
        found = general_findings(timeline, scope, source_id)
        if not found and not diagnoses:
            found = [_nothing_to_judge(timeline, source_id)]
        general += (
            replace(f, source_id=source_id) for f in found if (f.kind, f.subject) not in said
        )
    return sorted(specific + general, key=lambda each: SEVERITIES_WORST_FIRST.index(each.severity))
