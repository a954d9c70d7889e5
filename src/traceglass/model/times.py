"""Times as people type and read them."""

import re
from fractions import Fraction
from typing import NamedTuple

from traceglass.model.errors import UsageError

_UNITS = {"h": 3600 * 10**9, "min": 60 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_DURATION = re.compile(r"([-+]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})) ?(h|min|s|ms|us|ns)?")
_LIMIT = 2**62
_CYCLE = re.compile(r"cycle:(\d{1,18})")
_CALL = re.compile(r"(enter|leave):(.+?)(?:#([1-9]\d{0,17}))?")


class Landmark(NamedTuple):
    """A moment that only the trace can put a time to."""

    kind: str  # cycle, enter or leave
    name: str
    number: int  # the cycle, or which call it is, from 1

    def __str__(self) -> str:
        if self.kind == "cycle":
            return f"cycle:{self.number}"
        return f"{self.kind}:{self.name}" + (f"#{self.number}" if self.number > 1 else "")


def parse_landmark(given: int | str) -> Landmark | None:
    """From "cycle:1200", "enter:main" or "leave:filter#3"."""
    if match := _CYCLE.fullmatch(str(given)):
        return Landmark("cycle", "", int(match[1]))
    if match := _CALL.fullmatch(str(given)):
        return Landmark(match[1], match[2], int(match[3] or 1))
    return None


def parse_duration(given: int | str) -> int:
    """Nanoseconds from "1.5s", "-200us" and the like. An int is nanoseconds already."""
    if isinstance(given, str):
        match = _DURATION.fullmatch(given.strip().replace("µ", "u"))
        if not match or (not match[2] and Fraction(match[1])):
            raise UsageError(
                f"{given!r} is not a time. Give a number and a unit, as in 1.5s. "
                f"The units are {', '.join(_UNITS)}"
            )
        nanoseconds = round(Fraction(match[1]) * _UNITS[match[2] or "ns"])
    else:
        nanoseconds = int(given)
    if abs(nanoseconds) >= _LIMIT:
        raise UsageError(f"the time {given} is past the limit of 2^62 ns")
    return nanoseconds


def parse_length(given: int | str, what: str) -> int:
    """A duration that must be above zero. `what` names it in the error."""
    if (nanoseconds := parse_duration(given)) <= 0:
        raise UsageError(f"{what} is {given}; give a time above zero")
    return nanoseconds


def resolve_time(given: int | str, start: int, end: int) -> int:
    """ "2s" counts from the start, "-2s" from the end; "@123" and an int are as in SQL's `ts`."""
    if not isinstance(given, str):
        return parse_duration(given)
    if given.startswith("@"):
        return parse_duration(given[1:] + "ns" if given[-1].isdigit() else given[1:])
    return (end if given.startswith("-") else start) + parse_duration(given)


def format_duration(nanoseconds: float) -> str:
    for unit, size in _UNITS.items():
        if abs(nanoseconds) >= size * (2 if size > 10**9 else 1) and unit != "ns":
            value = nanoseconds / size
            digits = 2 if abs(value) < 10 else 1 if abs(value) < 100 else 0
            return f"{value:.{digits}f} {unit.replace('u', 'µ')}"
    return f"{nanoseconds:.0f} ns"
