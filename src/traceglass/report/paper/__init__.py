"""Reports on pages: a vector PDF, or a PNG for each page. docs/reports.md describes them.

`outline` gathers the pages that the formats and `general` describe, and turns their parts into
blocks; `flow` places those on sheets, which are lists of texts and paths; `rendering` hands the
sheets to Matplotlib.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from traceglass.model.errors import UsageError

if TYPE_CHECKING:
    from traceglass.plots._choices import Choices
    from traceglass.store.timeline import Timeline

Legend = Literal["inside", "outside", "extern"]


class Written(NamedTuple):
    files: list[Path]
    pages: int
    failures: list[str]
    """The errors of plots that could not be drawn. The report gives them too."""
    left_out: list[str]
    """What else is missing from it, in sentences."""


def compile_filter(pattern: str | None) -> re.Pattern[str] | None:
    try:
        return None if pattern is None else re.compile(pattern)
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise UsageError(f"the filter {pattern!r} is no regular expression: {error}") from None


def write_pages(
    timeline: Timeline,
    path: Path,
    title: str,
    pattern: re.Pattern[str] | None,
    legend: Legend,
    plots: Choices,
) -> Written:
    """Writes NAME.pdf; or NAME.png, with each further page beside it as NAME-TITLE.png."""
    from traceglass.report.paper import rendering
    from traceglass.report.paper.outline import make_sheets
    from traceglass.report.paper.subject import Subject

    subject = Subject(timeline, title, pattern, legend)
    sheets = make_sheets(subject, plots)
    if path.suffix.lower() == ".pdf":
        files = [path]
        rendering.write_pdf(sheets, path, title)
    else:
        files = rendering.png_names(sheets, path)
        rendering.write_pngs(sheets, files)
    return Written(files, len(sheets), subject.failures, subject.left_out)
