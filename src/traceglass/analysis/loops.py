"""Each thread's calls in order, with their loops folded."""

import tempfile

import numpy as np
import pyarrow as pa

from traceglass import _native
from traceglass.analysis import columns
from traceglass.analysis.scanning import feed_spans, names_of, native_range, source_scans
from traceglass.analysis.scope import Scope, working_tracks
from traceglass.model.errors import UsageError
from traceglass.store.timeline import Timeline

DEFAULT_ROWS = 20_000
_MAX_ROWS = 1_000_000
_SMALL_TRACE = 200_000
_KINDS = ("thread", "call", "group", "others")
_THREAD, _CALL, _GROUP, _OTHERS = range(len(_KINDS))


def _fold(timeline: Timeline, scope: Scope, limit: int) -> tuple[columns.Columns, columns.Columns]:
    """With a row for everything if that fits. Otherwise short calls are summed, more of them each
    time, so that the rows go to what takes the time and not to what comes first."""
    tracks = [track for track in working_tracks(timeline, scope) if track.kind != "async"]
    scans = source_scans(timeline, tracks)
    least_time = 0
    while True:
        tree = _native.FoldedTree(
            native_range(scope), least_time, limit, tempfile.gettempdir(), timeline.threads
        )
        feed_spans(tree, scans)
        rows, outliers = map(columns.OrEmpty, tree.columns())
        whole = int(rows["total"][rows["kind"] == _THREAD].sum())
        if not tree.overflowed() or least_time > whole // 16:
            return rows, outliers
        # A small trace is folded again at no cost, so it can look for the best fit in small steps.
        is_small = sum(scan.source.row_count("spans") for scan in scans) < _SMALL_TRACE
        step = 1.5 if is_small else 4
        least_time = max(int(least_time * step), int(whole * step**2 / 8 / limit), least_time + 1)


def _slowest(outliers: columns.Columns, rows: int) -> pa.Array:
    fields = ["iteration", "id", "ts", "dur"]
    listed = pa.StructArray.from_arrays([columns.numbers(outliers[f]) for f in fields], fields)
    offsets = np.searchsorted(outliers["row"], np.arange(rows + 1)).astype(np.int32)
    return pa.Array.from_buffers(
        pa.list_(listed.type), rows, [None, pa.py_buffer(offsets)], children=[listed]
    )


def folded_loops(timeline: Timeline, scope: Scope, limit: int = DEFAULT_ROWS) -> pa.Table:
    if not 1 <= limit <= _MAX_ROWS:
        raise UsageError(f"the limit must be from 1 to {_MAX_ROWS:,} rows")
    found, outliers = _fold(timeline, scope, limit)
    kind, parent, texts = found["kind"], found["parent"], names_of(timeline).texts
    names = texts.take(found["name"]).to_pylist()
    members: dict[int, list[str]] = {row: [] for row in np.flatnonzero(kind == _GROUP).tolist()}
    for row in np.flatnonzero(kind == _OTHERS).tolist():
        names[row] = "(other calls)"
    for row in np.flatnonzero((parent >= 0) & (kind[parent] == _GROUP)).tolist():
        members[int(parent[row])].append(names[row])
    for row, group in members.items():
        names[row] = ", ".join(group)
    is_loop = (kind == _CALL) & (found["max_repeats"] > 1)
    has_repeats, is_thread = (kind == _CALL) | (kind == _GROUP), kind == _THREAD
    kinds = ["loop" if loop else _KINDS[i] for i, loop in zip(kind.tolist(), is_loop, strict=True)]
    return columns.table(
        {
            "parent": columns.numbers(parent, parent >= 0),
            "depth": columns.numbers(found["depth"]),
            "kind": columns.texts(kinds),
            "name": columns.texts(names),
            "min_repeats": columns.numbers(found["min_repeats"], has_repeats),
            "max_repeats": columns.numbers(found["max_repeats"], has_repeats),
            "count": columns.numbers(found["count"], ~is_thread),
            "total": columns.numbers(found["total"]),
            "self": columns.numbers(found["self"], ~is_thread),
            **columns.spread(found, found["count"] > 0),
            "slowest": _slowest(outliers, len(kind)),
            "unfinished": columns.numbers(found["unfinished"]),
            "track_id": columns.numbers(found["track_id"]),
            "start": columns.numbers(found["ts"], ~is_thread),
            "end": columns.numbers(found["end"], found["count"] > 0),
        }
    )
