"""Turns a function of a `Call` into a route. Each runs on a worker thread and blocks no other."""

import asyncio
import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import State
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from traceglass.model.cancelling import Cancellation
from traceglass.model.errors import UsageError
from traceglass.server.priority import at_low_priority
from traceglass.store.session import Session
from traceglass.store.timeline import Timeline

_MAX_BODY_BYTES = 1 << 20
_MAX_ROWS = 100_000


class Call:
    """One request. Its SQL is interrupted if the browser gives up on it."""

    def __init__(self, state: State, given: Mapping[str, Any]) -> None:
        self.state = state
        """What lasts as long as the server."""
        self.session: Session = self.state.session
        self.timeline: Timeline = self.session.timeline
        self.given = given


Answer = Callable[[Call], object]
"""Gives bytes, a Response, or what can be written as JSON."""


class Served(Route):
    """A route whose answer can also be had without a server."""

    answer: Answer


def integer(given: Mapping[str, Any], name: str, default: int | None = None) -> int:
    value = given.get(name, default)
    try:
        if isinstance(value, int | str) and abs(int(value)) < 2**64:
            return int(value)
    except ValueError:
        pass
    raise UsageError(f"`{name}` must be a whole number")


def amount(given: Mapping[str, Any], name: str, default: int) -> int:
    return max(1, min(integer(given, name, default), _MAX_ROWS))


def respond(content: object, status: int = 200) -> Response:
    if isinstance(content, Response):
        return content
    if isinstance(content, bytes):
        return Response(content, media_type="application/octet-stream")
    return Response(json.dumps(content), status, media_type="application/json")


async def json_body(request: Request) -> Mapping[str, Any]:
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


def route(method: str, name: str, answer: Answer, *, draws: bool = False) -> Route:
    """Serves api/NAME. A GET gives its parameters in the address, and a POST as a JSON object.

    What `draws` the timeline gets the cores before all else.
    """

    async def handle(request: Request) -> Response:
        given = await json_body(request) if request.method == "POST" else request.query_params
        call = Call(request.app.state, given)
        cancellation = Cancellation()

        def work() -> Response:
            with cancellation.covering():
                return respond(answer(call))

        async def cancel_on_disconnect() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            while True:  # a query may not have begun yet
                cancellation.cancel()
                await asyncio.sleep(0.05)

        watcher = asyncio.create_task(cancel_on_disconnect())
        try:
            return await run_in_threadpool(work if draws else partial(at_low_priority, work))
        finally:
            watcher.cancel()
            cancellation.cancel()

    served = Served(f"/api/{name}", handle, methods=[method])
    served.answer = answer
    return served
