"""Reads a trace up to the Builder's rows. Without the store it takes a millisecond or two."""

import os
import tempfile
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from traceglass import InputError, _native
from traceglass.formats import Builder, Input
from traceglass.formats._input import damage_of
from traceglass.formats._registry import detect_format

FUZZ_SECONDS = float(os.environ.get("FUZZ_SECONDS", 0))
"""Set by scripts/fuzz, for a long run with new random inputs."""

_CODES = {"boolean": "?", "int32": "i", "int64": "q", "float64": "d"}


class Reading(NamedTuple):
    format: str
    rows: dict[str, list[dict]]
    """By table. Sites and tracks are written out, so that no row depends on an id."""
    diagnostics: dict[str, str]
    """The severity of each code."""
    metadata: dict[str, str]


def _values(kind, values, offsets):
    if kind in _CODES:
        return values.data.cast(_CODES[kind]).tolist()
    text = values.tobytes()
    return [text[start:end].decode() for start, end in pairwise(offsets.data.cast("i"))]


def _rows(builder):
    batches = []
    segment = _native.Segment(builder, True)
    for part in range(segment.part_count):
        segment.write_part(part, lambda *batch: batches.append(batch))
    segment.finish(lambda *batch: batches.append(batch))
    rows, tables = defaultdict(list), builder.tables()
    for table, _, buffers in batches:
        name, columns, _ = tables[table]
        values = [_values(c[1], *buffer) for c, buffer in zip(columns, buffers, strict=True)]
        names = [column[0] for column in columns]
        rows[name] += [dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)]
    return rows


def _without_ids(rows, tracks):
    sites = {site.pop("id"): site for site in rows.pop("sites", [])}
    for table in rows.values():
        for row in table:
            for key in ("id", "from_id", "to_id", "parent_id"):
                row.pop(key, None)
            if "site" in row:
                row |= {f"site_{key}": value for key, value in sites[row.pop("site")].items()}
            if "track_id" in row:
                _, _, row["kind"], row["track"], *numbers = tracks[row.pop("track_id")][:7]
                row["pid, tid, cpu"] = tuple(numbers)
    return dict(rows)


def read(path):
    """Raises InputError as `traceglass.open` would."""
    with tempfile.TemporaryDirectory() as scratch:
        return _read(Input(path, path.name, Path(scratch)), Builder(Path(scratch), threads=1))


def _read(source, builder):
    try:
        if not (found := detect_format(source)):
            raise InputError("it has no known format")
        found.read(source, builder)
    except _native.InputError as error:
        raise InputError(str(error)) from None
    native = builder._native
    rows = _without_ids(_rows(native), native.tracks())
    diagnostics = {code: severity for code, severity, *_ in native.diagnostics()}
    if damage_of(source):
        diagnostics["damaged_compression"] = "warning"
    return Reading(found.name, rows, diagnostics, dict(native.metadata()))
