"""Answering the viewer's requests for tiles. docs/http.md gives their layout."""

import json
import math
import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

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
MARK = np.dtype(
    {
        "names": ["start", "end", "id", "label", "row", "count", "covered", "flags"],
        "formats": ["<f8", "<f8", "<f8", "<u4", "<u4", "<u4", "<f4", "<u8"],
    }
)
VALUE = np.dtype(
    [(name, "<f8") for name in ("start", "end", "min", "max", "last", "min_id", "max_id", "count")]
)
_INT64 = 2**63 - 1

_Records = NDArray[np.uint8]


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
    first_tick: int = _INT64
    last_tick: int = -_INT64
    trees: list[_Tree] = field(default_factory=list)

    @cached_property
    def columns(self) -> dict[str, str]:
        return arrays.drawn_columns(self.table, self.layer)

    @property
    def record(self) -> np.dtype[np.void]:
        return MARK if self.layer.column is None else VALUE

    @property
    def reader(self) -> type[_native.MarkTreeReader]:
        return _native.MarkTreeReader if self.layer.column is None else _native.ValueTreeReader


class _SiteGroup:
    def __init__(self, rows: arrays.Batch) -> None:
        self._offsets, self._text = rows["name_offsets"].data, rows["name"].data
        self._colors = rows["color"].data

    def label(self, row: int) -> tuple[str, int | None]:
        name = str(self._text[self._offsets[row] : self._offsets[row + 1]], "utf-8")
        return name[:1000], self._colors[row] or None


def _clamped(ticks: int) -> int:
    return max(-_INT64, min(ticks, _INT64))


class Tiles:
    def __init__(self, timeline: Timeline) -> None:
        self._sources = timeline.sources
        self._files = timeline.files
        self._range = timeline.start, timeline.end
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
            name, part, index, track, offset, count, first, last, rows, lowest, highest = root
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
            entry.first_tick = min(entry.first_tick, first)
            entry.last_tick = max(entry.last_tick, last)
            entry.trees.append(_Tree(tiles_path, rows_path, offset))

    def reply(self, keys: Sequence[TileKey]) -> bytes:
        by_layer: dict[tuple[int, str], list[TileKey]] = {}
        for key in keys:
            if key.layer not in self.layers.get(key.track, ()):
                raise UsageError(f"track {key.track} has no layer {key.layer!r}")
            by_layer.setdefault(key[:2], []).append(key)
        # A deep zoom spends its time decoding row groups, and each track has its own.
        served = self._files.workers.map(self._serve_layer, by_layer.values())
        tiles = {key: records for layer in served for key, records in layer.items()}

        labels, counts = _native.Labels(), {}
        for key, records in tiles.items():
            layer = self.layers[key.track][key.layer]
            counts[key] = len(records) // layer.record.itemsize
            if layer.record is MARK:
                labels.number(records, layer.source_id)
        header = json.dumps(
            {
                "labels": self._labels(labels.sites()),
                "counts": [counts[key] for key in keys],
            }
        )
        header += " " * (-(4 + len(header)) % 8)
        bodies = (tiles[key].data for key in keys)
        return b"".join([struct.pack("<I", len(header)), header.encode(), *bodies])

    def _serve_layer(self, keys: Sequence[TileKey]) -> dict[TileKey, _Records]:
        return {key: self._records(self.layers[key.track][key.layer], key) for key in keys}

    def _records(self, layer: TrackLayer, key: TileKey) -> _Records:
        if not (-BUCKET_BITS <= key.level <= MAX_LEVEL and 0 <= key.band < 2**24):
            raise UsageError(f"there is no level {key.level} with a band {key.band}")
        clock = self._sources[layer.source_id].clock
        tick, width = clock.tick, 1 << (key.level + BUCKET_BITS)
        start_ns = max(-(2**64), min(key.position * width, 2**64))
        start, end = (_clamped(clock.first_tick_from(t)) for t in (start_ns, start_ns + width))
        level = (width * tick.denominator // tick.numerator >> BUCKET_BITS).bit_length() - 1
        reader = layer.reader(start, end, level, key.band * BAND_ROWS, (key.band + 1) * BAND_ROWS)
        self._fill(reader, layer)
        shift = start * tick.numerator + ((clock.offset or 0) - start_ns) * tick.denominator
        id_base = layer.source_id * ROW_ID_STEP
        return reader.records(start, float(tick), shift / tick.denominator, id_base)

    def _fill(self, reader: _native.MarkTreeReader, layer: TrackLayer) -> None:
        columns = tuple(layer.columns.values())
        convert = partial(arrays.row_group, columns=layer.columns)
        for tree in layer.trees:
            load = partial(self._files.row_group, tree.rows, columns=columns, convert=convert)
            with reading(tree.tiles):
                reader.add_tree(self._files.tiles(tree.tiles), tree.root, load)

    def whole_layer(self, layer: TrackLayer, start: int, end: int, level: int) -> NDArray[Any]:
        """MARK or VALUE records of all drawing rows. The range, the level and their times are in
        ticks, and those times count from `start`. A mark's label is its site in the source."""
        reader = layer.reader(_clamped(start), _clamped(end), level, 0, 2**32 - 1)
        self._fill(reader, layer)
        records = reader.records(_clamped(start), 1.0, 0.0, layer.source_id * ROW_ID_STEP)
        return records.view(layer.record)

    def overview(self, bins: int) -> list[float]:
        counts = np.zeros(bins)
        roots = defaultdict(list)  # by file, which may hold the trees of thousands of tracks
        for layer in (layer for layers in self.layers.values() for layer in layers.values()):
            for tree in layer.trees:
                roots[tree.tiles, layer.source_id, layer.reader].append(tree.root)
        for (path, source_id, reader), own in roots.items():
            clock = self._sources[source_id].clock
            start, end = (_clamped(clock.first_tick_from(time)) for time in self._range)
            with reading(path):
                file = self._files.tiles(path)
                for root in own:
                    reader.count_starts(file, root, start, end, counts)
        return [round(count, 2) for count in counts.tolist()]

    def _list_site_groups(self, source_id: int) -> list[tuple[int, Path, int]]:
        """The first id, the file and the number of each row group of sites."""
        groups, first = [], 0
        for path in self._sources[source_id].parts("sites"):
            for index, size in enumerate(self._files.row_group_sizes(path)):
                groups.append((first, path, index))
                first += size
        return groups

    def _labels(self, wanted: Collection[tuple[int, int]]) -> list[tuple[str, int | None]]:
        """The name and colour of each (source, site). A screen may show names from hundreds of row
        groups, so each of those is visited once."""
        found: dict[tuple[int, int], tuple[str, int | None]] = {}
        for source_id, own in groupby(sorted(wanted), itemgetter(0)):
            groups, sites = self._site_groups(source_id), [site for _, site in own]
            cuts = [*(bisect_left(sites, first) for first, _, _ in groups), len(sites)]
            with reading(self._sources[source_id].segments[0].folder):
                for (first, path, index), (low, high) in zip(groups, pairwise(cuts), strict=True):
                    if low < high:
                        rows = self._files.row_group(path, index, ("name", "color"), _SiteGroup)
                        found |= {(source_id, s): rows.label(s - first) for s in sites[low:high]}
        with reading(self._sources[0].segments[0].folder):
            return [found[each] for each in wanted]
