"""Finds, in every run, the part that matches an area selected in one of them."""

from collections import defaultdict
from collections.abc import Collection

from traceglass.analysis.comparing.comparison import Run
from traceglass.analysis.scope import Scope
from traceglass.model.errors import UsageError
from traceglass.model.selection import Selection
from traceglass.store.timeline import Timeline


def _namesakes(timeline: Timeline) -> dict[tuple[str, str | None], list[int]]:
    groups = defaultdict(list)
    for track in timeline.tracks:
        groups[track.kind, track.name].append(track.id)
    return groups


def _like_tracks(shown: Timeline, chosen: Collection[int], other: Timeline) -> set[int]:
    """Pids and tids change between runs, so tracks match by name, and namesakes by their order."""
    theirs, found = _namesakes(other), set()
    for key, own in _namesakes(shown).items():
        if all(track in chosen for track in own):
            found.update(theirs[key])
        else:
            found.update(like for one, like in zip(own, theirs[key], strict=False) if one in chosen)
    return found if other.selected_tracks is None else found & other.selected_tracks


def _extent(timeline: Timeline) -> tuple[int, int]:
    return timeline.window or (timeline.start, timeline.end + 1)


def part_like(area: Scope, shown: Timeline, run: Run) -> Run:
    """The same time from its start. An area that reaches the end does so in a longer run too."""
    whole = run.timeline
    (shown_start, shown_end), (start, end) = _extent(shown), _extent(whole)
    first = start + max(area.start - shown_start, 0)
    if area.end < shown_end:
        end = min(end, start + area.end - shown_start)
    if first >= end:
        raise UsageError(f"{run.name} has nothing at that time from its start")
    part = Timeline(whole.sources, Selection(first, end), whole.files, threads=whole.threads)
    part.selected_tracks = (
        whole.selected_tracks if area.tracks is None else _like_tracks(shown, area.tracks, whole)
    )
    return Run(run.name, part, strict=area.fit == "inside")
