"""Sizes in bytes, as people write them."""

import re

from traceglass.model.errors import UsageError

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


def parse_size(given: int | str) -> int:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *((?:[kmg]i?)?)b?", str(given).strip().lower())
    if not found:
        raise UsageError(f"{given!r} is no size. Write it as in 800kB or 25MB")
    return int(float(found[1]) * _UNITS[found[2]])


def format_size(size: int) -> str:
    return f"{size / 10**6:.3g}MB" if size >= 999_500 else f"{size / 1000:.3g}kB"
