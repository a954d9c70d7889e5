"""Reports on pages: a vector PDF, or a PNG for each page. docs/reports.md describes them.

`outline` gathers the pages that the formats and `general` describe, and turns their parts into
blocks; `flow` places those on sheets, which are lists of texts and paths; `rendering` hands the
sheets to Matplotlib.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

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


def check_output(path: Path, *, overwrite: bool) -> None:
    if not os.path.isdir(path.absolute().parent):  # noqa: PTH112 - it never raises
        raise UsageError(f"{path}: there is no folder {path.parent}. Make it, or choose another")
    if os.path.exists(path) and not path.is_file():  # noqa: PTH110
        raise UsageError(f"{path} exists and is not a file. Choose another name")
    if os.path.lexists(path) and not overwrite:
        raise UsageError(f"{path} exists. Choose another name, or replace it with --overwrite")


def compile_filter(pattern: str | None) -> re.Pattern[str] | None:
    try:
        return None if pattern is None else re.compile(pattern)
    except re.error as error:
        raise UsageError(f"the filter {pattern!r} is no regular expression: {error}") from None


def write_pages(
    timeline: Timeline,
    path: Path,
    *,
    title: str | None = None,
    pattern: str | None = None,
    legend: Legend = "outside",
    plots: Choices | None = None,
    overwrite: bool = False,
) -> Written:
    """Writes NAME.pdf; or NAME.png, with each further page beside it as NAME-TITLE.png."""
    if path.suffix.lower() not in (".pdf", ".png"):
        raise UsageError(f"{path}: the name must end in .pdf or .png")
    if legend not in get_args(Legend):
        raise UsageError(f"there is no legend {legend!r}; give {', '.join(get_args(Legend))}")
    check_output(path, overwrite=overwrite)

    from traceglass.report.paper import rendering
    from traceglass.report.paper.outline import make_sheets
    from traceglass.report.paper.subject import Subject

    subject = Subject(timeline, title, compile_filter(pattern), legend)
    sheets = make_sheets(subject, plots)
    if path.suffix.lower() == ".pdf":
        files = [path]
        rendering.write_pdf(sheets, path, subject.title)
    else:
        files = rendering.png_names(sheets, path)
        for file in files:
            check_output(file, overwrite=overwrite)
        rendering.write_pngs(sheets, files)
    return Written(files, len(sheets), subject.failures)
