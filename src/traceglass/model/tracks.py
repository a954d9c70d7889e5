from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from traceglass.model.errors import UsageError

# Under one parent: threads before what describes them.
_KIND_ORDER = {
    "global": 0,
    "thread": 2,
    "process": 3,
    "counter": 4,
    "element": 4,
    "group": 4,
    "async": 5,
    "pad": 5,
    "tasks": 6,  # every task of a kernel trace: after the processes that left marks
}


class Track(NamedTuple):
    id: int
    parent_id: int | None
    kind: str
    name: str | None
    pid: int | None
    tid: int | None
    cpu: int | None
    unit: str | None
    description: str | None
    sort_index: int
    derived: bool
    source_id: int

    @property
    def number(self) -> int | None:
        if self.kind in ("thread", "task"):
            return self.tid
        return self.pid if self.kind == "process" else self.cpu

    @property
    def label(self) -> str:
        name, number = self.name or self.kind, self.number
        is_numbered = self.name and self.kind in ("cpu", "task")  # "CPU 3", "bash-412"
        return name if number is None or is_numbered else f"{name} {number}"

    def matches(self, pattern: str) -> bool:
        name = (self.name or "").casefold()
        wanted = pattern.casefold()
        return wanted in (str(self.number), name, self.label.casefold()) or fnmatchcase(
            name, wanted
        )


def in_display_order(tracks: Iterable[Track]) -> list[Track]:
    """Each track followed by its children."""

    def rank(track: Track) -> tuple[int, int, bool, int, int, int]:
        kind = _KIND_ORDER.get(track.kind, 1)
        return track.source_id, kind, track.derived, track.sort_index, track.number or 0, track.id

    children: dict[int | None, list[Track]] = defaultdict(list)
    for track in sorted(tracks, key=rank, reverse=True):
        children[track.parent_id].append(track)
    ordered = []
    waiting = children.pop(None, [])
    while waiting:
        ordered.append(waiting.pop())
        waiting += children.pop(ordered[-1].id, [])
    return ordered


def select_tracks(ordered: Sequence[Track], patterns: Sequence[str]) -> set[int]:
    """The ids of the tracks that match, and of all under them."""
    chosen: set[int] = set()
    for pattern in patterns:
        matching = {track.id for track in ordered if track.matches(pattern)}
        if not matching:
            names = list(dict.fromkeys(track.name for track in ordered if track.name))
            raise UsageError(
                f"no track matches {pattern!r}. Give a pid, a tid or a name, with * for any text"
                + (f"; names here include {', '.join(map(repr, names[:6]))}" if names else "")
            )
        chosen |= matching
    for track in ordered:
        if track.parent_id in chosen:
            chosen.add(track.id)
    return chosen


def with_ancestors(ordered: Sequence[Track], chosen: set[int]) -> list[Track]:
    kept: set[int | None] = set(chosen)
    for track in reversed(ordered):
        if track.id in kept:
            kept.add(track.parent_id)
    return [track for track in ordered if track.id in kept]
