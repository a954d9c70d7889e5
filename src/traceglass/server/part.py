"""The part of a trace that the viewer saves: the selection, with the user's bookmarks in it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

from traceglass.formats import Builder
from traceglass.model.errors import UsageError
from traceglass.model.progress import no_progress
from traceglass.model.selection import Selection
from traceglass.server.calls import Call, integer
from traceglass.server.selection import scope_of
from traceglass.store.manifest import Source
from traceglass.store.staging import temporary_folder
from traceglass.store.timeline import Timeline

_OPAQUE = 0xFF000000


def _bookmarks_in(call: Call, start: int, end: int) -> list[tuple[int, str, int]]:
    given = call.given.get("bookmarks") or []
    if not isinstance(given, list) or not all(isinstance(each, list) and each for each in given):
        raise UsageError("`bookmarks` must be a list of [ts, note, colour]")
    found = []
    for each in given:
        fields = dict(zip(("ts", "note", "color"), each, strict=False))
        note = str(fields.get("note", "")).encode(errors="replace").decode()
        color = _OPAQUE | integer(fields, "color") & 0xFFFFFF if "color" in fields else 0
        if start <= (ts := integer(fields, "ts")) < end:
            found.append((ts, note, color))
    return found


def _source_of(bookmarks: list[tuple[int, str, int]], folder: Path) -> Source:
    from traceglass.store.source_writer import SourceWriter

    builder = Builder(folder, 1)
    track = builder.track("global", "Bookmarks")
    for ts, note, color in bookmarks:
        builder.add_instants(track, ts, builder.site(note, category="bookmark", color=color))
    writer = SourceWriter(folder, "s0", "bookmarks", "bookmarks", builder)
    source = writer.write(is_last=True, progress=no_progress)
    return replace(source, clock=replace(source.clock, offset=0))  # it needs no lining up


@contextmanager
def selected_part(call: Call) -> Iterator[Timeline]:
    whole, scope = call.timeline, scope_of(call)
    start, end = max(scope.start, whole.start), min(scope.end, whole.end + 1)
    if start >= end:
        raise UsageError("the selection holds none of the trace")
    with temporary_folder() as folder:
        sources = list(whole.sources)
        if bookmarks := _bookmarks_in(call, start, end):
            sources.append(_source_of(bookmarks, folder))
        part = Timeline(
            sources, Selection(f"@{start}", f"@{end}"), whole.files, threads=whole.threads
        )
        if scope.tracks is not None:
            added = (each.id for each in part.all_tracks if each.source_id == len(whole.sources))
            part.selected_tracks = {*scope.tracks, *added}
        yield part


def unused_path(timeline: Timeline, suffix: str) -> Path:
    """In the folder where the viewer was started."""
    stem = re.sub(r"[^\w-]", "_", timeline.sources[0].name.partition(".")[0])[:100] or "trace"
    names = (Path.cwd() / f"{stem}-part{number}{suffix}" for number in count(1))
    return next(name for name in names if not os.path.lexists(name))
