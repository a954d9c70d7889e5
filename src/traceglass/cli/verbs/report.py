import logging
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, Output, Overwrite, Reading, Traces
from traceglass.cli.output import named_after, say
from traceglass.cli.plotting import DEFAULT_PLOTTING, Plotting
from traceglass.model.paths import user_path
from traceglass.model.sizes import format_size

_ON_PAPER = Group.create_ordered("PDF and PNG")
_IN_HTML = Group.create_ordered("HTML")


def report(
    *traces: Traces,
    output: Output = None,
    title: str | None = None,
    overwrite: Overwrite = False,
    pattern: Annotated[str | None, Parameter(name="--filter", group=_ON_PAPER)] = None,
    legend: Annotated[
        Literal["inside", "outside", "extern"] | None, Parameter(group=_ON_PAPER)
    ] = None,
    max_size: Annotated[str | None, Parameter(group=_IN_HTML)] = None,
    plotting: Plotting = DEFAULT_PLOTTING,
    reading: Reading = DEFAULT_READING,
) -> int:
    """Write a report to hand on: a PDF, a PNG for each page, or one HTML file with the viewer.

    The first page of a PDF gives the verdict and the key figures; the others suit the trace. If a
    plot fails, the rest is written and the status is 2.

    ```
    traceglass report trace.json.gz -o report.pdf
    traceglass report pipeline.tgr -o charts.png --filter "encode|decode"
    traceglass report trace.dat --start 100ms --end 200ms -o report.html
    ```

    Args:
        output: NAME.pdf, NAME.png or NAME.html; by default the trace's name with .pdf, in the
            current folder.
        title: By default the trace's name.
        pattern: A regular expression. Charts and tables keep the elements, pads, functions or
            tasks in whose names it is found.
        legend: Within each chart, beside it (the default), or on pages of their own.
        max_size: The most that the file may weigh, such as 25MB; by default 10MB.
    """
    from traceglass.server.reporting import Report
    from traceglass.store.outputs import input_paths

    job = Report(
        user_path(output or named_after(traces, ".pdf", "report")),
        title=title,
        pattern=pattern,
        legend=legend,
        max_size=max_size,
        plots=plotting.choices(),
        overwrite=overwrite,
        inputs=input_paths(*traces, reading.elf),
    )
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it talks of its caches
    with opened(traces, reading) as session:
        written = job.write(session)
    for failure in written.failures:
        say(f"traceglass: {failure}", keep="\n")
    for sentence in written.left_out:
        say(f"note: {sentence}")
    amounts = {
        "PDF": f" ({written.pages} page{'s' * (written.pages > 1)})",
        "HTML": f" ({format_size(written.files[0].stat().st_size)})",
    }
    say(f"Wrote {', '.join(map(str, written.files))}{amounts.get(job.kind, '')}.")
    return 2 if written.failures else 0
