"""Saving a part of the trace in the format of another tool."""

import os
import re
from itertools import count
from pathlib import Path

from traceglass.model.errors import UsageError
from traceglass.model.selection import Selection
from traceglass.server.calls import Call, route
from traceglass.server.selection import scope_of, text_of
from traceglass.store.timeline import Timeline


def selected_part(call: Call) -> Timeline:
    whole, scope = call.timeline, scope_of(call)
    start, end = max(scope.start, whole.start), min(scope.end, whole.end + 1)
    if start >= end:
        raise UsageError("the selection holds none of the trace")
    part = Timeline(
        whole.sources, Selection(f"@{start}", f"@{end}"), whole.files, threads=whole.threads
    )
    part.selected_tracks = None if scope.tracks is None else set(scope.tracks)
    return part


def unused_path(timeline: Timeline, suffix: str) -> Path:
    """In the folder where the viewer was started."""
    stem = re.sub(r"[^\w-]", "_", timeline.sources[0].name.partition(".")[0])[:100] or "trace"
    names = (Path.cwd() / f"{stem}-part{number}{suffix}" for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _export_range(call: Call) -> object:
    from traceglass.export import Export
    from traceglass.export.targets import target_named

    target, part = target_named(text_of(call, "to") or ""), selected_part(call)
    suffix = f"-{target.name}" if target.is_tabular else target.suffixes[0]
    path = unused_path(part, suffix + ".gz" * bool(call.given.get("gzip")))
    exported = Export(path, to=target.name).write(part)
    return {"path": str(path), "omissions": list(map(str, exported.omissions))}


ROUTES = [route("POST", "export-range", _export_range)]
