"""The diagnoses that suit any trace. A warning needs a cost that matters to the whole run."""

from traceglass.analysis.checks.calls import largest_self_times, outlier_calls, poorly_parallel
from traceglass.analysis.checks.slow_frames import slow_frames
from traceglass.analysis.checks.stuck import stuck_threads
from traceglass.analysis.scope import Scope
from traceglass.analysis.tree import TooManyPathsError
from traceglass.model.findings import Finding
from traceglass.store.timeline import Timeline


def general_findings(timeline: Timeline, scope: Scope, source_id: int) -> list[Finding]:
    scope = scope.of_source(timeline, source_id)
    findings = stuck_threads(timeline, scope, source_id)
    try:
        findings += (frames := slow_frames(timeline, scope))
        findings += poorly_parallel(timeline, scope)
        findings += outlier_calls(timeline, scope, explained=frames)
        findings += largest_self_times(timeline, scope)
    except TooManyPathsError as error:
        message = f"The calls were not judged, because {error}."
        subject = timeline.sources[source_id].name
        findings.append(
            Finding(kind="too_large", subject=subject, severity="info", message=message)
        )
    return findings
