"""The routes of docs/http.md. Each runs on a worker thread, so a slow one blocks no other."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from traceglass.analysis import lookup
from traceglass.analysis.summary import name_totals
from traceglass.model.errors import StoreError, TraceglassError, UsageError
from traceglass.server import replies
from traceglass.store.session import Session
from traceglass.store.tiles import TileKey
from traceglass.store.timeline import Timeline

_MAX_BODY_BYTES = 1 << 20
_MAX_TILES = 1024
_MAX_ROWS = 100_000
_SUMMARY_NAMES = 100


class _Call:
    """One request: what it asks, and how to stop its work if the browser gives up on it."""

    def __init__(self, timeline: Timeline, given: Mapping[str, Any]) -> None:
        self.timeline = timeline
        self.given = given
        self.cancel: Callable[[], None] = lambda: None


def _integer(given: Mapping[str, Any], name: str, default: int | None = None) -> int:
    value = given.get(name, default)
    try:
        if isinstance(value, int | str) and abs(int(value)) < 2**64:
            return int(value)
    except ValueError:
        pass
    raise UsageError(f"`{name}` must be a whole number")


def _amount(given: Mapping[str, Any], name: str, default: int) -> int:
    return max(1, min(_integer(given, name, default), _MAX_ROWS))


def _trace(call: _Call) -> object:
    return replies.description(call.timeline)


def _tiles(call: _Call) -> bytes:
    wanted = call.given.get("tiles")
    if not isinstance(wanted, list) or not all(isinstance(tile, dict) for tile in wanted):
        raise UsageError("`tiles` must be a list of objects")
    if len(wanted) > _MAX_TILES:
        raise UsageError(f"ask for at most {_MAX_TILES} tiles at once")
    keys = [
        TileKey(
            _integer(tile, "track"),
            str(tile.get("layer")),
            _integer(tile, "level"),
            _integer(tile, "index"),
            _integer(tile, "band", 0),
        )
        for tile in wanted
    ]
    return call.timeline.tiles.reply(keys)


def _overview(call: _Call) -> object:
    return {"counts": call.timeline.tiles.overview(_amount(call.given, "bins", 512))}


def _item(call: _Call) -> object:
    found = lookup.find_item(call.timeline, _integer(call.given, "id"))
    if found is None:
        raise HTTPException(404, "nothing in the selected part of the trace has this id")
    return replies.item(found)


def _search(call: _Call) -> object:
    given, timeline = call.given, call.timeline
    forward = given.get("direction") != "previous"
    total, position, place = lookup.search(
        timeline,
        given.get("text", ""),
        _integer(given, "ts", timeline.start if forward else timeline.end),
        _integer(given, "id") if "id" in given else None,
        forward=forward,
    )
    return {"total": total, "position": position, "match": replies.place(place)}


def _flows(call: _Call) -> object:
    start, end = _integer(call.given, "start"), _integer(call.given, "end")
    found, is_truncated = lookup.flows_in(
        call.timeline, start, end, _amount(call.given, "limit", 500)
    )
    return {"flows": [replies.flow(each) for each in found], "truncated": is_truncated}


def _summary(call: _Call) -> object:
    return {
        "names": [
            {"name": n.name, "count": n.count, "total": str(n.total), "self": str(n.self)}
            for n in name_totals(call.timeline, _SUMMARY_NAMES)
        ]
    }


def _query(call: _Call) -> object:
    from traceglass.report.rows import as_text

    sql = str(call.given.get("sql", "")).encode(errors="replace").decode()
    database = call.timeline.confined_database
    database.require_read_only(sql)
    with database.cursor() as cursor:
        call.cancel = cursor.interrupt
        try:
            columns, rows, is_truncated = as_text(
                cursor.sql(sql), _amount(call.given, "limit", 1000)
            )
        finally:
            call.cancel = lambda: None
    return {
        "columns": [{"name": name, "numeric": is_numeric} for name, is_numeric in columns],
        "rows": rows,
        "truncated": is_truncated,
    }


def _respond(content: object, status: int = 200) -> Response:
    if isinstance(content, bytes):
        return Response(content, media_type="application/octet-stream")
    return Response(json.dumps(content), status, media_type="application/json")


async def _json_body(request: Request) -> Mapping[str, Any]:
    body = b""
    async for piece in request.stream():
        if len(body := body + piece) > _MAX_BODY_BYTES:
            raise HTTPException(413, "a request may have 1 MiB")
    try:
        given = json.loads(body)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise UsageError("the body must be a JSON object")
    return given


def _endpoint(
    session: Session, answer: Callable[[_Call], object]
) -> Callable[[Request], Awaitable[Response]]:
    async def handle(request: Request) -> Response:
        given = await _json_body(request) if request.method == "POST" else request.query_params
        call = _Call(session.timeline, given)

        async def cancel_on_disconnect() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            while True:  # the work may not have begun yet
                call.cancel()
                await asyncio.sleep(0.05)

        watcher = asyncio.create_task(cancel_on_disconnect())
        try:
            return await run_in_threadpool(lambda: _respond(answer(call)))
        finally:
            watcher.cancel()
            call.cancel()

    return handle


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _respond({"error": error.detail}, error.status_code)
    return _respond({"error": str(error)}, 500 if isinstance(error, StoreError) else 400)


def make_app(session: Session) -> Starlette:
    routes = [
        Route(f"/api/{answer.__name__[1:]}", _endpoint(session, answer), methods=[method])
        for method, answers in (
            ("GET", (_trace, _overview, _item, _search, _flows, _summary)),
            ("POST", (_tiles, _query)),
        )
        for answer in answers
    ]
    page = StaticFiles(directory=Path(__file__).with_name("static"), html=True)
    return Starlette(
        routes=[*routes, Mount("/", page)],
        exception_handlers=dict.fromkeys(
            (TraceglassError, HTTPException, ClientDisconnect), _explain
        ),
    )
