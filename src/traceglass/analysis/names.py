"""One number for each name on a timeline, since calls are summed by name and stored by site."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from traceglass.analysis import columns
from traceglass.analysis.texts import Numbers, Texts
from traceglass.model.tables import ROW_ID_STEP, TRACK_ID_STEP
from traceglass.store.arrays import to_numpy
from traceglass.store.files import reading
from traceglass.store.manifest import Source
from traceglass.store.timeline import Timeline

OTHER_NAMES = "(other names)"


def whole_table(source: Source, table: str, columns: list[str]) -> pa.Table | None:
    parts = []
    for path in source.parts(table):
        with reading(path), pq.ParquetFile(path) as file:
            parts.append(file.read(columns, use_threads=False))
    return pa.concat_tables(parts) if parts else None


def _sparse(numbers: NDArray[np.int32]) -> NDArray[np.int32]:
    """Most formats give no files or lines, and their zeros need take no memory."""
    return numbers if numbers.any() else np.broadcast_to(np.int32(0), len(numbers))


def _joined(parts: list[NDArray[np.int32]]) -> NDArray[np.int32]:
    if any(part.any() for part in parts):
        return np.concatenate(parts)
    return np.zeros(sum(map(len, parts)), np.int32)


class Names:
    def __init__(self, timeline: Timeline) -> None:
        self.texts = Texts()
        self.ids = Numbers(self.texts)
        self._files = Texts()
        self._files.add(columns.texts([""]))
        parts = [self._read_sites(source) for source in timeline.sources]
        self._firsts = np.cumsum([0, *(sum(len(each[0]) for each in own) for own in parts)])
        # By site, one source after another.
        self._names, self._file_numbers, self._lines = (
            _joined([each[column] for own in parts for each in own]) for column in range(3)
        )
        self.of_sites = np.split(self._names, self._firsts[1:-1])
        """By source."""
        self.of_spans = len(self.texts)
        """The names from this number on are those of tracks only."""
        labels: list[dict[int, str]] = [{} for _ in timeline.sources]
        for track in timeline.all_tracks:  # the others share row groups with the selected ones
            labels[track.source_id][track.id % TRACK_ID_STEP] = track.label
        self.of_tracks = [
            self.texts.add(columns.texts([own.get(i, "") for i in range(max(own, default=-1) + 1)]))
            for own in labels
        ]
        self.other = int(self.texts.add(columns.texts([OTHER_NAMES]))[0])

    def _read_sites(self, source: Source) -> list[list[NDArray[np.int32]]]:
        """The names, files and lines of each batch."""
        batches = []
        for path in source.parts("sites"):
            with reading(path), pq.ParquetFile(path, pre_buffer=False) as file:
                for sites in file.iter_batches(columns=["name", "file", "line"], use_threads=False):
                    places = self._files.add(sites["file"]), to_numpy(sites["line"])
                    batches.append([self.texts.add(sites["name"]), *map(_sparse, places)])
        return batches

    def _rows(self, sites: columns.Numbers) -> columns.Numbers:
        rows: columns.Numbers = self._firsts[sites // ROW_ID_STEP] + sites % ROW_ID_STEP
        return rows

    def of(self, sites: columns.Numbers) -> NDArray[np.int32]:
        return self._names[self._rows(sites)]

    def places(self, sites: columns.Numbers) -> dict[str, pa.Array]:
        """The columns `file` and `line`. A negative site has neither."""
        files, lines = np.zeros((2, len(sites)), np.int64)
        rows = self._rows(sites[sites >= 0])
        files[sites >= 0], lines[sites >= 0] = self._file_numbers[rows], self._lines[rows]
        return {
            "file": self._files.take(files, columns.validity(files != 0)),
            "line": columns.numbers(lines, lines != 0),
        }

    def sites_of(self, name: str) -> list[int]:
        return self._sites(self._names == self.ids.get(name, -1))

    def sites_where(self, is_chosen: NDArray[np.bool_]) -> list[int]:
        """The sites of the names that are marked."""
        return self._sites(is_chosen[self._names])

    def _sites(self, by_row: NDArray[np.bool_]) -> list[int]:
        return [
            source_id * ROW_ID_STEP + site
            for source_id, own in enumerate(np.split(by_row, self._firsts[1:-1]))
            for site in np.flatnonzero(own).tolist()
        ]

    def suggestion(self, name: str) -> str:
        """The end of a sentence that says that nothing has this name."""
        from difflib import get_close_matches

        known = [self.texts[number] for number in range(min(self.of_spans, 20_000))]
        near = [each for each in known if name.casefold() in each.casefold()][:3]
        near = near or get_close_matches(name, known, 3)
        if near:
            return f"Did you mean {' or '.join(map(repr, near))}?"
        return "`traceglass tree --mode flat` lists the names"
