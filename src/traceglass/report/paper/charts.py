"""Values over time, with their legend."""

from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from traceglass.report.paper import theme
from traceglass.report.paper.flow import HEADING_HEIGHT, Block, Flow
from traceglass.report.paper.fonts import width_of
from traceglass.report.paper.scales import (
    TIME_AXIS_HEIGHT,
    ValueScale,
    draw_time_axis,
    moment,
    quantity,
    x_of,
)
from traceglass.report.paper.series import Bins, Reduced, Totals
from traceglass.report.paper.sheet import Area, Sheet
from traceglass.report.paper.subject import BINS, Subject
from traceglass.report.paper.tables import TableBlock
from traceglass.report.paper.theme import BODY_WIDTH, GAP, LEFT, RIGHT

_LEGEND_WIDTH, _LEGEND_ROW, _LEGEND_FIGURE = 230.0, 11.5, 54.0
_INSIDE_COLUMNS = 4
_LEAST_PLOT = 84.0
_AXIS_WIDTH = 46.0
_WIDE_RANGE = 40
"""Where the highest value is this many times a usual one, the axis is logarithmic."""
_MOST_MARKED = 40


class _Entry(NamedTuple):
    name: str
    color: str
    figures: tuple[str, str]
    is_dashed: bool = False


def _colors(subject: Subject, names: list[str]) -> list[str]:
    chosen: dict[str, str] = {}
    for name in names:
        if name in subject.colors and subject.colors[name] not in chosen.values():
            chosen[name] = subject.colors[name]
    free = (color for color in theme.SERIES if color not in chosen.values())
    for name in names:
        chosen[name] = chosen.get(name) or next(free)
    subject.colors |= chosen
    return [chosen[name] for name in names]


