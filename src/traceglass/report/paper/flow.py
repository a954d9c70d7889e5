"""Places blocks down the sheets. A sheet is begun only for something to be drawn on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from traceglass.report.paper import theme
from traceglass.report.paper.fonts import Style
from traceglass.report.paper.sheet import Sheet, paragraph_height
from traceglass.report.paper.theme import BODY_WIDTH, BOTTOM, GAP, LEFT, RIGHT, TOP

HEADING_HEIGHT = 18.0
CONTINUED_ROOM = BOTTOM - TOP - 26 - 10
"""The height that a section's further sheets have for blocks."""


class Block(Protocol):
    @property
    def height(self) -> float:
        """The least that it needs."""

    @property
    def stretch(self) -> float:
        """How much more it can put to use."""

    def draw(self, flow: "Flow", height: float) -> None: ...


@dataclass
class Section:
    title: str
    note: str = ""
    blocks: list[Block] = field(default_factory=list)
    picture: Block | None = None
    """What could stand for it on the first page."""


def _draw_head(sheet: Sheet, title: str, note: str = "") -> float:
    sheet.text(LEFT, TOP + 11, title, theme.TITLE, BODY_WIDTH)
    return sheet.paragraph(LEFT, TOP + 26, note, theme.NOTE, BODY_WIDTH, 3) + 10


class Flow:
    def __init__(self, sheet: Sheet, y: float) -> None:
        self.sheets = [sheet]
        self.y = self._first_y = y

    @property
    def sheet(self) -> Sheet:
        return self.sheets[-1]

    @property
    def room(self) -> float:
        return BOTTOM - self.y

    def need(self, height: float) -> bool:
        """Turns to a new sheet unless this one has the room. Gives whether it did."""
        if height <= self.room + 0.01 or self.y == self._first_y:
            return False
        self.sheets.append(Sheet(self.sheet.title))
        self.y = self._first_y = _draw_head(self.sheet, f"{self.sheet.title}, continued")
        return True

    def heading(self, title: str, remark: str = "") -> None:
        taken = self.sheet.text(LEFT, self.y + 6, title, theme.HEADING, BODY_WIDTH * 0.6)
        self.sheet.text(RIGHT, self.y + 6.5, remark, theme.SMALL, BODY_WIDTH - taken - GAP, "right")
        self.y += HEADING_HEIGHT


@dataclass
class Paragraph:
    text: str
    style: Style = theme.TEXT
    stretch = 0.0
    _MOST_LINES = 12

    @property
    def height(self) -> float:
        return paragraph_height(self.text, self.style, BODY_WIDTH, self._MOST_LINES)

    def draw(self, flow: Flow, height: float) -> None:
        flow.need(height)
        flow.y = flow.sheet.paragraph(
            LEFT, flow.y, self.text, self.style, BODY_WIDTH, self._MOST_LINES
        )


def _extra(blocks: Sequence[Block], room: float) -> float:
    """The first block's part of the room that is left by those that share its sheet."""
    stretch = 0.0
    room += GAP
    for block in blocks:
        if block.height + GAP > room:
            break
        room -= block.height + GAP
        stretch += block.stretch
    return blocks[0].stretch * min(room / stretch, 1) if stretch else 0


def lay_out(section: Section) -> list[Sheet]:
    sheet = Sheet(section.title)
    flow = Flow(sheet, _draw_head(sheet, section.title, section.note))
    for number, block in enumerate(section.blocks):
        if block.stretch:
            flow.need(block.height)
        block.draw(flow, block.height + _extra(section.blocks[number:], flow.room))
        flow.y += GAP
    return flow.sheets
