"""One sheet of a report, as the texts and paths that are on it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from traceglass.report.paper.fonts import Style, shorten, width_of, wrap
from traceglass.report.paper.theme import WIDTH

LEADING = 1.45
_TURNS = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def corners(self) -> list[tuple[float, float]]:
        left, top, right, bottom = self
        return [(left, top), (right, top), (right, bottom), (left, bottom)]


class Text(NamedTuple):
    x: float
    baseline: float
    text: str
    style: Style


class Paths(NamedTuple):
    pieces: list[NDArray[np.float64]]
    fill: str | None
    stroke: str | None
    width: float
    is_closed: bool
    is_dashed: bool
    clip: Area | None


@dataclass
class Sheet:
    title: str
    items: list[Text | Paths] = field(default_factory=list)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        style: Style,
        width: float = WIDTH,
        align: Literal["left", "center", "right"] = "left",
    ) -> float:
        """`y` is the middle of the line. Gives the width that it took, at most `width`."""
        text = shorten(text, style, width)
        taken = width_of(text, style)
        if text.strip():
            x -= {"left": 0, "center": taken / 2, "right": taken}[align]
            self.items.append(Text(x, y + 0.35 * style.size, text, style))
        return taken

    def paragraph(
        self, x: float, top: float, text: str, style: Style, width: float, most: int
    ) -> float:
        """Gives where it ends."""
        for line in wrap(text, style, width, most):
            self.text(x, top + style.size * LEADING / 2, line, style)
            top += style.size * LEADING
        return top

    def lines(
        self,
        pieces: Iterable[ArrayLike],
        color: str,
        width: float = 0.5,
        *,
        dashed: bool = False,
        clip: Area | None = None,
    ) -> None:
        """Their ends are round, so that a line of no length is a dot."""
        if arrays := [np.asarray(piece, np.float64) for piece in pieces]:
            self.items.append(Paths(arrays, None, color, width, False, dashed, clip))

    def rule(self, left: float, right: float, y: float, color: str) -> None:
        self.lines([[(left, y), (right, y)]], color)

    def polygons(
        self,
        pieces: Iterable[ArrayLike],
        fill: str | None,
        stroke: str | None = None,
        width: float = 0.5,
        *,
        clip: Area | None = None,
    ) -> None:
        if arrays := [np.asarray(piece, np.float64) for piece in pieces]:
            self.items.append(Paths(arrays, fill, stroke, width, True, False, clip))

    def box(
        self, area: Area, fill: str | None, stroke: str | None = None, width: float = 0.5
    ) -> None:
        self.polygons([area.corners], fill, stroke, width)

    def ring(self, x: float, y: float, radius: float, color: str) -> None:
        self.polygons([_CIRCLE * radius + (x, y)], None, color, 0.8)


def paragraph_height(text: str, style: Style, width: float, most: int) -> float:
    return len(wrap(text, style, width, most)) * style.size * LEADING
