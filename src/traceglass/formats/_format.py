from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from traceglass.formats._builder import Builder
from traceglass.formats._input import Input
from traceglass.model.findings import Finding

if TYPE_CHECKING:
    import pyarrow as pa

    from traceglass.model.pages import Page

Query = Callable[[str], "pa.Table"]
"""Runs SQL over the open timeline."""


class Follower(Protocol):
    """Reads a source that is still being written."""

    def poll(self) -> bool:
        """Adds what is new to the builder. Returns False once the source has ended."""

    def finish(self) -> None:
        """Called once, when no more will be read."""


@dataclass(frozen=True, kw_only=True)
class Format:
    name: str
    """What `--input-format` takes."""

    description: str

    detect: Callable[[Input], float]
    """How sure it is, from 0 to 1, that the input has this format. The surest format reads it."""

    read: Callable[[Input, Builder], None]

    version: int = 1
    """Raise it when the same input gives other rows, so that cached imports are made anew."""

    views: str = ""
    """SQL that creates the format's own views."""

    make_views: Callable[[Callable[[str], list[tuple[Any, ...]]]], str] | None = None
    """Gives SQL for views that depend on the content. Its argument gives the rows of a query."""

    tables: tuple[str, ...] = ()
    """A source of any format that has one of these typed tables gets the views and diagnoses."""

    companions: Callable[[Path], Iterable[Path]] | None = None
    """The other files that `read` takes in, or rules out, when it is given this one. They are not
    read again as traces of their own. It is asked of any file, before detection."""

    span_figures: bool = False
    """Its spans' arguments may hold off_cpu_ns, skipped, tag and tag_ns; see docs/analyses.md."""

    closes_spans: bool = False
    """A program that ends well closes its spans, so open ones show where it hung or died."""

    judged_whole: bool = False
    """`diagnose` sees all tracks if any is selected, since a part would be blamed for the rest."""

    explains_spans: bool = False
    """Its diagnoses account for all its spans, so the general ones would only mislead."""

    follow: Callable[[Input, Builder], Follower | None] | None = None
    """Gives a Follower if the input is still growing; otherwise None, leaving the builder alone."""

    activity: "Callable[[Query, int, int, int], pa.Table] | None" = None
    """Gives a table for `top`, most important row first: what the source that has this id did
    between two times. Columns named *_ns are shown as durations, and *_share as percentages."""

    diagnose: Callable[[Query, int], Iterable[Finding]] | None = None
    """Gives the findings, most important first, for the source that has this id."""

    pages: "Callable[[Query, Sequence[int]], Iterable[Page]] | None" = None
    """Gives its own pages of a report, for the sources that have these ids."""
