"""The ends of flows, handed to a writer with the rows that they join."""

from collections import Counter

import numpy as np

from traceglass.analysis.names import whole_table
from traceglass.export.batches import Batch, Numbers, Reader, Stream, nanoseconds
from traceglass.export.targets import Target
from traceglass.model.tables import ROW_ID_STEP
from traceglass.store.arrays import to_numpy

_COLUMNS = ["from_id", "to_id", "from_ts", "to_ts", "site"]


def _matches(sorted_ids: Numbers, ids: Numbers) -> tuple[Numbers, Numbers]:
    """Every pair of a place in `ids` and a place in `sorted_ids` that hold the same."""
    firsts = sorted_ids.searchsorted(ids)
    counts = sorted_ids.searchsorted(ids, "right") - firsts
    rows = np.repeat(np.arange(len(ids)), counts)
    return rows, np.arange(len(rows)) + np.repeat(firsts - (np.cumsum(counts) - counts), counts)


class Flows:
    """Flow N has the ends 2N and 2N + 1. A first pass over the rows finds those that are kept."""

    def __init__(self, reader: Reader, target: Target, streams: list[Stream]) -> None:
        self.omissions: Counter[str] = Counter()
        ids, times, sites = ([np.zeros(0, np.int64)] for _ in range(3))
        for source_id, source in enumerate(reader.timeline.sources):
            if reader.cuts.keeps_table("flows") and (
                rows := whole_table(source, "flows", _COLUMNS)
            ):
                columns = [to_numpy(column) for column in rows.columns]
                ids.append(np.column_stack(columns[:2]).ravel() + source_id * ROW_ID_STEP)
                times.append(nanoseconds(source.clock, np.column_stack(columns[2:4]).ravel()))
                sites.append(reader.dictionary.sites(source_id, columns[4]))
        self._times, self._sites = np.concatenate(times), np.concatenate(sites)
        self._ends = np.concatenate(ids).argsort(kind="stable")
        self._ids = np.concatenate(ids)[self._ends]
        self._starts = np.zeros(len(self._ends), np.int64)
        if len(self._ends):
            self._keep_whole_ones(reader, target, streams)

    def _keep_whole_ones(self, reader: Reader, target: Target, streams: list[Stream]) -> None:
        is_there, is_off_thread = np.zeros((2, len(self._ends)), bool)
        off_thread = [t.id for t in reader.tracks if t.kind in ("async", "process", "global")]
        for stream in streams:
            if stream.table.name in ("spans", "events"):
                for batch in reader.batches(stream):
                    rows, found = _matches(self._ids, batch.id)
                    ends = self._ends[found]
                    is_there[ends], self._starts[ends] = True, batch.ts[rows]
                    is_off_thread[ends] = np.isin(batch.track[rows], off_thread)
        leaves, arrives = is_there[::2], is_there[1::2]
        kept, counts = leaves & arrives, self.omissions
        if "flows" not in target.holds:
            counts["rows.flows"], kept[:] = int(np.sum(leaves | arrives)), False
        else:
            # Of two parts that a flow joins, the first counts it.
            counts["cut_flows"] = int(
                np.sum(leaves & ~kept if reader.cuts.begins else leaves ^ arrives)
            )
        if "flows_off_threads" not in target.holds:
            unplaced = kept & (is_off_thread[::2] | is_off_thread[1::2])
            counts["flows_off_threads"], kept = int(unplaced.sum()), kept & ~unplaced
        if "flow_names" not in target.holds:
            counts["flow_names"] = int(np.sum(reader.dictionary.has["name"][self._sites[kept]]))
        stays = kept[self._ends // 2]
        self._ids, self._ends = self._ids[stays], self._ends[stays]

    def of(self, stream: Stream, batch: Batch, shift: int) -> Numbers:
        """The fields of the native FlowEnds of these rows."""
        if not len(self._ids) or stream.table.name not in ("spans", "events"):
            return np.zeros(0, np.int64)
        rows, found = _matches(self._ids, batch.id)
        ends = self._ends[found]
        flows, is_arrival = np.divmod(ends, 2)
        times, origins = self._times[ends] + shift, self._starts[2 * flows] + shift
        fields = rows, flows + 1, is_arrival, times, self._sites[flows], origins
        return np.column_stack(fields).ravel()
