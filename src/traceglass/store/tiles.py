"""Answering the viewer's requests for tiles. docs/http.md gives their layout."""

import json
import math
import struct
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from traceglass import _native
from traceglass.model.errors import UsageError
from traceglass.model.tables import ROW_ID_STEP, TILE_ROOTS, TRACK_ID_STEP, Layer, Table
from traceglass.store import arrays
from traceglass.store.files import reading
from traceglass.store.manifest import Segment, part_file, tiles_file
from traceglass.store.timeline import Timeline

BUCKET_BITS = 9
BAND_ROWS = 64
MAX_LEVEL = 54
_MARK_WORDS, _LABEL_WORD, _VALUE_BYTES = 12, 6, 64
_INT64 = 2**63 - 1


class TileKey(NamedTuple):
    track: int
    layer: str
    level: int
    position: int  # `index` in the request
    band: int = 0


class _Tree(NamedTuple):
    tiles: Path
    rows: Path
    root: int


@dataclass
class TrackLayer:
    layer: Layer
    table: Table
    source_id: int
    count: int = 0
    rows: int = 1
    min: float = math.inf
    max: float = -math.inf
    trees: list[_Tree] = field(default_factory=list)

    @property
    def reader(self) -> type[_native.MarkTreeReader]:
        return _native.MarkTreeReader if self.layer.column is None else _native.ValueTreeReader


def _clamped(ticks: int) -> int:
    return max(-_INT64, min(ticks, _INT64))


class Tiles:
    def __init__(self, timeline: Timeline) -> None:
        self._sources = timeline.sources
        self._files = timeline.files
        self._range = timeline.start, timeline.end
        self._label = lru_cache(maxsize=1 << 16)(self._read_label)
        self._site_groups = lru_cache(maxsize=None)(self._list_site_groups)
        self.layers: dict[int, dict[str, TrackLayer]] = {}
        for source_id, source in enumerate(self._sources):
            for segment in source.segments:
                with reading(segment.folder):
                    self._add_roots(source_id, segment, timeline.selected_tracks)

    @property
    def finest_level(self) -> int:
        shortest = min(source.clock.tick for source in self._sources)
        return max(-BUCKET_BITS, min(0, math.floor(math.log2(shortest))))

    def _add_roots(self, source_id: int, segment: Segment, selected: set[int] | None) -> None:
        tables = self._sources[source_id].tables

        @cache
        def locate(name: str, part: int, index: int) -> tuple[Layer, Path, Path]:
            names = tiles_file(name, part, index), part_file(name, part)
            if not all(name in segment.files for name in names):
                raise ValueError(f"the manifest does not list {names[0]}")
            return tables[name].layers[index], segment.folder / names[0], segment.folder / names[1]

        for root in self._files.small_table(segment, TILE_ROOTS):
            name, part, index, track, offset, count, _, _, rows, lowest, highest = root
            track += source_id * TRACK_ID_STEP
            if selected is not None and track not in selected:
                continue
            layer, tiles_path, rows_path = locate(name, part, index)
            layers = self.layers.setdefault(track, {})
            if layer.name not in layers:
                layers[layer.name] = TrackLayer(layer, tables[name], source_id)
            entry = layers[layer.name]
            entry.count += count
            entry.rows = max(entry.rows, rows)
            entry.min, entry.max = min(entry.min, lowest), max(entry.max, highest)
            entry.trees.append(_Tree(tiles_path, rows_path, offset))

    def reply(self, keys: Sequence[TileKey]) -> bytes:
        labels: dict[tuple[int, int], int] = {}
        bodies, counts = [], []
        for key in keys:
            layer = self.layers.get(key.track, {}).get(key.layer)
            if layer is None:
                raise UsageError(f"track {key.track} has no layer {key.layer!r}")
            records = self._records(layer, key)
            if layer.layer.column is None:
                sites = records.view(np.uint32)[_LABEL_WORD::_MARK_WORDS]
                distinct, inverse = np.unique(sites, return_inverse=True)
                places = [
                    labels.setdefault((layer.source_id, site), len(labels))
                    for site in distinct.tolist()
                ]
                sites[:] = np.array(places, np.uint32)[inverse]
                counts.append(len(sites))
            else:
                counts.append(len(records) // _VALUE_BYTES)
            bodies.append(records.data)
        header = json.dumps({"labels": [self._label(*site) for site in labels], "counts": counts})
        header += " " * (-(4 + len(header)) % 8)
        return b"".join([struct.pack("<I", len(header)), header.encode(), *bodies])

    def _records(self, layer: TrackLayer, key: TileKey) -> NDArray[np.uint8]:
        if not (-BUCKET_BITS <= key.level <= MAX_LEVEL and 0 <= key.band < 2**24):
            raise UsageError(f"there is no level {key.level} with a band {key.band}")
        clock = self._sources[layer.source_id].clock
        tick, width = clock.tick, 1 << (key.level + BUCKET_BITS)
        start_ns = max(-(2**64), min(key.position * width, 2**64))
        start, end = (_clamped(clock.first_tick_from(t)) for t in (start_ns, start_ns + width))
        level = (width * tick.denominator // tick.numerator >> BUCKET_BITS).bit_length() - 1
        reader = layer.reader(start, end, level, key.band * BAND_ROWS, (key.band + 1) * BAND_ROWS)
        columns = arrays.drawn_columns(layer.table, layer.layer)
        convert = partial(arrays.row_group, columns=columns)
        for tree in layer.trees:
            load = partial(
                self._files.row_group, tree.rows, columns=tuple(columns.values()), convert=convert
            )
            with reading(tree.tiles):
                reader.add_tree(self._files.tiles(tree.tiles), tree.root, load)
        shift = start * tick.numerator + ((clock.offset or 0) - start_ns) * tick.denominator
        return reader.records(
            start, float(tick), shift / tick.denominator, layer.source_id * ROW_ID_STEP
        )

    def overview(self, bins: int) -> list[float]:
        counts = np.zeros(bins)
        for layer in (layer for layers in self.layers.values() for layer in layers.values()):
            start, end = map(self._sources[layer.source_id].clock.first_tick_from, self._range)
            for tree in layer.trees:
                with reading(tree.tiles):
                    file = self._files.tiles(tree.tiles)
                    layer.reader.count_starts(
                        file, tree.root, _clamped(start), _clamped(end), counts
                    )
        return [round(count, 2) for count in counts.tolist()]

    def _list_site_groups(self, source_id: int) -> list[tuple[int, Path, int]]:
        """The first id, the file and the number of each row group of sites."""
        groups, first = [], 0
        for path in self._sources[source_id].parts("sites"):
            for index, size in enumerate(self._files.row_group_sizes(path)):
                groups.append((first, path, index))
                first += size
        return groups

    def _read_label(self, source_id: int, site: int) -> tuple[str, int | None]:
        groups = self._site_groups(source_id)
        with reading(self._sources[source_id].segments[0].folder):
            first, path, index = groups[bisect_right(groups, site, key=lambda group: group[0]) - 1]
            sites = self._files.row_group(path, index, ("name", "color"), lambda rows: rows)
            name, color = (column[site - first].as_py() for column in sites.columns)
            return name[:1000], color or None
