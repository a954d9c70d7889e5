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
    for unit, least in (("GB", 999_500_000), ("MB", 999_500)):
        if size >= least:
            return f"{size / _UNITS[unit[0].lower()]:.3g}{unit}"
    return f"{size / 1000:.3g}kB"
