"""Plots. Only the viewer calls these, and it can name events and fields but never a plugin."""

from __future__ import annotations

from base64 import b64encode
from typing import TYPE_CHECKING

from traceglass.server.calls import Call, amount, integer, route
from traceglass.server.routes.events import listed, text
from traceglass.server.selection import scope_of

if TYPE_CHECKING:
    from traceglass.plots._host import Host, Slot

_OWN_TRACK = -1
_LANE_HEIGHT, _TICK_LANE_HEIGHT = 18, 34


def _host(call: Call) -> Host:
    from traceglass.plots._host import host_of

    return host_of(call.session)


def _described(slot: Slot) -> dict[str, object]:
    from traceglass.plots import IntervalPlot, MaxPlot, MinPlot

    plot, prepared = slot.plot, slot.prepared
    is_field = isinstance(plot, MaxPlot | MinPlot)
    height = _TICK_LANE_HEIGHT if is_field or getattr(plot, "longest", False) else _LANE_HEIGHT
    counts = prepared.counts if prepared else {}
    return {
        "key": slot.key,
        "name": slot.name,
        "origin": slot.origin,
        "version": slot.version,
        "kind": "field" if is_field else "interval" if isinstance(plot, IntervalPlot) else "event",
        "height": height if plot is None or plot.height is None else plot.height,
        "error": slot.error,
        "dormant": slot.is_dormant,
        "ready": prepared is not None,
        "tracks": [_OWN_TRACK if track is None else track for track in counts],
        "range": prepared.value_range if prepared else (0, 0),
        "across_losses": prepared.across_losses if prepared else 0,
    }


def _list(call: Call) -> object:
    """Asking is what prepares plots and reloads plugins."""
    host = _host(call)
    return {
        "busy": host.update(call.timeline),
        "watching": host.has_plugins,
        "plots": [_described(slot) for slot in host.slots if slot.is_shown],
    }


def _shares(call: Call) -> object:
    """How much of each plot lies in an area. No area holds a plot's own track: it goes by time."""
    scope = scope_of(call)
    shares = {}
    for slot in _host(call).slots:
        if prepared := slot.prepared:
            index = prepared._index
            counts = {
                track: index.count(track, scope.start, scope.end, strict=scope.fit == "inside")
                for track in index.ranges
                if track == _OWN_TRACK or scope.tracks is None or track in scope.tracks
            }
            tracks = [track for track, count in counts.items() if count]
            shares[slot.key] = {"count": sum(counts.values()), "tracks": tracks}
    return shares


def _draw(call: Call) -> object:
    """`hits` is a matrix of f64 in base 64, with a row for each; see viewer/src/plots/screen.ts."""
    import numpy as np

    from traceglass.plots._shapes import as_dict

    given, start = call.given, integer(call.given, "start")
    slot = next((each for each in _host(call).slots if each.key == given.get("key")), None)
    tracks = listed(given, "tracks", int)
    end, bins = integer(given, "end"), amount(given, "bins", 1000)
    screen = slot.use(lambda ready: ready._screen(start, end, bins, tracks)) if slot else None
    if screen is None:
        return {"hits": "", "styles": [], "thinned": False, "failed": True}
    columns, (styles, chosen), is_thinned = screen
    times = {name: columns[name] - start for name in ("ts", "end")}
    names = ("track", "ts", "end", "value", "count", "first_id", "id")
    matrix = np.column_stack([*((columns | times)[name] for name in names), chosen]).astype("<f8")
    return {
        "hits": b64encode(matrix.tobytes()).decode(),
        "styles": [[as_dict(shape) for shape in style] for style in styles],
        "thinned": is_thinned,
        "failed": False,
    }


def _add(call: Call) -> object:
    from traceglass.plots._choices import chosen_plot
    from traceglass.plots.builtin.fields import File

    given = call.given
    words, on = listed(given, "words", str), listed(given, "on", str)
    file = File(integer(given, "source"), text(given, "label")) if "source" in given else None
    return {"key": _host(call).add(chosen_plot(text(given, "kind"), words, on, file))}


def _origins(call: Call) -> object:
    """For a saved session: the plugins' files, and how to choose again the plots of all files."""
    from traceglass.plots._choices import recipe_of

    host = _host(call)
    recipes = {slot.key: recipe_of(slot.plot) for slot in host.slots if slot.plot}
    return {
        "plugins": host.plugin_files,
        "recipes": [
            {"key": key, "kind": recipe.kind, "words": recipe.words, "on": recipe.on}
            for key, recipe in recipes.items()
            if recipe and not recipe.file
        ],
    }


def _wake(call: Call) -> object:
    for slot in _host(call).slots:
        slot.is_asked_for |= slot.key == call.given.get("key")
    return {}


def _remove(call: Call) -> object:
    _host(call).remove(text(call.given, "key"))
    return {}


ROUTES = [
    route("POST", f"plots/{answer.__name__[1:]}", answer)
    for answer in (_list, _shares, _draw, _add, _origins, _wake, _remove)
]
