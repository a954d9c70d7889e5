"""The pass over a trace that sums its calls by path. Each core takes a share of the tracks."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.typing import NDArray

from traceglass import _native
from traceglass.analysis.names import whole_table
from traceglass.analysis.scanning import (
    SourceScan,
    feed_spans,
    names_of,
    native_range,
    source_scans,
)
from traceglass.analysis.scope import Scope, tracks_with, working_tracks
from traceglass.model.cancelling import side_by_side
from traceglass.model.tracks import Track
from traceglass.store.arrays import to_numpy
from traceglass.store.timeline import Timeline

_SWITCHES = ("track_id", "ts", "dur")
_SAMPLES = ("track_id", "ts", "stack")
_LEAST_SHARE = 50_000  # spans
_MOST_SHARES = 8


def _empty_tree(
    timeline: Timeline, scope: Scope, per_thread: bool, shares: int = 1
) -> _native.CallTree:
    return _native.CallTree(
        native_range(scope), per_thread, tempfile.gettempdir(), timeline.threads, shares
    )


def _shares(timeline: Timeline, tracks: Sequence[Track]) -> list[list[Track]]:
    """Runs of tracks, in the order in which they are stored, with about as many spans each."""
    spans = timeline.rows_in("spans")
    total = sum(spans[track.id] for track in tracks)
    count = min(timeline.threads, _MOST_SHARES, total // _LEAST_SHARE)
    if count < 2 or names_of(timeline).of_spans > _native.MAX_PATHS // count:
        return [list(tracks)]
    shares: list[list[Track]] = [[] for _ in range(count)]
    before = 0
    for track in sorted(tracks, key=lambda each: each.id):
        shares[min((before + spans[track.id] // 2) * count // total, count - 1)].append(track)
        before += spans[track.id]
    return [share for share in shares if share]


def _fed(tree: _native.CallTree, scans: Sequence[SourceScan]) -> _native.CallTree:
    for scan in scans:
        switches = scan.source.tables.get("context_switches")
        if switches and "dur" in switches.column_names and scan.source.parts(switches.name):
            # Even if these tracks have none: they were then on the CPU all the time.
            tree.add_switches(scan.native, np.empty(0, np.int32), *np.empty((2, 0), np.int64))
            for batch in scan.rows(switches.name, _SWITCHES):
                with scan.checking():
                    tree.add_switches(scan.native, *(batch[name] for name in _SWITCHES))
    feed_spans(tree, scans, with_figures=True)
    return tree


def _far_parents(scans: Sequence[SourceScan]) -> tuple[NDArray[np.int64], NDArray[np.int64]] | None:
    """Spans whose parent is on another thread, in order, and those parents."""
    tables = [
        (rows, scan.id_base)
        for scan in scans
        if (rows := whole_table(scan.source, "parents", ["id", "parent_id"]))
    ]
    if not tables:
        return None
    children, parents = (
        np.concatenate([to_numpy(rows[name]) + base for rows, base in tables])
        for name in ("id", "parent_id")
    )
    order = np.argsort(children, kind="stable")
    return children[order], parents[order]


def tree_of_spans(
    timeline: Timeline, scope: Scope, per_thread: bool, kept: NDArray[np.bool_] | None
) -> _native.CallTree:
    """The same on any number of cores."""
    tracks = working_tracks(timeline, scope)
    scans = source_scans(timeline, tracks, kept)
    whole = _empty_tree(timeline, scope, per_thread)
    if not per_thread and (far := _far_parents(scans)):
        whole.set_far_parents(*far)
    elif len(shares := _shares(timeline, tracks)) > 1:
        with suppress(_native.TooManyPaths):  # for a share; the whole may have more
            tree = partial(_empty_tree, timeline, scope, per_thread, len(shares))
            first, *others = side_by_side(
                [partial(_fed, tree(), source_scans(timeline, share, kept)) for share in shares]
            )
            if all(map(first.join, others)):
                return first
    return _fed(whole, scans)


def tree_of_samples(timeline: Timeline, scope: Scope, per_thread: bool) -> _native.CallTree:
    tree = _empty_tree(timeline, scope, per_thread)
    for scan in source_scans(timeline, tracks_with(timeline, scope, "samples")):
        if stacks := whole_table(scan.source, "stacks", ["parent_id", "site"]):
            # The empty stack, number 0, has no row.
            tree.set_stacks(*(np.insert(to_numpy(c), 0, 0) for c in stacks.columns))
            for batch in scan.rows("samples", _SAMPLES, *tree.reach()):
                with scan.checking():
                    tree.feed_samples(scan.native, *(batch[name] for name in _SAMPLES))
    tree.end_samples()
    return tree
