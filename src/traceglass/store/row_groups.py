"""Decoding row groups, except for the columns that their statistics tell."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from traceglass.store.arrays import Batch, to_batch

OFTEN_CONSTANT = {"track_id": np.int32, "extra_rows": np.int32, "unfinished": np.uint8}


class RowGroups:
    """Those of one Parquet file. Several threads may read at once."""

    def __init__(self, metadata: pq.FileMetaData) -> None:
        self._metadata = metadata
        self._places = {name: place for place, name in enumerate(metadata.schema.names)}
        self.sizes: list[int] = [
            metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)
        ]

    def bounds(self, group: int, column: str) -> tuple[int, int] | None:
        statistics = self._metadata.row_group(group).column(self._places[column]).statistics
        if statistics is None or not statistics.has_min_max:
            return None
        return statistics.min_raw, statistics.max_raw

    def _constant(self, groups: Sequence[int], column: str) -> int | None:
        first = self.bounds(groups[0], column)
        if not first or first[0] != first[1]:
            return None
        return first[0] if all(self.bounds(each, column) == first for each in groups[1:]) else None

    def _implied(self, groups: Sequence[int], columns: Sequence[str]) -> Batch:
        if "parent_distance" not in self._places:  # only spans are known well enough
            return {}
        rows = sum(self.sizes[group] for group in groups)
        batch: Batch = {
            name: np.full(rows, value, OFTEN_CONSTANT[name])
            for name in columns
            if name in OFTEN_CONSTANT and (value := self._constant(groups, name)) is not None
        }
        # The spans of one track are in the order of their ids.
        if (
            "id" in columns
            and all(b == a + 1 for a, b in pairwise(groups))
            and ("track_id" in batch or self._constant(groups, "track_id") is not None)
        ):
            first, last = (self.bounds(groups[at], "id") for at in (0, -1))
            if first and last and last[1] - first[0] + 1 == rows:
                batch["id"] = np.arange(first[0], last[1] + 1)
        return batch

    def read(self, file: pa.NativeFile, groups: Sequence[int], columns: Sequence[str]) -> Batch:
        batch = self._implied(groups, columns)
        stored = [name for name in columns if name not in batch]
        reader = pq.ParquetFile(file, metadata=self._metadata, pre_buffer=False)
        batch |= to_batch(reader.read_row_groups(groups, stored, use_threads=False))
        return batch
