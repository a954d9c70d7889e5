"""What a plot draws. A shape is placed against its hit, so it holds no times and knows no zoom."""

import colorsys
import math
import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

COLORS = {
    "red": "#e5484d",
    "orange": "#f07f13",
    "yellow": "#d9a800",
    "green": "#1fa855",
    "teal": "#12a5a0",
    "blue": "#2f7df6",
    "purple": "#8e4ec6",
    "pink": "#e0499b",
    "grey": "#8a919c",
    "gray": "#8a919c",
    "black": "#000000",
    "white": "#ffffff",
}
_HEX_COLOR = re.compile(r"#([0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})")
_MAX_POINTS = 64
_MAX_LABEL = 200

Point = tuple[float, float] | tuple[float, float, float]
"""(along, up) or (along, up, pixels). `along` is 0 at the hit's start and 1 at its end; `up` is 0
at the foot of the lane and 1 at its top; `pixels` moves the point to the right."""


@dataclass(frozen=True, slots=True)
class Hit:
    """An event or an interval that a plot draws."""

    track_id: int | None
    """None on the plot's own track."""

    ts: int
    end: int
    """Where the interval or the span ends; `ts` for anything else."""

    value: int | float
    """The field's value; in other plots, `end - ts`."""

    level: float
    """From 0 to 1: where `value` lies in its range over the whole trace."""

    count: int
    """How many it stands for: those of its bin."""

    ids: tuple[int, ...]
    """The event's `id`, or those of A and B. Rows without one, such as counters, give none."""


def hex_color(color: str) -> str:
    if isinstance(color, str) and (color in COLORS or _HEX_COLOR.fullmatch(color)):
        return COLORS.get(color, color)
    raise ValueError(
        f"{color!r} is no colour. Give #rrggbb, #rrggbbaa or one of {', '.join(COLORS)}"
    )


def heat(level: float) -> str:
    """A colour from blue at 0, through green, to red at 1."""
    hue = (1 - min(max(level, 0), 1)) * 0.6
    return "#" + bytes(round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.8, 0.85)).hex()


def _finite(number: Any) -> float:
    if not math.isfinite(number):
        raise ValueError(f"a shape cannot have a size or a place of {number}")
    return float(number)


def _points(given: Sequence[Point]) -> tuple[tuple[float, ...], ...]:
    if not 2 <= len(given) <= _MAX_POINTS or any(len(point) not in (2, 3) for point in given):
        raise ValueError(f"give 2 to {_MAX_POINTS} points, each (along, up) or (along, up, pixels)")
    return tuple(tuple(map(_finite, (*point, 0)[:3])) for point in given)


_CHECKS: dict[str, Any] = {
    "color": hex_color,
    "points": _points,
    "filled": bool,
    "text": lambda text: str(text)[:_MAX_LABEL],
}


@dataclass(frozen=True, kw_only=True)
class _Shape:
    color: str = "blue"

    def __post_init__(self) -> None:
        # Here, so that a mistake is reported at the line of the plugin that made it.
        for field in fields(self):
            check = _CHECKS.get(field.name, _finite)
            object.__setattr__(self, field.name, check(getattr(self, field.name)))


@dataclass(frozen=True, kw_only=True)
class Mark(_Shape):
    """A dot, `size` pixels across."""

    size: float = 7
    along: float = 0
    up: float = 0.5


@dataclass(frozen=True)
class Line(_Shape):
    """A line through points, `size` pixels wide. By default it stands upright at the start."""

    points: Sequence[Point] = ((0, 0), (0, 1))
    _: KW_ONLY
    size: float = 1.5


@dataclass(frozen=True, kw_only=True)
class Box(_Shape):
    """A rectangle from the hit's start to its end. Unless filled, its edge is `size` pixels."""

    bottom: float = 0.1
    top: float = 0.9
    size: float = 1.5
    filled: bool = False


@dataclass(frozen=True)
class Polygon(_Shape):
    """A closed figure. Unless filled, its edge is `size` pixels."""

    points: Sequence[Point]
    _: KW_ONLY
    size: float = 1.5
    filled: bool = True


@dataclass(frozen=True)
class Label(_Shape):
    """Text, `size` pixels high, right of a point. It is left out if it would cover another."""

    text: str
    _: KW_ONLY
    size: float = 11
    along: float = 0
    up: float = 0.5


Shape = Mark | Line | Box | Polygon | Label
Shapes = Shape | Sequence[Shape] | None


def as_dict(shape: Shape) -> dict[str, Any]:
    return {"kind": type(shape).__name__.lower(), **vars(shape)}


def as_tuple(shapes: Shapes) -> tuple[Shape, ...]:
    listed = () if shapes is None else shapes if isinstance(shapes, list | tuple) else (shapes,)
    for each in listed:
        if type(each) not in (Mark, Line, Box, Polygon, Label):
            raise TypeError(f"{each!r} is not a Mark, a Line, a Box, a Polygon or a Label")
    return tuple(listed)
