"""Taking over the sources of a store that was found in a folder or an archive."""

import shutil
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq

from traceglass.model.tables import DIAGNOSTICS
from traceglass.store import arrays
from traceglass.store.manifest import Source, part_file


def copy_source(source: Source, prefix: Path) -> Source:
    segments = []
    for number, segment in enumerate(source.segments):
        folder = prefix.with_name(f"{prefix.name}-{number}")
        folder.mkdir()
        for name in segment.files:
            shutil.copyfile(segment.folder / name, folder / name)
        segments.append(replace(segment, folder=folder))
    return replace(source, segments=tuple(segments))


def with_diagnostic(copy: Source, row: tuple[str, str, int, str]) -> Source:
    *others, tail = copy.segments
    path = tail.folder / part_file(DIAGNOSTICS.name, 0)
    rows = [*(arrays.to_rows(pq.ParquetFile(path).read()) if path.exists() else ()), row]
    pq.write_table(arrays.from_rows(DIAGNOSTICS, rows), path, store_schema=False)
    tail = replace(
        tail,
        files=tail.files | {path.name: path.stat().st_size},
        rows=tail.rows | {DIAGNOSTICS.name: len(rows)},
    )
    return replace(copy, segments=(*others, tail))
