"""Reaching a listening program. Its first bytes say which protocol it speaks."""

import os
import socket

from traceglass.live import easy_messages, listener_client
from traceglass.live.address import Address
from traceglass.live.easy_client import EasyClient
from traceglass.live.program import Program
from traceglass.model.errors import InputError

_PATIENCE_SECONDS = 10
# A machine that vanishes is given up after 25 s. A program that is merely halted still answers.
_KEEPALIVE = {"TCP_KEEPIDLE": 10, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}


def _open(address: Address) -> socket.socket:
    try:
        link = socket.create_connection(address, _PATIENCE_SECONDS)
    except ConnectionRefusedError:
        raise InputError(
            f"{address}: nothing is listening there. Start the program with "
            f"TRACEGLASS_LISTEN={address.port}, or have it call tg_listen or "
            "profiler::startListen. To be reached from another machine it needs "
            f"TRACEGLASS_LISTEN=0.0.0.0:{address.port} or an SSH tunnel"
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
        while len(greeting) < 8 and not greeting.startswith(easy_messages.MAGIC):
            if not (more := link.recv(8 - len(greeting))):
                break
            greeting += more
    except OSError:
        pass
    if not greeting:
        raise InputError(
            f"{address}: it sent no greeting. The program is halted, is not listening behind a "
            "tunnel or has another client, or the port belongs to something else"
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
        if greeting.startswith(easy_messages.MAGIC):
            return EasyClient(link, address, greeting)
        raise InputError(
            f"{address}: it answers {greeting!r}, so it is no traceglass listener. Check the port"
        )
    except BaseException:
        link.close()
        raise
