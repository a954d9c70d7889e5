import json
from dataclasses import asdict, fields

from traceglass.cli.edges import DEFAULT_EDGES, Edges
from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, OutputFormat, Reading, Traces
from traceglass.cli.output import write_records


def diagnose(
    *traces: Traces,
    edges: Edges = DEFAULT_EDGES,
    output_format: OutputFormat = "table",
    reading: Reading = DEFAULT_READING,
) -> None:
    """Name what holds the traced program back, with evidence and advice.

    In any trace it finds the largest self times, slow frames, poorly parallel loops, outlier calls
    and where a killed program was stuck. Some formats, such as GStreamer's, have diagnoses of their
    own. The most important finding comes first.

    ```
    traceglass diagnose run.tgr
    traceglass diagnose pipeline.tgr
    traceglass diagnose trace.json.gz --start 5s --format json
    ```
    """
    from traceglass.analysis.diagnose import diagnose as find
    from traceglass.model.findings import Finding

    with opened(traces, reading, warn=output_format != "table") as session:
        timeline = session.timeline
        findings, diagnostics = find(timeline, edges.scope(timeline)), timeline.diagnostics
    rows = [finding.to_dict() for finding in findings]
    if output_format == "json":
        result = {"findings": rows, "diagnostics": [asdict(each) for each in diagnostics]}
        print(json.dumps(result, indent=2))
    elif output_format == "csv":
        write_records(rows, [field.name for field in fields(Finding)])
    else:
        from traceglass.report.findings import print_findings
        from traceglass.report.terminal import console

        names = [source.name for source in timeline.sources]
        print_findings(findings, diagnostics, names, timeline.start, console())
