"""The call tree: top-down, bottom-up or flat, of spans or of stack samples."""

import weakref
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from traceglass import _native
from traceglass.analysis import columns
from traceglass.analysis.heaviest import heaviest, weights_by_name
from traceglass.analysis.names import Names
from traceglass.analysis.recent import Recent
from traceglass.analysis.scanning import names_of
from traceglass.analysis.scope import Scope, track_condition, tracks_with, working_tracks
from traceglass.analysis.tree_pass import tree_of_samples, tree_of_spans
from traceglass.model.errors import UsageError
from traceglass.store.timeline import Timeline

Mode = Literal["top-down", "bottom-up", "flat"]

_NO_LIMIT = 2**62
_MOST_NAMES = _native.MAX_PATHS
_KEPT_NAMES = 50_000
_TALLIES = ("on_cpu", "off_cpu", "skipped", "tag")


class TooManyPathsError(UsageError):
    pass


class TreeView(NamedTuple):
    rows: pa.Table
    total: int
    """The time in spans, summed over the tracks; or the number of samples."""
    hidden: int
    """How many of the outermost rows were left out."""
    of_samples: bool


def _kept_names(
    timeline: Timeline, scope: Scope, favoured: NDArray[np.bool_] | None
) -> NDArray[np.bool_] | None:
    """None stands for all."""
    if names_of(timeline).of_spans <= _MOST_NAMES:
        return None
    weights = weights_by_name(
        timeline,
        f"""SELECT site, IF(dur < 0, {timeline.end} - ts, dur) AS weight FROM stored.spans
        WHERE {track_condition(working_tracks(timeline, scope))}
            AND {replace(scope, fit="touching").time_condition("weight")}""",
    )
    if np.count_nonzero(weights >= 0) <= _MOST_NAMES:
        return None
    kept = heaviest(timeline, weights, _KEPT_NAMES)
    if favoured is not None:
        kept |= heaviest(timeline, np.where(favoured, weights, -1), _KEPT_NAMES)
    return kept


class CallTree:
    """One pass over the trace, from which any view is quickly made.

    With more names than there may be paths, it tells apart only those with the most time, and
    those that are `favoured`.
    """

    def __init__(
        self,
        timeline: Timeline,
        scope: Scope,
        *,
        of_samples: bool,
        per_thread: bool,
        favoured: NDArray[np.bool_] | None = None,
    ) -> None:
        self.names: Names = names_of(timeline)
        self.of_samples = of_samples
        self._kept = None if of_samples else _kept_names(timeline, scope, favoured)
        self._timeline, self._scope, self._per_thread = weakref.ref(timeline), scope, per_thread
        try:
            self.native = (
                tree_of_samples(timeline, scope, per_thread)
                if of_samples
                else tree_of_spans(timeline, scope, per_thread, self._kept)
            )
        except _native.TooManyPaths as error:
            raise TooManyPathsError(
                f"the call tree would have {error}. Select a time range or fewer tracks"
            ) from None

    def view(
        self,
        mode: Mode = "top-down",
        *,
        focus: str | None = None,
        search: str = "",
        depth: int | None = None,
        limit: int | None = None,
    ) -> TreeView:
        if mode not in get_args(Mode):
            raise UsageError(f"there is no mode {mode!r}; there are {', '.join(get_args(Mode))}")
        if min(each for each in (depth, limit, 1) if each is not None) < 1:
            raise UsageError("the depth and the limit must be at least 1")
        names = self.names
        if focus is not None and focus not in names.ids:
            raise UsageError(f"nothing is named {focus!r}. {names.suggestion(focus)}")
        focused = None if focus is None else names.ids[focus]
        matches = names.texts.containing(search) if search else np.array([], np.uint8)
        found = self._having(focused, matches).view(
            get_args(Mode).index(mode),
            focused,
            names.ids.get("Frame", names.ids.get("frame")),
            min(depth or _NO_LIMIT, _NO_LIMIT),
            min(limit or _NO_LIMIT, _NO_LIMIT),
            matches,
        )
        total, hidden = int(found["total"][0]), int(found["hidden"][0])
        rows = self._table({name: values[1:] for name, values in found.items()}, total)
        return TreeView(rows, total, hidden, self.of_samples)

    def _having(self, focused: int | None, matches: NDArray[np.uint8]) -> _native.CallTree:
        """This tree, or another if it has summed the names that are asked for with the others."""
        if self._kept is None or (timeline := self._timeline()) is None:
            return self.native
        wanted = matches.astype(bool) if len(matches) else np.zeros_like(self._kept)
        if focused is not None:
            wanted[focused] = True
        if self._kept[wanted].all():
            return self.native
        return CallTree(
            timeline, self._scope, of_samples=False, per_thread=self._per_thread, favoured=wanted
        ).native

    def _table(self, found: columns.Columns, whole: int) -> pa.Table:
        parent, total, is_call = found["parent"], found["total"], found["is_thread"] == 0
        has_durations = (found["count"] > 0) & (not self.of_samples)
        return columns.table(
            {
                "parent": columns.numbers(parent, parent >= 0),
                "depth": columns.numbers(found["depth"]),
                "name": self.names.texts.take(found["name"]),
                "count": columns.numbers(found["count"], is_call),
                "total": columns.numbers(total),
                "self": columns.numbers(found["self"], is_call),
                **columns.spread(found, has_durations),
                "share": columns.ratios(total, whole),
                "self_share": columns.ratios(found["self"], self.native.all_self() * is_call),
                "parent_share": columns.ratios(
                    found["weight"], found["weight"][parent] * (parent >= 0)
                ),
                "frame_share": columns.ratios(total, found["frame_time"]),
                "thread_share": columns.ratios(total, found["thread_time"]),
                **{
                    name: columns.numbers(values, is_call)
                    for name, values in found.items()
                    if name.startswith(_TALLIES)
                },
                "unfinished": columns.numbers(found["unfinished"]),
                "hidden": columns.numbers(found["hidden"]),
                **self.names.places(np.where(found["name"] == self.names.other, -1, found["site"])),
                "start": columns.numbers(found["start"], found["count"] + found["unfinished"] > 0),
                "end": columns.numbers(found["end"], found["count"] > 0),
            }
        )


_trees: Recent[CallTree] = Recent(3)


def call_tree(
    timeline: Timeline, scope: Scope, *, samples: bool | None = None, per_thread: bool = False
) -> CallTree:
    """Of spans, unless there are only samples."""
    if samples is None:
        samples = not working_tracks(timeline, scope) and bool(
            tracks_with(timeline, scope, "samples")
        )
    make = partial(CallTree, timeline, scope, of_samples=samples, per_thread=per_thread)
    return _trees.get(timeline, (scope, samples, per_thread), make)
