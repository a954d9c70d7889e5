"""Any tree of tracks as what other formats have: processes, and a flat list of tracks in each."""

from collections import Counter
from itertools import count

import numpy as np

from traceglass import _native
from traceglass.export.batches import TRACK_KINDS, Numbers, Stream
from traceglass.export.targets import Target
from traceglass.model.tracks import Track
from traceglass.store.timeline import Timeline

_LARGEST_USUAL_ID = 2**30


class Outline:
    """Made-up ids depend only on the timeline, so that all parts of an export agree on them."""

    def __init__(self, timeline: Timeline, target: Target, streams: list[Stream]) -> None:
        self._timeline, self._target = timeline, target
        self._is_one_process = target.name == "easy_profiler"
        self._tracks = {track.id: track for track in timeline.tracks}
        self._places = {track.id: place for place, track in enumerate(timeline.tracks)}
        self._layers = list(dict.fromkeys(["", *(_layer_key(stream) for stream in streams)]))
        numbers = (number or 0 for track in timeline.tracks for number in (track.pid, track.tid))
        spare = count(max((n for n in numbers if 0 <= n < _LARGEST_USUAL_ID), default=0) + 1)
        self._ids: dict[int, int] = {}  # of processes and threads
        self._owners: dict[int, Track | None] = {}
        self._paths: dict[int, str] = {}
        taken: set[tuple[int | None, int | None]] = set()
        self._threads: dict[tuple[int, int | None], int] = {}
        for track in timeline.tracks:
            parent = self._tracks.get(-1 if track.parent_id is None else track.parent_id)
            is_process = track.kind == "process"
            owner = track if is_process else parent and self._owners[parent.id]
            above = self._paths[parent.id] if parent and not is_process else ""
            self._owners[track.id] = owner
            self._paths[track.id] = "" if is_process else _joined(above, track.name or track.label)
            if track.kind in ("process", "thread"):
                among = None if is_process else -1 if self._is_one_process else _key(track, owner)
                number = track.number
                fits = number is not None and abs(number) <= target.largest_id
                if not number and not is_process and target.name in ("perfetto", "easy_profiler"):
                    fits = False  # their readers take thread 0 for none
                if (
                    number is None
                    or not fits
                    or (number < 0 and target.name == "perfetto")
                    or (among, number) in taken
                ):
                    number = next(spare)
                taken.add((among, number))
                self._ids[track.id] = number
                if not is_process:
                    self._threads[_key(track, owner), track.tid] = number
        self._used: set[Track] = set()
        self._source_pids = [next(spare) for _ in timeline.sources]
        self._first_made_up = next(spare)
        self._slots = 2 * len(self._layers)
        self.spare_tid = self._first_made_up + self._slots * len(self._tracks)
        self._has_processes = (
            len({_key(t, self._owners[t.id]) for t in timeline.tracks if t.tid}) > 1
        )

    def begin(self, writer: _native.ExportWriter) -> None:
        self._writer = writer
        self._added: dict[tuple[int, str, str], int] = {}
        self._counter_names: Counter[tuple[int, str]] = Counter()
        self._counters_tid = 0

    def indexes(self, stream: Stream, tracks: Numbers) -> Numbers:
        """The writer's track for each row. It is told of those that it does not have yet."""
        firsts = np.flatnonzero(np.diff(tracks, prepend=-1))
        found = [self._index(self._tracks[track], stream) for track in tracks[firsts].tolist()]
        return np.repeat(np.array(found, np.int64), np.diff(firsts, append=len(tracks)))

    def omissions(self) -> dict[str, int]:
        used = self._used
        owners = {owner for track in used if (owner := self._owners[track.id])}
        counts = {"units": sum(bool(t.unit) for t in used) * ("units" not in self._target.holds)}
        if self._is_one_process and len(owners) > 1:
            counts["processes"] = len(owners)
        if "instant" in self._target.holds:
            counts["renumbered"] = sum(
                track.number not in (None, self._ids[track.id])
                for track in used | owners
                if track.id in self._ids
            )
        return counts

    def _index(self, track: Track, stream: Stream) -> int:
        kind = track.kind if track.kind in TRACK_KINDS else "other"
        if stream.kind == "counter":
            kind = "counter"
        elif (
            stream.layer
            or kind == "counter"
            or (kind in ("process", "global") and stream.kind in ("span", "sample"))
        ):
            kind = "other"
        key = track.id, kind, _layer_key(stream)
        if key not in self._added:
            self._used.add(track)
            self._added[key] = self._add(track, kind, stream)
        return self._added[key]

    def _add(self, track: Track, kind: str, stream: Stream) -> int:
        owner = self._owners[track.id]
        pid = self._ids[owner.id] if owner else self._source_pids[track.source_id]
        process = (owner.name or "") if owner else self._timeline.sources[track.source_id].name
        slot = 2 * self._layers.index(_layer_key(stream)) + (kind == "counter")
        tid = self._first_made_up + self._slots * self._places[track.id] + slot
        name = label = _joined(self._paths[track.id], stream.layer) or "Process events"
        if kind == "thread":
            tid, name, label = self._ids[track.id], track.name or "", track.label
            if track.tid not in (None, tid):
                name = label
        if kind == "counter":
            self._counter_names[pid, name] += 1
            if (seen := self._counter_names[pid, name]) > 1 and self._target.name != "perfetto":
                name += f" #{seen}"
            if self._is_one_process:
                self._counters_tid = self._counters_tid or tid
                tid = self._threads.get((_key(track, owner), track.tid or -1), self._counters_tid)
        if self._has_processes and owner and self._target.name != "ctf":
            label = _joined(owner.label, label)
            if self._is_one_process:
                name = _joined(owner.label, name or track.label)
        unit = track.unit or ""
        return self._writer.add_track(TRACK_KINDS.index(kind), name, label, process, unit, pid, tid)


def _key(track: Track, owner: Track | None) -> int:
    """Tells processes apart. The tracks of a source that are in none share one."""
    return owner.id if owner else -2 - track.source_id


def _layer_key(stream: Stream) -> str:
    return stream.layer and f"{stream.table.name}.{stream.layer}"


def _joined(*names: str) -> str:
    return " / ".join(filter(None, names))
