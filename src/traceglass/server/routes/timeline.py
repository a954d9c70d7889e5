"""What the timeline draws and looks up; see docs/http.md."""

from starlette.exceptions import HTTPException

from traceglass.analysis import lookup
from traceglass.analysis.summary import name_totals
from traceglass.model.errors import UsageError
from traceglass.server import replies
from traceglass.server.calls import Call, amount, integer, route
from traceglass.server.priority import make_room_for_browser
from traceglass.store.tiles import TileKey

_MAX_TILES = 1024
_SUMMARY_NAMES = 100


def _trace(call: Call) -> object:
    return replies.description(call.timeline)


def tile_keys(call: Call) -> list[TileKey]:
    wanted = call.given.get("tiles")
    if not isinstance(wanted, list) or not all(isinstance(tile, dict) for tile in wanted):
        raise UsageError("`tiles` must be a list of objects")
    if len(wanted) > _MAX_TILES:
        raise UsageError(f"ask for at most {_MAX_TILES} tiles at once")
    return [
        TileKey(
            integer(tile, "track"),
            str(tile.get("layer")),
            integer(tile, "level"),
            integer(tile, "index"),
            integer(tile, "band", 0),
        )
        for tile in wanted
    ]


def _tiles(call: Call) -> bytes:
    make_room_for_browser()
    return call.timeline.tiles.reply(tile_keys(call))


def _overview(call: Call) -> object:
    return {"counts": call.timeline.tiles.overview(amount(call.given, "bins", 512))}


def _item(call: Call) -> object:
    found = lookup.find_item(call.timeline, integer(call.given, "id"))
    if found is None:
        raise HTTPException(404, "nothing in the selected part of the trace has this id")
    return replies.item(found)


def _search(call: Call) -> object:
    given, timeline = call.given, call.timeline
    forward = given.get("direction") != "previous"
    total, position, place = lookup.search(
        timeline,
        given.get("text", ""),
        integer(given, "ts", timeline.start if forward else timeline.end),
        integer(given, "id") if "id" in given else None,
        forward=forward,
    )
    return {"total": total, "position": position, "match": replies.place(place)}


def _flows(call: Call) -> object:
    start, end = integer(call.given, "start"), integer(call.given, "end")
    found, is_truncated = lookup.flows_in(
        call.timeline, start, end, amount(call.given, "limit", 500)
    )
    return {"flows": [replies.flow(each) for each in found], "truncated": is_truncated}


def _summary(call: Call) -> object:
    return {
        "names": [
            {"name": n.name, "count": n.count, "total": str(n.total), "self": str(n.self)}
            for n in name_totals(call.timeline, _SUMMARY_NAMES)
        ]
    }


ROUTES = [
    route("GET", "trace", _trace, draws=True),
    route("POST", "tiles", _tiles, draws=True),
    route("GET", "overview", _overview, draws=True),
    route("GET", "item", _item),
    route("GET", "search", _search),
    route("GET", "flows", _flows),
    route("GET", "summary", _summary),
]
