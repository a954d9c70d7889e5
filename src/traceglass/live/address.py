import re
from typing import NamedTuple

from traceglass.model.errors import UsageError

DEFAULT_PORT = 28077
_FORM = re.compile(r"(?:\[([^\s\[\]/]+)\]|([^\s\[\]:/]*))(?::([0-9]{1,5}))?")


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(text: str) -> Address:
    """HOST, HOST:PORT, or a PORT of this machine."""
    match = _FORM.fullmatch(f":{text}" if text.isdigit() else text)
    if not text or not match or not 0 < int(match[3] or DEFAULT_PORT) < 2**16:
        raise UsageError(
            f"{text!r} is not an address. Write HOST, HOST:PORT or [IPV6]:PORT, "
            "with a port from 1 to 65535"
        )
    return Address(match[1] or match[2] or "127.0.0.1", int(match[3] or DEFAULT_PORT))
