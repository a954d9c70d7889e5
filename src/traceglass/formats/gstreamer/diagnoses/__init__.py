"""What holds a pipeline back. It reads only the gst_* views, so any tracer's data will do."""

from typing import Any

from traceglass.formats._format import Query
from traceglass.formats.gstreamer.diagnoses import endings, limits, pauses, topology
from traceglass.formats.gstreamer.diagnoses.elements import SECOND, Element
from traceglass.formats.gstreamer.diagnoses.loading import Run
from traceglass.formats.gstreamer.diagnoses.stages import Stage
from traceglass.formats.gstreamer.diagnoses.traced import TracedRun, read_run
from traceglass.model.findings import Finding

_RANKED = 15
_TRACERS = (
    'Record with `traceglass record --gst`, with GST_TRACERS="latency(flags=pipeline+element);'
    'stats", or with GstShark\'s "proctime;interlatency;queuelevel;buffer;framerate".'
)


def _stages(run: Run) -> list[Stage]:
    elements = run.elements
    if not run.has_graph and not any(len(each.timings.end) for each in elements):
        return []
    if not run.is_traced:
        elements += topology.infer_links(elements)
    elements = topology.in_flow_order(elements)
    topology.mark_threads(elements)
    return [Stage(each) for each in elements if each.starts_thread and len(each.output.ts) > 1]


def _limits(run: Run, stages: list[Stage]) -> list[Finding]:
    findings: list[Finding] = []
    victims: dict[str, Finding] = {}
    slowed: set[Element] = set()  # by a bottleneck
    others = []
    for stage in stages:
        limit = limits.find_limit(stage)
        found = list(limits.explain_limit(run, limit)) if limit else []
        findings += found
        if not limit or not found:
            others.append(stage)
        elif found[0].kind == "bottleneck":
            for above in (stage.head, *stage.head.upstream()):
                slowed.update((above, *above.downstream()))
            victims |= {v.subject: v for v in limits.back_pressure(limit, found[0].subject)}
    for stage in others:
        hidden = limits.hidden_limit(stage) if stage.head in slowed else None
        findings += limits.explain_limit(run, hidden) if hidden else limits.busy(stage)
    findings.sort(key=lambda each: -each.evidence.get("time_ns", SECOND))
    return findings + list(victims.values())


def _ranking(shares: dict[Element, float]) -> dict[str, Any]:
    rows = [
        {
            "element": element.name,
            "busy_share": round(shares[element], 4),
            "mean_ns": round(float(element.work.took.sum() / element.buffer_count)),
            "max_ns": round(float(element.work.took.max())),
            "buffers": element.buffer_count,
        }
        for element in sorted(shares, key=shares.__getitem__, reverse=True)[:_RANKED]
    ]
    return {"elements": rows}


def _partial_overview(run: Run) -> Finding:
    timed = (each for each in run.elements if len(each.work.took))
    return Finding(
        kind="ranking",
        subject="pipeline",
        severity="info",
        message="Only some elements or measures were recorded, so no limit on the rate was sought.",
        advice="Record without a filter and with all measures for that.",
        evidence=_ranking({each: float(each.work.took.sum() / max(run.end, 1)) for each in timed}),
    )


def _overview(run: Run, stages: list[Stage], is_healthy: bool) -> Finding:
    if not any(len(stage.cycles) >= limits.FEWEST_CYCLES for stage in stages):
        return Finding(
            kind="too_little_data",
            subject="pipeline",
            severity="warning",
            message="The trace does not show enough buffers passing through elements to judge by.",
            advice="Let it run for longer." if run.is_traced else _TRACERS,
        )
    message = "Nothing holds the pipeline back. " if is_healthy else ""
    advice = ""
    if not run.is_traced and all(stage.stated_media is None for stage in stages):
        message = message.replace("Nothing", "No timed element")
        advice = "The trace lacks the buffers' timestamps, so a slow source or sink can be missed. "
        advice += _TRACERS
    elif ends := [each for each in run.elements if each.type in ("GstAppSink", "GstAppSrc")]:
        advice = f"Buffers that {limits.names(ends)} may have dropped are not counted. To count "
        advice += "them, have a leaky queue do the dropping instead."
    return Finding(
        kind="ranking",
        subject="pipeline",
        severity="info",
        message=f"{message}The elements are ranked by their share of the time, without the queues.",
        advice=advice,
        evidence=_ranking(
            {
                element: float(work.sum() / max(stage.cycles.sum(), 1))
                for stage in stages
                for element, work in stage.work.items()
            }
        ),
    )


def _findings(run: Run) -> list[Finding]:
    stages = _stages(run) if run.is_whole else []
    stalls = [pauses.stall(run, *each) for each in pauses.find_pauses(stages).items()]
    if isinstance(run, TracedRun):
        findings = [*endings.errors(run), *endings.stuck(run), *_limits(run, stages)]
        findings += endings.late_buffers(run)
        leaky = run.elements
    else:
        findings = [*pauses.stuck(run, stages), *_limits(run, stages)]
        leaky = [stage.head for stage in stages]
    blamed = {each.subject for each in findings if each.severity != "info"}
    findings += sorted(stalls, key=lambda each: -each.evidence["pause_ns"])
    findings += (limits.dropped_buffers(run, each) for each in leaky if each.dropped)
    for stage in stages:
        findings += (each for each in pauses.jitter(run, stage) if each.subject not in blamed)
    if not run.is_whole:
        return [*findings, _partial_overview(run)]
    is_healthy = all(each.severity == "info" for each in findings)
    overview = _overview(run, stages, is_healthy)
    is_moot = run.is_traced and not is_healthy and overview.kind == "too_little_data"
    return findings if is_moot else [*findings, overview]


def diagnose(query: Query, source_id: int) -> list[Finding]:
    return _findings(read_run(query, source_id))


def examine(query: Query, source_id: int) -> tuple[list[Finding], list[tuple[str, str]]]:
    """The findings, and the links between elements, with those that had to be worked out."""
    run = read_run(query, source_id)
    findings = _findings(run)
    links = ((each.name, follower.name) for each in run.elements for follower in each.followers)
    return findings, list(dict.fromkeys(links))
