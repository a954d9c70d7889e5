"""Saving a part of the trace in the format of another tool."""

from traceglass.server.calls import Call, route
from traceglass.server.part import selected_part, unused_path
from traceglass.server.selection import text_of


def _export_range(call: Call) -> object:
    from traceglass.export import Export
    from traceglass.export.targets import target_named

    target = target_named(text_of(call, "to") or "")
    suffix = f"-{target.name}" if target.is_tabular else target.suffixes[0]
    with selected_part(call) as part:
        path = unused_path(part, suffix + ".gz" * bool(call.given.get("gzip")))
        exported = Export(path, to=target.name).write(part)
    return {"path": str(path), "omissions": list(map(str, exported.omissions))}


ROUTES = [route("POST", "export-range", _export_range)]
