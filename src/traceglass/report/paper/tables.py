"""Tables, which go on over as many sheets as they need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any

from traceglass.report.paper import theme
from traceglass.report.paper.flow import HEADING_HEIGHT, Flow
from traceglass.report.paper.fonts import width_of
from traceglass.report.paper.scales import quantity
from traceglass.report.paper.sheet import Area
from traceglass.report.paper.theme import LEFT, RIGHT
from traceglass.report.wording import label, value_text

ROW = 12.5
_PADDING, _MOST_SPARE = 14.0, 45.0
_BAR_WIDTH = 70.0
_INDENT, _MOST_INDENTS = 7.0, 24
_SWATCH = 16.0
_KEPT_TOGETHER = 16
"""A table with no more rows is not split."""
_MOST_ROWS = 2000


def _shared_out(wanted: list[float], room: float) -> list[float]:
    """Narrow columns get what they want, and the wide ones equal parts of the rest."""
    given = list(wanted)
    for done, index in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        given[index] = min(wanted[index], room / (len(wanted) - done))
        room -= given[index]
    return given


@dataclass
class TableBlock:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    is_numeric: Sequence[bool]
    remark: str = ""
    bars: tuple[int, Sequence[float]] | None = None
    """A column, and the fraction to draw before each of its cells."""
    depths: Sequence[int] = ()
    colors: Sequence[str] = ()
    left: float = LEFT
    stretch = 0.0

    def __post_init__(self) -> None:
        if len(self.rows) > _MOST_ROWS:
            self.remark = f"the first {_MOST_ROWS:,} of {len(self.rows):,}"
            self.rows = self.rows[:_MOST_ROWS]

    @property
    def height(self) -> float:
        return HEADING_HEIGHT * bool(self.title) + (len(self.rows) + 1) * ROW

    def _indent(self, number: int) -> float:
        if self.depths:
            return min(self.depths[number], _MOST_INDENTS) * _INDENT
        return _SWATCH if self.colors else 0

    def _widths(self) -> list[float]:
        wanted = [
            _PADDING
            + max(
                width_of(heading, theme.SMALL),
                *(
                    width_of(row[column], theme.CELL) + (0 if column else self._indent(number))
                    for number, row in enumerate(self.rows)
                ),
            )
            for column, heading in enumerate(self.headings)
        ]
        if self.bars:
            wanted[self.bars[0]] = max(wanted[self.bars[0]], 48) + _BAR_WIDTH
        room = RIGHT - self.left
        widths = _shared_out(wanted, room)
        spare = min((room - sum(widths)) / len(widths), _MOST_SPARE)
        widths = [width + spare for width in widths]
        if texts := [column for column, is_number in enumerate(self.is_numeric) if not is_number]:
            widths[max(texts, key=widths.__getitem__)] += room - sum(widths)
        return widths

    def _draw_row(self, flow: Flow, widths: list[float], number: int | None) -> None:
        sheet, y, x = flow.sheet, flow.y + ROW / 2, self.left
        cells, style = (
            (self.headings, theme.SMALL) if number is None else (self.rows[number], theme.CELL)
        )
        if number is not None and number % 2:
            sheet.box(Area(x, flow.y, x + sum(widths), flow.y + ROW), theme.SURFACE)
        if number is not None and self.colors:
            sheet.lines([[(x + 5, y), (x + 14, y)]], self.colors[number], 3)
        for column, (text, width) in enumerate(zip(cells, widths, strict=True)):
            room, end = width - _PADDING + 1, x + width - 4
            if number is not None and self.bars and column == self.bars[0] and text:
                length = max(min(_BAR_WIDTH, width - 48), 0)
                bar = Area(end - 36 - length, y - 2.5, end - 36, y + 2.5)
                filled = length * min(max(self.bars[1][number], 0), 1)
                sheet.box(bar, theme.LINE)
                sheet.box(bar._replace(right=bar.left + filled), theme.ACCENT)
            if self.is_numeric[column]:
                sheet.text(end, y, text, style, room, "right")
            else:
                indent = 8 if column else 0 if number is None else self._indent(number)
                sheet.text(x + 4 + indent, y, text, style, room - indent * (not column))
            x += width
        flow.y += ROW
        if number is None:
            sheet.rule(self.left, x, flow.y, theme.BORDER)

    def draw(self, flow: Flow, height: float) -> None:
        widths = self._widths()
        flow.need(height if len(self.rows) <= _KEPT_TOGETHER else HEADING_HEIGHT + 6 * ROW)
        for number in range(len(self.rows)):
            if not number or flow.need(ROW):
                if self.title:
                    flow.heading(self.title, self.remark)
                self._draw_row(flow, widths, None)
            self._draw_row(flow, widths, number)


def _cell(key: str, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value_text("", value)
    if key.endswith("_ns"):
        return quantity(value, "ns")
    if key.endswith("share"):
        return f"{value:.1%}"
    is_a_name = key.endswith(("id", "line", "frame"))
    return quantity(value) if isinstance(value, float) else f"{value:{'' if is_a_name else ','}}"


def table_of(
    title: str, rows: Sequence[Mapping[str, Any]], limit: int | None, depths: Sequence[int] = ()
) -> TableBlock:
    """Columns with nothing in them are left out."""
    shown = rows[:limit]
    keys = [k for k in shown[0] if any(row.get(k) is not None for row in shown)] or [*shown[0]]
    share = next((key for key in keys if key.endswith("share")), None)
    return TableBlock(
        title,
        [label(key) for key in keys],
        [[_cell(key, row.get(key)) for key in keys] for row in shown],
        [any(isinstance(row.get(key), Number) for row in shown) for key in keys],
        f"the first {len(shown):,} of {len(rows):,}" if len(shown) < len(rows) else "",
        (keys.index(share), [row.get(share) or 0 for row in shown]) if share else None,
        depths,
    )
