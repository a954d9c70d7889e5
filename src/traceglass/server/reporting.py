"""A report of any kind, for the verb and for `Trace.report`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from traceglass.model.errors import UsageError
from traceglass.model.paths import user_path
from traceglass.model.sizes import parse_size
from traceglass.report.paper import Legend, Written, compile_filter, write_pages
from traceglass.store.manifest import is_store
from traceglass.store.outputs import check_places, drafting

if TYPE_CHECKING:
    from traceglass.plots._choices import Choices
    from traceglass.store.session import Session

_KINDS = {".pdf": "PDF", ".png": "PNG", ".html": "HTML", ".htm": "HTML"}
_DEFAULT_HTML_SIZE = 10**7
# A browser holds the data as one string, and its strings end at 512 MiB.
_LARGEST_HTML_SIZE = 200 * 10**6
# These tell what a folder holds, and only the one around it tells which run that is.
_EMPTY_NAMES = {"ctf", "data", "log", "logs", "out", "output", "trace", "traces"}


def _default_title(session: Session, inputs: list[Path]) -> str:
    first, *others = session.timeline.sources
    path = inputs[0].resolve() if inputs else Path()
    name = first.name
    if others and len(inputs) == 1 and path.name:  # a folder, an archive or a store of several
        name, others = path.name, []
    is_at_home = path.parent == user_path("~").resolve()
    if name.lower() in _EMPTY_NAMES and name == path.name and path.parent.name and not is_at_home:
        name = f"{path.parent.name}/{name}"
    return name + (f" and {len(others)} more" if others else "")


class Report:
    """One report. Making it checks the options and the output, before any long import."""

    def __init__(
        self,
        path: Path,
        *,
        plots: Choices,
        title: str | None = None,
        pattern: str | None = None,
        legend: Legend | None = None,
        max_size: int | str | None = None,
        overwrite: bool = False,
        inputs: Iterable[Path] = (),
    ) -> None:
        """`inputs` are never replaced."""
        self.kind = _KINDS.get(path.suffix.lower(), "")
        if not self.kind:
            raise UsageError(f"{path}: the name of a report must end in .pdf, .png or .html")
        on_paper, in_html = {"--filter": pattern, "--legend": legend}, {"--max-size": max_size}
        for option, value in (on_paper if self.kind == "HTML" else in_html).items():
            if value is not None:
                raise UsageError(f"{option} does not apply to a report in {self.kind}")
        if legend not in (None, *get_args(Legend)):
            raise UsageError(f"there is no legend {legend!r}; give {', '.join(get_args(Legend))}")
        self._size = _DEFAULT_HTML_SIZE if max_size is None else parse_size(max_size)
        if self._size > _LARGEST_HTML_SIZE:
            raise UsageError(f"a browser cannot open a file of {max_size}. Give 200MB or less")
        self._path, self._title, self._overwrite, self._plots = path, title, overwrite, plots
        self._pattern, self._legend = compile_filter(pattern), legend or "outside"
        self._inputs = list(inputs)
        self._check([path])

    def write(self, session: Session) -> Written:
        """No file appears until all are whole."""
        with drafting(self._path) as folder:
            drafted = self._draft(session, folder / self._path.name)
            places = [self._path.with_name(draft.name) for draft in drafted.files]
            self._check(places)
            for draft, place in zip(drafted.files, places, strict=True):
                draft.replace(place)
        return drafted._replace(files=places)

    def _check(self, places: list[Path]) -> None:
        # A page in a folder of traces may be one of them, as systrace's is. A picture is not.
        inputs = (
            each
            for each in self._inputs
            if self.kind == "HTML" or not os.path.isdir(each) or is_store(each)  # noqa: PTH112
        )
        check_places(places, inputs, overwrite=self._overwrite)

    def _draft(self, session: Session, draft: Path) -> Written:
        title = self._title or _default_title(session, self._inputs)
        if self.kind != "HTML":
            return write_pages(
                session.timeline, draft, title, self._pattern, self._legend, self._plots
            )
        from traceglass.server.one_file import write_html

        return write_html(session, draft, title, self._size, self._plots)
