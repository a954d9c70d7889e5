"""Feeds a timeline to a native writer, and counts what its format has no place for."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from traceglass import _native
from traceglass.analysis.names import whole_table
from traceglass.export.batches import (
    BUILT_IN_KINDS,
    ROW_KINDS,
    Batch,
    Reader,
    Stream,
    tables_with_rows,
)
from traceglass.export.cuts import Cuts, public_name
from traceglass.export.dictionary import Dictionary
from traceglass.export.flows import Flows
from traceglass.export.outline import Outline
from traceglass.export.targets import Target
from traceglass.model.errors import UsageError
from traceglass.model.progress import Progress
from traceglass.model.tables import METADATA, ROW_ID_STEP, Table
from traceglass.store.arrays import to_numpy
from traceglass.store.cache import give_up_on
from traceglass.store.timeline import Timeline

# Viewers read JSON's microseconds as doubles, which from here on cannot tell nanoseconds apart.
_EXACT_IN_A_DOUBLE = 2**43 * 1000


class Fed(NamedTuple):
    rows: int
    apart: str  # what the writer keeps apart from the rows
    omissions: Counter[str]


def _streams_of(table: Table, target: Target) -> Iterator[Stream]:
    """The ways to write a table, whether or not the target holds that kind of row."""
    if table.name in BUILT_IN_KINDS:
        yield Stream(table, BUILT_IN_KINDS[table.name])
    elif table.name == "context_switches" and "context_switch" in target.holds:
        yield Stream(table, "context_switch")
    elif "record" in target.holds:
        yield Stream(table, "instant" if table.drawing == "instants" else "record")
    else:
        if table.drawing != "none":
            yield Stream(table, "span" if table.drawing == "spans" else "instant")
        yield from (Stream(table, "counter", each.name) for each in table.columns if each.plotted)


@contextmanager
def _checking(timeline: Timeline) -> Iterator[None]:
    try:
        yield
    except _native.InputError as error:
        raise give_up_on(timeline.sources[0].segments[0].folder, error) from None


def metadata_of(timeline: Timeline) -> dict[str, str]:
    """With several sources, each key starts with the number of its own."""
    return {
        f"{source_id}.{key}" if len(timeline.sources) > 1 else key: value or ""
        for source_id, source in enumerate(timeline.sources)
        for key, value in timeline.files.small_table(source.segments[-1], METADATA)
    }


def wall_clock_of_zero(timeline: Timeline) -> int | None:
    clock = timeline.sources[0].clock
    return None if clock.origin is None else clock.origin - (clock.offset or 0)


class Feeder:
    def __init__(self, timeline: Timeline, target: Target, cuts: Cuts, progress: Progress) -> None:
        self.timeline, self._target, self._progress = timeline, target, progress
        self.reader = Reader(timeline, cuts, Dictionary(timeline, cuts))
        tables = self._chosen_tables()
        self.streams = [
            stream
            for table in tables
            for stream in _streams_of(table, target)
            if stream.kind in target.holds
        ]
        if target.name == "folded":  # nanoseconds and samples do not add up
            has_rows = (s for s in self.streams if next(self.reader.batches(s), None))
            first = next(has_rows, None)
            self.streams = [s for s in self.streams if first and s.table.name == first.table.name]
        self._left_out = [t for t in tables if all(s.table != t for s in self.streams)]
        self._outline = Outline(timeline, target, self.streams)
        self.shift = 0
        """Added to every time."""
        if target.name == "speedscope" or (
            timeline.start < 0 and "negative_times" not in target.holds
        ):
            self.shift = -timeline.start
        self._done = 0
        self._total = sum(
            source.row_count(s.table.name) for source in timeline.sources for s in self.streams
        )

    def _chosen_tables(self) -> list[Table]:
        cuts, tables = self.reader.cuts, tables_with_rows(self.timeline)
        known = dict.fromkeys([*BUILT_IN_KINDS, "flows", *(public_name(t.name) for t in tables)])
        for name in cuts.tables:
            if public_name(name) not in known:
                raise UsageError(f"there is no table {name!r} to export. Give {', '.join(known)}")
        return [table for table in tables if cuts.keeps_table(table.name)]

    def write(
        self, sink: Callable[[bytes], object], scratch: Path, begins: tuple[int, int] | None = None
    ) -> Fed:
        target, outline = self._target, self._outline
        cuts = replace(self.reader.cuts, begins=begins)
        reader = Reader(self.timeline, cuts, self.reader.dictionary)
        writer = _native.export_writer(target.name, sink, os.fsencode(scratch), outline.spare_tid)
        flows = Flows(reader, target, self.streams)
        counts, rows = flows.omissions, 0
        outline.begin(writer)
        with _checking(self.timeline):
            reader.dictionary.give_to(writer)
        for stream in self.streams:
            label = public_name(stream.table.name) if stream.is_typed else ""
            with_args = "args" in target.holds or not stream.is_typed
            for batch in reader.batches(
                stream, with_args=with_args, with_derived=self._has_derived
            ):
                value = batch.value
                if stream.kind == "span" and "unfinished" not in target.holds:
                    value = batch.reach
                columns = (
                    *(outline.indexes(stream, batch.track), batch.site, batch.id, batch.parent),
                    *(batch.ts + self.shift, value, batch.args_start, batch.args_end, batch.args),
                )
                with _checking(self.timeline):
                    ends = flows.of(stream, batch, self.shift)
                    writer.feed(ROW_KINDS.index(stream.kind), label, *columns, ends)
                counts.update(self._omitted_details(stream, batch))
                rows, self._done = rows + len(batch), self._done + len(batch)
                self._progress("Exporting", min(self._done, self._total), self._total)
        apart, omitted = writer.finish()
        if omitted.pop("everything", 0):
            raise UsageError(
                f"the selection has nothing that {target.title} can hold, and its readers refuse "
                "an empty file. Select more, or choose another format"
            )
        counts.update(omitted)
        return Fed(rows, apart, counts)

    @property
    def _has_derived(self) -> bool:
        return self._target.name != "folded"

    def _omitted_details(self, stream: Stream, batch: Batch) -> dict[str, int]:
        holds, counts = self._target.holds, {"rounded": batch.rounded}
        if stream.kind in ("span", "instant"):
            for detail in {"category", "location", "color"} - holds:
                has = self.reader.dictionary.has[detail]
                if self._target.name == "easy_profiler" and stream.kind == "instant":
                    has = has & ~self.reader.dictionary.is_note
                counts[detail] = int(np.count_nonzero(has[batch.site])) if has.any() else 0
            if "args" not in holds:
                with_args = int(np.count_nonzero(batch.args_end - batch.args_start))
                counts["args"] = len(batch) if stream.is_typed else with_args
        if stream.kind == "span" and "unfinished" not in holds:
            counts["unfinished"] = int(np.count_nonzero(batch.value < 0))
        if stream.kind == "loss" and "record" not in holds:
            counts["losses"] = len(batch)
        if stream.kind == "sample" and "instant" not in holds:
            counts["sample_times"] = len(batch)
        if self._target.name == "chrome-json":
            is_unsafe = (batch.ts < 0) | (batch.ts >= _EXACT_IN_A_DOUBLE)
            counts["unsafe_times"] = int(np.count_nonzero(is_unsafe))
        if stream.is_typed and stream.kind == "counter" and stream.table.drawing == "none":
            plotted = [each.name for each in stream.table.columns if each.plotted]
            if stream.column == plotted[0] and len(stream.table.columns) > 4 + len(plotted):
                counts[f"fields.{public_name(stream.table.name)}"] = len(batch)
        return counts

    def omitted_of_the_whole(self) -> Counter[str]:
        """What is the same however many parts are written."""
        counts, timeline, reader = Counter(self._outline.omissions()), self.timeline, self.reader
        for table in self._left_out:
            stream = Stream(table, "sample" if table.name == "samples" else "record")
            counts[f"rows.{public_name(table.name)}"] += sum(map(len, reader.batches(stream)))
        for stream in (s for s in self.streams if s.table.name == "spans"):
            if not self._has_derived and any(track.derived for track in reader.tracks):
                derived = [track.id for track in reader.tracks if track.derived]
                batches = reader.batches(stream)
                counts["derived"] = sum(int(np.isin(b.track, derived).sum()) for b in batches)
            counts["far_parents"] = self._far_parents(stream)
        if "metadata" not in self._target.holds:
            counts["metadata"] = len(metadata_of(timeline))
        counts["diagnostics"] = sum(each.severity != "info" for each in timeline.diagnostics)
        if self._target.name in ("perfetto", "easy_profiler"):
            counts["shifted"] = self.shift
        return counts

    def _far_parents(self, spans: Stream) -> int:
        children = [
            to_numpy(rows["id"]) + source_id * ROW_ID_STEP
            for source_id, source in enumerate(self.timeline.sources)
            if (rows := whole_table(source, "parents", ["id"]))
        ]
        if not children:
            return 0
        ids = np.sort(np.concatenate(children))
        return sum(
            int(np.sum(ids.searchsorted(batch.id) < ids.searchsorted(batch.id, "right")))
            for batch in self.reader.batches(spans)
        )
