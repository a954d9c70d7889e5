"""The timeline's tiles without the rows that a filter hides.

The rows that stay are written as a segment of their own, with tiles, so drawing them costs no more
than drawing the whole trace.
"""

import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from traceglass.model.tables import ROW_ID_STEP, Table
from traceglass.plots._catalog import Catalog
from traceglass.plots._filters import Filter, hidden_derived_rows, kept_rows, listed_sources
from traceglass.plots._selecting import batches
from traceglass.store import arrays
from traceglass.store.cache import cache_folder
from traceglass.store.segment_writer import PartWriter, SegmentWriter
from traceglass.store.staging import Staging, writing_to
from traceglass.store.tiles import Tiles
from traceglass.store.views import file_pattern, literal

_ROW_GROUP_ROWS = 16_384


def _marks_of(table: Table) -> Table:
    needed = {"track_id", *arrays.drawn_columns(table, table.layers[0]).values()}
    columns = (each._replace(plotted=False) for each in table.columns if each.name in needed)
    return replace(table, columns=tuple(columns))


class FilteredTiles(Tiles):
    def __init__(self, catalog: Catalog, wanted: Filter) -> None:
        super().__init__(catalog.timeline)
        self._catalog = catalog
        with writing_to(cache_folder(), "Free some space there, or filter the list alone"):
            staging = Staging(cache_folder())
            weakref.finalize(self, staging.close)
            self._filter(wanted, staging.path)

    def _filter(self, wanted: Filter, folder: Path) -> None:
        catalog, timeline = self._catalog, self._catalog.timeline
        listed, kept = listed_sources(catalog, wanted.table), kept_rows(catalog, wanted)
        for source_id, source in enumerate(timeline.sources):
            writer = SegmentWriter(folder / f"s{source_id}")
            row_id = f"id + {source_id * ROW_ID_STEP}"
            with writer.part(0) as part:
                for name, table in source.tables.items():
                    is_drawn = table.drawing != "none" and source.row_count(name)
                    if not (is_drawn and catalog.shows(name)):
                        continue
                    if source_id in listed.get(name, ()):
                        test = f"{row_id} IN (SELECT id FROM ({kept}))"
                    elif hidden := hidden_derived_rows(catalog, wanted, name):
                        test = f"{row_id} NOT IN (FROM ({hidden}) WHERE _id IS NOT NULL)"
                    else:
                        continue
                    self._copy(_marks_of(table), source.parts(name), test, part)
                    for layers in self.layers.values():
                        if name in layers and layers[name].source_id == source_id:
                            layers[name].trees.clear()
            self._add_roots(source_id, writer.finish(), timeline.selected_tracks)

    def _copy(self, table: Table, files: Sequence[Path], test: str, part: PartWriter) -> None:
        if not files:
            return
        patterns = ", ".join(literal(file_pattern(path)) for path in files)
        sql = f"""
            SELECT {", ".join(table.column_names)}
            FROM read_parquet([{patterns}], hive_partitioning = false)
            WHERE {test} ORDER BY track_id, ts, id"""
        with self._catalog.database.cursor() as cursor:
            for batch in batches(cursor, sql):
                rows = pa.Table.from_batches([batch]).cast(arrays.arrow_schema(table))
                for first in range(0, rows.num_rows, _ROW_GROUP_ROWS):
                    part.write(table, rows.slice(first, _ROW_GROUP_ROWS))
