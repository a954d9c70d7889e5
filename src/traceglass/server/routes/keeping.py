"""The bookmarks that a trace came with, and saving a part of it as a trace of its own."""

import os
import re
import shlex
from itertools import count
from pathlib import Path

from traceglass.model.errors import UsageError
from traceglass.model.selection import Selection
from traceglass.server.calls import Call, route
from traceglass.server.selection import scope_of
from traceglass.store.timeline import Timeline

_MOST_BOOKMARKS = 2000


def _bookmarks(call: Call) -> object:
    rows = call.timeline.database.rows(f"""
        SELECT ts, name, nullif(color, 0) FROM events WHERE category = 'bookmark'
        ORDER BY ts LIMIT {_MOST_BOOKMARKS}""")
    return {
        "bookmarks": [
            {"ts": str(ts), "note": note, "color": None if argb is None else argb & 0xFFFFFF}
            for ts, note, argb in rows
        ]
    }


def _save_range(call: Call) -> object:
    """Writes into the folder where the viewer was started, and never over anything."""
    from traceglass.store.saving import save

    whole, scope = call.timeline, scope_of(call)
    start, end = max(scope.start, whole.start), min(scope.end, whole.end + 1)
    if start >= end:
        raise UsageError("the selection holds none of the trace")
    part = Timeline(
        whole.sources, Selection(f"@{start}", f"@{end}"), whole.files, threads=whole.threads
    )
    part.selected_tracks = None if scope.tracks is None else set(scope.tracks)
    stem = re.sub(r"[^\w-]", "_", whole.sources[0].name.partition(".")[0])[:100] or "trace"
    names = (Path.cwd() / f"{stem}-part{number}.tg" for number in count(1))
    path = next(name for name in names if not os.path.lexists(name))
    save(part, path, overwrite=False)
    return {"path": str(path), "command": shlex.join(["traceglass", "view", str(path)])}


ROUTES = [route("POST", "bookmarks", _bookmarks), route("POST", "save-range", _save_range)]
