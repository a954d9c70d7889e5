import logging
import re
import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, Overwrite, Reading, Traces
from traceglass.cli.plotting import DEFAULT_PLOTTING, Plotting
from traceglass.model.errors import UsageError
from traceglass.model.paths import user_path
from traceglass.model.text import printable

_ON_PAPER = Group.create_ordered("PDF and PNG")
_IN_HTML = Group.create_ordered("HTML")


def report(
    *traces: Traces,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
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
    output = user_path(output or _named_after(traces))
    kind = output.suffix.lower()
    if kind not in (".pdf", ".png", ".html", ".htm"):
        raise UsageError(f"{output}: the name of a report must end in .pdf, .png or .html")
    is_html = kind.startswith(".htm")
    foreign = {"--filter": pattern, "--legend": legend} if is_html else {"--max-size": max_size}
    for option in (option for option, value in foreign.items() if value is not None):
        raise UsageError(f"{option} does not apply to a report in {kind[1:].upper()}")

    from traceglass.report.paper import check_output, compile_filter

    check_output(output, overwrite=overwrite)
    compile_filter(pattern)
    choices = plotting.choices()
    with opened(traces, reading) as session:
        if is_html:
            from traceglass.server.one_file import write_html

            choices.add_to(session)
            for sentence in write_html(session, output, max_size=max_size, title=title):
                _say(f"note: {sentence}")
            _say(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB).")
            return 0

        from traceglass.report.paper import write_pages

        logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it talks of its caches
        written = write_pages(
            session.timeline,
            output,
            title=title,
            pattern=pattern,
            legend=legend or "outside",
            plots=choices,
            overwrite=overwrite,
        )
    for failure in written.failures:
        _say(f"traceglass: {failure}")
    if kind == ".pdf":
        _say(f"Wrote {output} ({written.pages} page{'s' * (written.pages > 1)}).")
    else:
        _say(f"Wrote {', '.join(map(str, written.files))}.")
    return 2 if written.failures else 0


def _named_after(traces: tuple[str, ...]) -> Path:
    if len(traces) != 1 or traces[0] == "-":
        raise UsageError(
            "give the traces, and name the report: traceglass report TRACE -o NAME.pdf"
        )
    name = re.sub(r"\.(gz|xz|zst|bz2)$", "", Path(traces[0]).resolve().name)
    return Path(f"{Path(name).stem}.pdf")


def _say(text: str) -> None:
    print(printable(text, keep="\n"), file=sys.stderr)