def _scale(data: Reduced, height: float) -> ValueScale:
    chart, totals, most = data.chart, data.totals, max(int(height / 34), 4)
    low, high = min(each.low for each in totals), max(each.high for each in totals)
    if chart.limit:
        high = max(high, chart.limit[1])
    usual = sorted(each.mean for each in totals)[(len(totals) - 1) // 2]
    if chart.unit in ("ns", "bytes", "bits/s") and low >= 0 and high > _WIDE_RANGE * usual > 0:
        least = min(each.low or each.mean or usual for each in totals)
        return ValueScale.logarithmic(max(least, high / 1e7), high, chart.unit, most + 2)
    headroom = 1 if chart.unit == "percent" and high <= 100 else 1.02
    return ValueScale.linear(low, high * headroom, chart.unit, most)


def _merged(totals: list[Totals]) -> Totals:
    values = sum(each.values for each in totals)
    return Totals(
        0,
        f"{len(totals):,} more",
        values,
        min(each.low for each in totals),
        sum(each.mean * each.values for each in totals) / values,
        max(each.high for each in totals),
    )


def _entries(data: Reduced, colors: list[str], worst: str, at_right: bool) -> list[_Entry]:
    chart = data.chart
    listed = [(totals, color) for (totals, _), color in zip(data.named, colors, strict=True)]
    if data.others:
        listed.append((_merged(data.others), theme.FAINT))
    return [
        _Entry(
            each.name + " (right)" * at_right,
            color,
            (
                quantity(each.mean, chart.unit),
                quantity(each.low if worst == "lowest" else each.high, chart.unit),
            ),
            at_right,
        )
        for each, color in listed
    ]


@dataclass
class _Plot:
    """The series of one axis."""

    subject: Subject
    data: Reduced
    sheet: Sheet
    area: Area
    scale: ValueScale

    def _points(self, bins: Bins, values: np.ndarray) -> np.ndarray:
        x = x_of(self.subject, bins.offset, self.area)
        return np.column_stack([x, self.scale.y(values, self.area)])

    def _draw_ranges(self, bins: Bins, color: str) -> None:
        """In each bin, a bar from the least value to the most. Those that stand out are darker."""
        ends = np.stack([self._points(bins, bins.low), self._points(bins, bins.high)], axis=1)
        size = self.area.width / BINS
        numbers = np.minimum((ends[..., 0] - self.area.left) // size, BINS - 1)
        ends[..., 0] = self.area.left + (numbers + 0.5) * size
        lengths = ends[:, 0, 1] - ends[:, 1, 1]
        is_spike = lengths > 2 * np.median(lengths) + 4
        if self.data.chart.style == "dots":
            is_spike[:] = False  # its top has a dot
        self.sheet.lines(ends[(lengths > 0.3) & ~is_spike], theme.tint(color, 0.3), size * 1.15)
        self.sheet.lines(ends[is_spike], color, 0.8)

    def _draw_line(
        self, bins: Bins, color: str, *, dashed: bool = False, thin: bool = False
    ) -> None:
        sheet, style = self.sheet, self.data.chart.style
        line = self._points(bins, bins.high if style == "dots" else bins.mean)
        if style == "dots" or len(line) <= (1 if thin else _MOST_MARKED):
            sheet.lines(np.stack([line, line], axis=1), color, 2 if thin or len(line) > 150 else 3)
        if style == "steps":
            x = np.append(np.repeat(line[:, 0], 2)[1:], self.area.right)
            line = np.column_stack([x, np.repeat(line[:, 1], 2)])
        if style != "dots" and len(line) > 1:
            sheet.lines([line], color, 0.5 if thin else 1.3 if dashed else 0.9, dashed=dashed)

    def draw(self, colors: list[str], *, dashed: bool = False) -> None:
        first_on_top = list(zip((bins for _, bins in self.data.named), colors, strict=True))[::-1]
        for bins in self.data.background:
            self._draw_ranges(bins, theme.FAINT)
        for bins, color in first_on_top:
            self._draw_ranges(bins, color)
        for bins in self.data.background:
            self._draw_line(bins, theme.FAINT, thin=True)
        for bins, color in first_on_top:
            self._draw_line(bins, color, dashed=dashed)

    def mark_worst(self) -> str:
        """Rings the worst value, and gives its description."""
        chart = self.data.chart
        if chart.worst == "lowest":
            totals, bins = min(self.data.named, key=lambda each: each[0].low)
            values, index = bins.low, bins.low.argmin()
        else:
            totals, bins = max(self.data.named, key=lambda each: each[0].high)
            values, index = bins.high, bins.high.argmax()
        x, y = self._points(bins, values)[index]
        self.sheet.ring(x, y, 3.5, theme.INK)
        value, time = quantity(values[index], chart.unit), moment(self.subject, bins.offset[index])
        return f"○ {chart.worst}: {value} at {time}, {totals.name}"


def _swatch(sheet: Sheet, x: float, y: float, entry: _Entry) -> None:
    width = 1.5 if entry.is_dashed else 3
    sheet.lines([[(x + 1, y), (x + 10, y)]], entry.color, width, dashed=entry.is_dashed)


class ChartBlock:
    stretch = 290.0

    def __init__(self, subject: Subject, data: Reduced, against: Reduced | None = None) -> None:
        self._subject, self._data, self._against = subject, data, against
        self._legend = subject.legend
        self._colors = _colors(subject, [totals.name for totals, _ in data.named])
        self._entries = _entries(data, self._colors, data.chart.worst, False)
        if against:
            self._dark = [theme.INK, *theme.SERIES[:0:-1]][: len(against.named)]
            self._entries += _entries(against, self._dark, data.chart.worst, True)
        self._inside_rows = -(-len(self._entries) // _INSIDE_COLUMNS)
        self.height = HEADING_HEIGHT + TIME_AXIS_HEIGHT + _LEAST_PLOT
        if self._legend == "inside":
            self.height += self._inside_rows * _LEGEND_ROW + 12
        elif self._legend == "outside":
            self.height = max(self.height, HEADING_HEIGHT + (len(self._entries) + 1) * _LEGEND_ROW)

    def draw(self, flow: Flow, height: float) -> None:
        subject, sheet, chart = self._subject, flow.sheet, self._data.chart
        top, bottom = flow.y + HEADING_HEIGHT + 3, flow.y + height - TIME_AXIS_HEIGHT
        right = RIGHT - 12
        if self._legend == "outside":
            self._draw_outside(sheet, top)
            right = RIGHT - _LEGEND_WIDTH - GAP
        elif self._legend == "inside":
            top += self._inside_rows * _LEGEND_ROW + 12  # so that it never hides a spike
        scale = _scale(self._data, bottom - top)
        second = _scale(self._against, bottom - top) if self._against else None
        left = LEFT + max(scale.label_width, _AXIS_WIDTH)
        area = Area(left, top, right - (second.label_width if second else 0), bottom)
        if self._legend == "inside":
            self._draw_inside(sheet, area._replace(top=flow.y + HEADING_HEIGHT))

        scale.draw(sheet, area)
        draw_time_axis(sheet, subject, area)
        plot = _Plot(subject, self._data, sheet, area, scale)
        plot.draw(self._colors)
        if self._against and second:
            second.draw(sheet, area, at_right=True)
            _Plot(subject, self._against, sheet, area, second).draw(self._dark, dashed=True)
        remarks = ["logarithmic"] * scale.is_logarithmic
        if chart.limit:
            y = float(scale.y(chart.limit[1], area))
            sheet.lines([[(area.left, y), (area.right, y)]], theme.INK, 0.7, dashed=True)
            remarks.append(f"dashed: {chart.limit[0]}, {quantity(chart.limit[1], chart.unit)}")
        flow.heading(chart.title, "  ·  ".join([*remarks, plot.mark_worst()]))
        flow.y = bottom + TIME_AXIS_HEIGHT

    def _draw_outside(self, sheet: Sheet, y: float) -> None:
        left, columns = RIGHT - _LEGEND_WIDTH, (RIGHT - _LEGEND_FIGURE, RIGHT)
        for x, text in zip(columns, ("mean", self._data.chart.worst), strict=True):
            sheet.text(x, y, text, theme.SMALL, align="right")
        sheet.rule(left, RIGHT, y + _LEGEND_ROW / 2, theme.LINE)
        for entry in self._entries:
            y += _LEGEND_ROW
            _swatch(sheet, left, y + 1, entry)
            taken = [
                sheet.text(x, y + 1, text, theme.CELL, _LEGEND_FIGURE - 3, "right")
                for x, text in zip(columns, entry.figures, strict=True)
            ]
            sheet.text(left + 16, y + 1, entry.name, theme.CELL, columns[0] - taken[0] - left - 22)

    def _draw_inside(self, sheet: Sheet, frame: Area) -> None:
        sheet.box(frame, None, theme.BORDER)
        widest = max(width_of(entry.name, theme.CELL) for entry in self._entries)
        width = min(widest + 26, (BODY_WIDTH - 140) / _INSIDE_COLUMNS)
        rows = self._inside_rows
        left = frame.right - 2 - width * -(-len(self._entries) // rows)
        for number, entry in enumerate(self._entries):
            x, y = left + number // rows * width, frame.top + 9 + number % rows * _LEGEND_ROW
            _swatch(sheet, x, y, entry)
            sheet.text(x + 16, y, entry.name, theme.CELL, width - 24)

    def legend(self, page_title: str | None = None) -> TableBlock:
        """As a table. One that stands apart from its page lists even the series with no colour."""
        rows, colors = [], []
        sides = [(self._data, self._colors, "")]
        if self._against:
            sides.append((self._against, self._dark, " (dashed, right axis)"))
        for data, own, remark in sides:
            others = data.others if page_title or not data.others else [_merged(data.others)]
            colors += own + [theme.FAINT] * len(others)
            for each in (*(totals for totals, _ in data.named), *others):
                figures = (quantity(v, data.chart.unit) for v in (each.low, each.mean, each.high))
                rows.append([each.name + remark, f"{each.values:,}", *figures])
        title = f"{page_title}: {self._data.chart.title}" if page_title else ""
        headings = ["", "values", "lowest", "mean", "highest"]
        return TableBlock(title, headings, rows, [False] + [True] * 4, colors=colors)

    def over_its_legend(self) -> list[Block]:
        """For a chart that has a page to itself, and so can have all the width."""
        bare = copy(self)
        bare._legend = "extern"
        return [bare, self.legend()]
