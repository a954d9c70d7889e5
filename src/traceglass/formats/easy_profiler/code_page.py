"""The table by which the decoder reads text that is not UTF-8."""

import codecs
from contextlib import suppress

from traceglass.model.errors import UsageError

_PLAIN = "Aa0 \\_~"


def code_page(encoding: str | None) -> str:
    """As code_page.hpp takes it."""
    if not encoding:
        return ""
    try:
        if codecs.lookup(encoding).name == "utf-8":
            return ""
        keeps_ascii = _PLAIN.encode().decode(encoding) == _PLAIN
    except (LookupError, ValueError):
        keeps_ascii = False
    characters: dict[int, str] = {}
    for first in range(0x80, 0x100) if keeps_ascii else ():
        try:
            characters[first] = bytes([first]).decode(encoding)
        except UnicodeError:
            for second in range(0x30, 0x100):
                with suppress(UnicodeError):
                    characters[first << 8 | second] = bytes([first, second]).decode(encoding)
    if not characters:
        raise UsageError(
            f"{encoding!r} is not an encoding that extends ASCII by one or two bytes. "
            "Give one such as cp1251, latin-1, gbk or cp932"
        )
    return "".join(f"{code:04x}{text}\n" for code, text in characters.items())
