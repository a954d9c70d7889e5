import re

from traceglass.model.errors import UsageError


def parse_percentage(given: object) -> float:
    """A share from "5%". A bare number is refused, since 0.5 could mean 50% or 0.5%."""
    found = isinstance(given, str) and re.fullmatch(r"\+?(\d{1,9}(?:\.\d+)?) ?%", given.strip())
    if not found:
        raise UsageError(f'{given!r} is not a percentage. Write it as in "5%"')
    return float(found[1]) / 100
