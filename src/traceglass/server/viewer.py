"""Running the server."""

from __future__ import annotations

import errno
import os
import re
import secrets
import socket
import sys
import threading
import time
import webbrowser
from typing import TYPE_CHECKING

import uvicorn

from traceglass.model.errors import TraceglassError, UsageError
from traceglass.model.progress import SIGNAL_CHECK_SECONDS
from traceglass.model.text import printable
from traceglass.server.guard import Guard
from traceglass.server.routes import make_app

if TYPE_CHECKING:
    from traceglass.store.session import Session

_FIRST_PORT = 7420
_PORTS_TRIED = 20
_FOLLOW_SECONDS = 0.4


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    ports = [*range(_FIRST_PORT, _FIRST_PORT + _PORTS_TRIED), 0] if port is None else [port]
    while True:
        try:
            listener = socket.create_server((host, ports[0]), family=family)
        except (OSError, OverflowError) as error:
            code = getattr(error, "errno", None)
            if code == errno.EADDRINUSE and len(ports) > 1:
                del ports[0]
                continue
            cause = os.strerror(code) if code and code > 0 else error
            raise UsageError(
                f"cannot listen on {host} port {ports[0]}: {cause}. Choose another with --port"
            ) from None
        # Connections inherit this. Without it a small reply waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener


def _token() -> str:
    token = os.environ.get("TRACEGLASS_TOKEN") or secrets.token_hex(16)
    if not re.fullmatch(r"[A-Za-z0-9_~-][A-Za-z0-9_.~-]*", token):
        raise UsageError("TRACEGLASS_TOKEN may hold only letters, digits and - _ . ~")
    return token


class Viewer:
    """A viewer being served on threads of its own, until `close` or the end of the program."""

    def __init__(self, session: Session, *, host: str, port: int | None) -> None:
        token = _token()
        listener = _listen(host, port)
        shown = {"0.0.0.0": socket.gethostname(), "::": socket.gethostname()}.get(host, host)
        self.url = (
            f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/{token}/"
        )
        self._session = session
        self._is_closed = threading.Event()
        config = uvicorn.Config(
            Guard(make_app(session), token, host),
            loop="asyncio",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=120,
        )
        self._server = uvicorn.Server(config)
        self._threads = [
            threading.Thread(target=self._server.run, args=([listener],), daemon=True),
            threading.Thread(target=self._follow, daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def open_browser(self) -> bool:
        """Returns whether there is a browser to show it in."""
        has_screen = sys.platform != "linux" or any(
            map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
        )
        # Without a screen, `webbrowser` would start a text browser in the user's terminal.
        if has_screen:
            threading.Thread(target=webbrowser.open, args=(self.url,), daemon=True).start()
        return has_screen

    def wait(self) -> None:
        """Blocks until another thread closes the viewer, or Ctrl-C."""
        while not self._is_closed.wait(SIGNAL_CHECK_SECONDS):
            pass

    def close(self) -> None:
        self._is_closed.set()
        self._server.should_exit = True
        for connection in list(self._server.server_state.connections):
            connection.loop.call_soon_threadsafe(connection.transport.abort)  # cancels their SQL
        for thread in self._threads:
            thread.join(timeout=10)

    def __enter__(self) -> Viewer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<traceglass.Viewer at {self.url}>"

    def _follow(self) -> None:
        began = time.monotonic()
        while self._session.is_growing:
            # Each refresh adds a segment, so a long run is refreshed less and less often.
            if self._is_closed.wait(max(_FOLLOW_SECONDS, (time.monotonic() - began) / 200)):
                return
            try:
                self._session.refresh()
            except TraceglassError as error:
                print(f"traceglass: no longer following: {printable(str(error))}", file=sys.stderr)
                return
