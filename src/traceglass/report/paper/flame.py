"""The call tree as a flame graph, with its roots at the top."""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from traceglass.report.paper import theme
from traceglass.report.paper.flow import HEADING_HEIGHT, Flow
from traceglass.report.paper.sheet import Area
from traceglass.report.paper.theme import BODY_WIDTH, LEFT

MOST_LEVELS = 36
_ROW = 11.0
_NARROWEST, _NARROWEST_NAMED = 0.7, 26.0
_NAME = theme.CELL._replace(size=6.8)


@dataclass
class FlameBlock:
    title: str
    boxes: list[tuple[int, float, float, str]]
    """The depth, the left edge, the width and the name."""
    remark: str

    @property
    def _levels(self) -> int:
        return max(depth for depth, *_ in self.boxes) + 1

    @property
    def height(self) -> float:
        return HEADING_HEIGHT + self._levels * _ROW

    @property
    def stretch(self) -> float:
        return self._levels * 7.0

    def draw(self, flow: Flow, height: float) -> None:
        flow.heading(self.title, self.remark)
        row = (height - HEADING_HEIGHT) / self._levels
        for depth, left, width, name in self.boxes:
            top = flow.y + depth * row
            area = Area(left, top, left + max(width - 0.6, 0.4), top + row - 0.8)
            color = theme.SERIES[zlib.crc32(name.encode(errors="replace")) % len(theme.SERIES)]
            flow.sheet.box(area, theme.tint(color, 0.33))
            if width >= _NARROWEST_NAMED:
                flow.sheet.text(left + 2.5, area.middle, name, _NAME, width - 5)
        flow.y += self._levels * row


def flame_block(title: str, rows: Sequence[Mapping[str, Any]], total: int) -> FlameBlock | None:
    """`rows` are those of a top-down tree, each before its children."""
    called: dict[int | None, int] = defaultdict(int)
    for row in rows:
        called[row["parent"]] += row["total"]
    # For each parent: where its next child starts, and the width of one unit of time. Calls on
    # other threads can add up to more than their caller, and are narrowed to fit under it.
    places: dict[int | None, list[float]] = {None: [LEFT, BODY_WIDTH / max(total, called[None], 1)]}
    boxes, is_cut = [], False
    for number, row in enumerate(rows):
        left, scale = place = places[row["parent"]]
        width = row["total"] * scale
        place[0] += width
        places[number] = [left, width / max(row["total"], called[number], 1)]
        if width >= _NARROWEST and row["depth"] < MOST_LEVELS:
            boxes.append((row["depth"], left, width, row["name"]))
        is_cut |= width >= _NARROWEST and row["depth"] >= MOST_LEVELS
    remark = f"the first {MOST_LEVELS} levels  ·  " * is_cut + "each call is under its caller"
    return FlameBlock(title, boxes, remark) if boxes else None
