"""Keeps other sites, and other users of the machine, away from the viewer."""

import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    """Passes on only requests under /TOKEN/ that come from the viewer's own page."""

    def __init__(self, app: ASGIApp, token: str, host: str, *, may_be_framed: bool = False) -> None:
        self._app = app
        self._headers = dict(_HEADERS)
        if not may_be_framed:
            self._headers["content-security-policy"] += "; frame-ancestors 'none'"
        self._token = token
        self._is_loopback = is_loopback(host)
        self._names = {"localhost", host.lower()}
        if not self._is_loopback:
            self._names.add(socket.gethostname().lower())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        app = self._refusal(scope) or self._app
        await app({**scope, "root_path": f"/{self._token}"}, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self._is_known_host(host):
            return JSONResponse({"error": "this server does not go by that Host"}, 403)
        if headers.get("origin") not in (None, f"http://{host}"):
            return JSONResponse({"error": "requests from other sites are refused"}, 403)
        token, slash, _ = scope["path"][1:].partition("/")
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return JSONResponse({"error": "use the whole address that traceglass printed"}, 403)
        return None if slash else RedirectResponse(f"/{self._token}/")

    def _is_known_host(self, header: str) -> bool:
        """Another name may be an attacker's, pointed at this machine. Another port is a tunnel."""
        try:
            name = urlsplit(f"//{header}").hostname or ""
            return (
                name in self._names
                or ipaddress.ip_address(name).is_loopback
                or not self._is_loopback
            )
        except ValueError:
            return False


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
