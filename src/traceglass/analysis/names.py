"""One number for each name on a timeline, since calls are summed by name and stored by site."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from traceglass.model.tables import ROW_ID_STEP, TRACK_ID_STEP
from traceglass.store.arrays import to_numpy
from traceglass.store.files import reading
from traceglass.store.manifest import Source
from traceglass.store.timeline import Timeline


def whole_table(source: Source, table: str, columns: list[str]) -> pa.Table | None:
    parts = []
    for path in source.parts(table):
        with reading(path), pq.ParquetFile(path) as file:
            parts.append(file.read(columns, use_threads=False))
    return pa.concat_tables(parts) if parts else None


class Names:
    def __init__(self, timeline: Timeline) -> None:
        self.ids: dict[str, int] = {}
        self.of_sites: list[NDArray[np.int32]] = []  # by source
        self._places: list[tuple[list[str], list[int]]] = []
        for source in timeline.sources:
            sites = whole_table(source, "sites", ["name", "file", "line"])
            self.of_sites.append(self._numbered(sites["name"].to_pylist() if sites else []))
            self._places.append(
                (sites["file"].to_pylist(), to_numpy(sites["line"]).tolist()) if sites else ([], [])
            )
        self.of_spans = len(self.ids)
        """The names from this number on are those of tracks only."""
        labels: list[dict[int, str]] = [{} for _ in timeline.sources]
        for track in timeline.tracks:
            labels[track.source_id][track.id % TRACK_ID_STEP] = track.label
        self.of_tracks = [
            self._numbered(own.get(i, "") for i in range(max(own, default=-1) + 1))
            for own in labels
        ]
        self.texts = list(self.ids)

    def _numbered(self, names: Iterable[str]) -> NDArray[np.int32]:
        return np.array([self.ids.setdefault(name, len(self.ids)) for name in names], np.int32)

    def place(self, site: int) -> tuple[str | None, int | None]:
        """The file and the line."""
        if site < 0:
            return None, None
        source_id, index = divmod(site, ROW_ID_STEP)
        files, lines = self._places[source_id]
        return files[index] or None, lines[index] or None

    def sites_of(self, name: str) -> list[int]:
        return [
            source_id * ROW_ID_STEP + site
            for source_id, names in enumerate(self.of_sites)
            for site in np.flatnonzero(names == self.ids.get(name, -1)).tolist()
        ]

    def suggestion(self, name: str) -> str:
        """The end of a sentence that says that nothing has this name."""
        from difflib import get_close_matches

        known = self.texts[: min(self.of_spans, 20_000)]
        near = [each for each in known if name.casefold() in each.casefold()][:3]
        near = near or get_close_matches(name, known, 3)
        if near:
            return f"Did you mean {' or '.join(map(repr, near))}?"
        return "`traceglass tree --mode flat` lists the names"
