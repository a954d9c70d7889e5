"""The traces that one server shows. Each has an address of its own, so no open tab is disturbed."""

import gc
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import count
from typing import NamedTuple

from starlette.exceptions import HTTPException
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


def free_old_timelines() -> None:
    """Each is in cycles, with its databases and call trees, and the command seldom collects."""
    gc.collect()


class _Entry(NamedTuple):
    session: Session
    app: ASGIApp
    following: ExitStack


class Shelf:
    """Serves the first trace, or else the start page, at the root, and others at opened/N/."""

    def __init__(
        self, first: Session | None, make_app: Callable[[Session | None], ASGIApp]
    ) -> None:
        self._make_app = make_app
        self._root = make_app(first)
        self._resources = ExitStack()
        self._opened: dict[int, _Entry] = {}
        self._held: dict[Session, ExitStack] = {}
        self._numbers = count(1)
        self._lock = threading.Lock()
        if first:
            _keep_following(first, self._resources)

    def add(self, session: Session, resources: ExitStack, instead_of: Iterable[int] = ()) -> int:
        """Gives its number. The resources are closed when no trace on the shelf needs them."""
        entry = _Entry(session, self._make_app(session), ExitStack())
        _keep_following(session, entry.following)
        with self._lock:
            number = next(self._numbers)
            self._opened[number], self._held[session] = entry, resources
            for each in instead_of:
                self._drop(each)
            if len(self._opened) > _MAX_OPENED:
                self._drop(min(self._opened))
                free_old_timelines()
        return number

    def session(self, number: int) -> Session:
        if entry := self._opened.get(number):
            return entry.session
        raise HTTPException(404, _GONE)

    def _drop(self, number: int) -> None:
        if number not in self._opened:
            return
        self._opened.pop(number).following.close()
        shown = {entry.session for entry in self._opened.values()}
        needed = shown | {part.session for each in shown for part in each.parts}
        for session in [each for each in reversed(self._held) if each not in needed]:
            self._held.pop(session).close()

    def close(self) -> None:
        self._resources.close()
        with self._lock:
            while self._opened:
                self._drop(max(self._opened))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, path = self._root, scope["path"].removeprefix(scope["root_path"])
        if match := _OPENED.match(path):
            opened = self._opened.get(int(match[1]))
            app = opened.app if opened else PlainTextResponse(_GONE, 404)
            scope = {**scope, "root_path": scope["root_path"] + match[0]}
        await app(scope, receive, send)
