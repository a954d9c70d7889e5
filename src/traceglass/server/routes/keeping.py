"""The bookmarks that a trace came with, and saving a part of it as a trace of its own."""

import shlex

from traceglass.server.calls import Call, route
from traceglass.server.part import selected_part, unused_path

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

    with selected_part(call) as part:
        path = unused_path(part, ".tg")
        save(part, path, overwrite=False)
    return {"path": str(path), "command": shlex.join(["traceglass", "view", str(path)])}


ROUTES = [route("POST", "bookmarks", _bookmarks), route("POST", "save-range", _save_range)]
