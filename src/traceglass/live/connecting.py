"""Reaching a listening program. Its first bytes say which protocol it speaks."""

import os
import socket

from traceglass.live import listener_client
from traceglass.live.address import Address
from traceglass.live.program import Program
from traceglass.model.errors import InputError

_PATIENCE_SECONDS = 10
_EASY_PROFILER_GREETING = (20160909).to_bytes(4, "little")
# A machine that vanishes is given up after 25 s. A program that is merely halted still answers.
_KEEPALIVE = {"TCP_KEEPIDLE": 10, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}


def _open(address: Address) -> socket.socket:
    try:
        link = socket.create_connection(address, _PATIENCE_SECONDS)
    except ConnectionRefusedError:
        raise InputError(
            f"{address}: nothing is listening there. Start the program with "
            f"TRACEGLASS_LISTEN={address.port}, or have it call tg_listen. To be reached from "
            f"another machine it needs TRACEGLASS_LISTEN=0.0.0.0:{address.port} or an SSH tunnel"
        ) from None
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{address}: {cause}. Check the host's name and the network") from None
    link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEPALIVE.items():
        if hasattr(socket, name):
            link.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return link


def _greeting(link: socket.socket, address: Address) -> bytes:
    greeting = b""
    try:
        while len(greeting) < 8 and not greeting.startswith(_EASY_PROFILER_GREETING):
            if not (more := link.recv(8 - len(greeting))):
                break
            greeting += more
    except OSError:
        pass
    if not greeting:
        raise InputError(
            f"{address}: it sent no greeting. Either the program is halted or not listening "
            "behind a tunnel, or the port belongs to something else"
        )
    return greeting


def connect(address: Address, token: str | None) -> Program:
    """Without a token, TRACEGLASS_TOKEN gives it. Only a traceglass listener is ever sent one."""
    link = _open(address)
    try:
        greeting = _greeting(link, address)
        if len(greeting) == 8 and greeting.startswith(listener_client.MAGIC):
            token = os.environ.get("TRACEGLASS_TOKEN", "") if token is None else token
            return listener_client.ListenerClient(link, address, greeting, token)
        if greeting.startswith(_EASY_PROFILER_GREETING):
            raise InputError(
                f"{address}: it speaks easy_profiler's protocol. Rebuild the program with "
                "-I$(traceglass --include-dir), which has an easy/profiler.h"
            )
        raise InputError(
            f"{address}: it answers {greeting!r}, so it is no traceglass listener. Check the port"
        )
    except BaseException:
        link.close()
        raise
