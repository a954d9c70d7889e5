"""The trace that a report is about, with what the user asked of it."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from traceglass.analysis.diagnose import diagnose
from traceglass.analysis.scope import make_scope
from traceglass.model.diagnostics import Diagnostic
from traceglass.model.errors import UsageError
from traceglass.model.findings import Finding
from traceglass.report.wording import merge_alike, without_folders
from traceglass.store.timeline import Timeline

if TYPE_CHECKING:
    import pyarrow as pa

    from traceglass.report.paper import Legend

BINS = 600
"""Across a chart: about one for each point of its width."""


class Subject:
    def __init__(
        self, timeline: Timeline, title: str, pattern: re.Pattern[str] | None, legend: Legend
    ) -> None:
        self.timeline, self.pattern, self.legend = timeline, pattern, legend
        self.scope = make_scope(timeline)
        self.title = title
        start, end = timeline.window or (timeline.start, timeline.end)
        self.start = max(start, timeline.start)
        self.end = max(min(end, timeline.end), self.start)
        self.length = max(self.end - self.start, 1)
        self.failures: list[str] = []
        self.left_out: list[str] = []
        self.colors: dict[str, str] = {}
        """The colour that each series had last, so that it keeps it from page to page."""
        self.tables: dict[str, pa.Table] = {}
        """What an analysis has in memory already, for the SQL of charts."""
        self._refused: dict[str, None] = {}
        self._has_matched = False

    def query(self, sql: str) -> pa.Table:
        with self.timeline.database.cursor() as cursor:
            return cursor.sql(sql).to_arrow_table()

    def bin_of(self, time: str) -> str:
        """SQL. What lies before or after the range goes in its first or last bin."""
        place = f"floor((({time}) - {self.start})::DOUBLE * {BINS / self.length!r}::DOUBLE)"
        return f"least(greatest({place}, 0), {BINS - 1})::BIGINT"

    def keeps(self, name: str) -> bool:
        if self.pattern is None or self.pattern.search(name):
            self._has_matched = True
            return True
        self._refused[name] = None
        return False

    def require_a_match(self) -> None:
        if self.pattern and not self._has_matched:
            names = ", ".join(map(repr, list(self._refused)[:6]))
            raise UsageError(
                f"no name matches the filter {self.pattern.pattern!r}"
                + (f"; names here include {names}" if names else "")
            )

    def source_name(self, source_id: int) -> str | None:
        sources = self.timeline.sources
        return sources[source_id].name if len(sources) > 1 else None

    @cached_property
    def findings(self) -> list[Finding]:
        return diagnose(self.timeline, self.scope)

    @cached_property
    def diagnostics(self) -> list[tuple[Diagnostic, str]]:
        """The worst first, each with its sentence."""
        return [
            (
                each,
                (f"{name}: " if name else "")
                + without_folders(each.message)
                + (f" ({each.count:,} times)" if each.count > 1 else ""),
            )
            for each, name in merge_alike(self.timeline.diagnostics, self.source_name)
        ]

    @cached_property
    def losses(self) -> list[tuple[int, int]]:
        """The first and last bin of each stretch in which events were lost."""
        if not any(source.row_count("losses") for source in self.timeline.sources):
            return []
        return self.timeline.database.rows(f"""
            SELECT {self.bin_of("ts")}, max({self.bin_of("ts + greatest(dur, 0)")})
            FROM losses GROUP BY 1 ORDER BY 1""")
