"""The viewer's selection, as a request gives it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from traceglass.analysis.scope import NO_END, NO_START, Scope, make_scope
from traceglass.model.errors import UsageError
from traceglass.server.calls import Call, integer


def text_of(call: Call, name: str) -> str | None:
    value = call.given.get(name)
    return None if value in (None, "") else str(value).encode(errors="replace").decode()


def scope_of(call: Call, given: Mapping[str, Any] | None = None) -> Scope:
    """From `start`, `end`, `tracks` (ids), `strict` and `clip`, each of which may be absent."""
    given = call.given if given is None else given
    is_strict = bool(given.get("strict"))
    is_clipped = bool(given.get("clip")) and not is_strict
    scope = make_scope(call.timeline, strict=is_strict, clip=is_clipped)
    scope = scope.within(
        min(integer(given, "start", NO_START), NO_END), max(integer(given, "end", NO_END), NO_START)
    )
    if (scope.start, scope.end) == (NO_START, NO_END):
        scope = replace(scope, fit="touching")  # so that all panels share one tree of the whole
    if (tracks := given.get("tracks")) is None:
        return scope
    if not isinstance(tracks, list) or not all(isinstance(track, int) for track in tracks):
        raise UsageError("`tracks` must be a list of ids")
    return scope.on(tracks)
