"""The traces that one server shows. Each has an address of its own, so no open tab is disturbed."""

import re
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from traceglass.model.errors import TraceglassError
from traceglass.model.text import printable
from traceglass.store.session import Session

_MAX_OPENED = 8
_FOLLOW_SECONDS = 0.4
_OPENED = re.compile(r"/opened/([0-9]{1,9})(?=/)")
_GONE = f"This trace is no longer open: the server keeps the {_MAX_OPENED} latest."


def _follow(session: Session, is_closed: threading.Event) -> None:
    began = time.monotonic()
    while session.is_growing:
        # Each refresh adds a segment, so a long run is refreshed less and less often.
        if is_closed.wait(max(_FOLLOW_SECONDS, (time.monotonic() - began) / 200)):
            return
        try:
            session.refresh()
        except TraceglassError as error:
            print(f"traceglass: no longer following: {printable(str(error))}", file=sys.stderr)
            return


def _keep_following(session: Session, resources: ExitStack) -> None:
    is_closed = threading.Event()
    thread = threading.Thread(
        target=_follow, args=(session, is_closed), name="traceglass-follow", daemon=True
    )
    thread.start()
    resources.callback(thread.join, 10)
    resources.callback(is_closed.set)


class Shelf:
    """Serves the first trace, or else the start page, at the root, and others at opened/N/."""

    def __init__(
        self, first: Session | None, make_app: Callable[[Session | None], ASGIApp]
    ) -> None:
        self._make_app = make_app
        self._root = make_app(first)
        self._resources = ExitStack()
        self._opened: dict[int, tuple[ASGIApp, ExitStack]] = {}
        self._numbers = count(1)
        self._lock = threading.Lock()
        if first:
            _keep_following(first, self._resources)

    def add(self, session: Session, resources: ExitStack) -> int:
        """Gives its number. The resources are closed when it leaves the shelf."""
        app = self._make_app(session)
        _keep_following(session, resources)
        with self._lock:
            number = next(self._numbers)
            self._opened[number] = app, resources
            if oldest := self._opened.pop(number - _MAX_OPENED, None):
                oldest[1].close()
        return number

    def close(self) -> None:
        self._resources.close()
        with self._lock:
            while self._opened:
                self._opened.popitem()[1][1].close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, path = self._root, scope["path"].removeprefix(scope["root_path"])
        if match := _OPENED.match(path):
            opened = self._opened.get(int(match[1]))
            app = opened[0] if opened else PlainTextResponse(_GONE, 404)
            scope = {**scope, "root_path": scope["root_path"] + match[0]}
        await app(scope, receive, send)
