"""Running the server."""

from __future__ import annotations

import errno
import os
import re
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from typing import TYPE_CHECKING

import uvicorn

from traceglass.model.errors import UsageError
from traceglass.model.progress import SIGNAL_CHECK_SECONDS
from traceglass.server.desk.routes import Desk
from traceglass.server.guard import Guard, is_loopback

if TYPE_CHECKING:
    from traceglass.store.session import Session

_FIRST_PORT = 7420
_PORTS_TRIED = 20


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

    def __init__(
        self,
        session: Session | None,
        *,
        host: str,
        port: int | None,
        embedded: bool = False,
        prepare: Callable[[Session], None] | None = None,
        may_record: bool = False,
        fragment: str = "",
    ) -> None:
        if may_record and not is_loopback(host):
            raise UsageError("--allow-record lets the page run programs, so it takes no --host")
        # An embedded viewer's address is saved with its notebook, so it gets no lasting token.
        token = secrets.token_hex(16) if embedded else _token()
        listener = _listen(host, port)
        shown = {"0.0.0.0": socket.gethostname(), "::": socket.gethostname()}.get(host, host)
        self.url = (
            f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/{token}/"
        )
        self.url += fragment
        self._may_record = may_record
        self._desk = Desk(session, prepare, is_shared=not is_loopback(host), may_record=may_record)
        self._is_closed = threading.Event()
        config = uvicorn.Config(
            Guard(self._desk.shelf, token, host, may_be_framed=embedded),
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
        self._thread = threading.Thread(
            target=self._server.run, args=([listener],), name="traceglass-viewer", daemon=True
        )
        self._thread.start()

    def open_browser(self) -> bool:
        """Returns whether there is a browser to show it in."""
        if self._may_record:  # any user can read a browser's command line, and so the token
            return False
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
        self._thread.join(timeout=10)
        self._desk.close()

    def __enter__(self) -> Viewer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<traceglass.Viewer at {self.url}>"
