"""A graph of boxes and arrows. A link that cannot be drawn whole has a number at both ends."""

from collections import Counter, defaultdict
from typing import NamedTuple

from traceglass.model.findings import Finding
from traceglass.model.pages import Graph, Node
from traceglass.report.paper import theme
from traceglass.report.paper.flow import CONTINUED_ROOM, HEADING_HEIGHT, Flow
from traceglass.report.paper.fonts import Style
from traceglass.report.paper.graph_layout import place
from traceglass.report.paper.sheet import Area, Sheet
from traceglass.report.paper.subject import Subject
from traceglass.report.paper.theme import BODY_WIDTH, LEFT, RIGHT
from traceglass.report.wording import label

_ROOM = CONTINUED_ROOM - 60
_EDGE = 14.0
"""Beside the first column and the last, for links."""
_NUMBER = Style(5.5, theme.ACCENT, bold=True)


class _Size(NamedTuple):
    columns: int
    height: float
    gap_x: float
    gap_y: float
    font: float
    lines: int


_SIZES = (_Size(5, 58, 30, 20, 8.5, 3), _Size(6, 46, 26, 14, 7.2, 3), _Size(8, 25, 22, 8, 6.2, 1))


def _arrow(sheet: Sheet, points: list[tuple[float, float]]) -> None:
    x, y = points[-1]
    sheet.lines([[*points[:-1], (x - 2, y)]], theme.MUTED, 0.7)
    sheet.polygons([[(x, y), (x - 4, y - 2.2), (x - 4, y + 2.2)]], theme.MUTED)


class GraphBlock:
    stretch = 0.0

    def __init__(self, subject: Subject, graph: Graph, source_id: int | None) -> None:
        self._subject, self._title = subject, graph.title
        self._nodes = {name: Node(name) for link in graph.links for name in link}
        self._nodes |= {node.name: node for node in graph.nodes}
        self._links = list(dict.fromkeys(graph.links))
        self._blamed: dict[str, Finding] = {
            each.subject: each
            for each in reversed(subject.findings)
            if each.severity != "info" and source_id in (None, each.source_id)
        }
        self._kept = set(filter(subject.keeps, self._nodes))
        for self._size in _SIZES:
            self._cells = place(list(self._nodes), self._links, self._size.columns)
            self._rows = max(cell.row for cell in self._cells.values()) + 1
            self._pitch = self._size.height + self._size.gap_y
            if self._rows * self._pitch <= (_ROOM if self._size != _SIZES[0] else _ROOM / 2):
                break
        self.height = HEADING_HEIGHT + self._rows * self._pitch - self._size.gap_y / 2

    def draw(self, flow: Flow, height: float) -> None:
        size = self._size
        width = (BODY_WIDTH - 2 * _EDGE + size.gap_x) / size.columns - size.gap_x
        flow.need(min(height, _ROOM))
        first, y = flow.sheet, flow.y + 6.5
        flow.heading(self._title)
        rows = []
        for _ in range(self._rows):
            flow.need(self._pitch - size.gap_y / 2)
            rows.append((flow.sheet, flow.y))
            flow.y += self._pitch
        flow.y -= size.gap_y / 2
        self._spots: dict[str, tuple[Sheet, Area]] = {}
        for name, cell in self._cells.items():
            (sheet, top), left = rows[cell.row], LEFT + _EDGE + cell.column * (width + size.gap_x)
            self._spots[name] = sheet, Area(left, top, left + width, top + size.height)
            self._draw_node(self._nodes[name], *self._spots[name])
        if apart := self._draw_links():
            self._number(apart)
            first.text(
                RIGHT, y, "arrows with the same number are joined", theme.SMALL, align="right"
            )

    def _draw_node(self, node: Node, sheet: Sheet, area: Area) -> None:
        size, finding = self._size, self._blamed.get(node.name)
        color = theme.SEVERITY[finding.severity] if finding else theme.ACCENT
        is_kept = node.name in self._kept
        if finding:
            sheet.box(area, theme.tint(color, 0.1), color, 1.2)
        else:
            sheet.box(area, theme.SURFACE if is_kept else None, theme.BORDER)
        name = Style(size.font, theme.INK if is_kept else theme.MUTED, bold=is_kept)
        lines = [(node.name, name)]
        if finding:
            lines.append((label(finding.kind), Style(size.font - 0.7, color, bold=True)))
        lines += [(line, Style(size.font - 0.7, theme.MUTED)) for line in node.lines if line]
        pad, step = size.font * 0.7, size.font * 1.35
        for number, (text, style) in enumerate(lines[: size.lines + 1]):
            y = area.top + size.font * 1.15 + number * step
            sheet.text(area.left + pad, y, text, style, area.width - 2 * pad)
        if node.share:
            right = area.left + area.width * min(max(node.share, 0.005), 1)
            sheet.box(Area(area.left, area.bottom - size.font * 0.35, right, area.bottom), color)

    def _draw_links(self) -> list[tuple[str, str]]:
        """Gives those that it could not draw."""
        cells, size = self._cells, self._size
        taken = {(cell.row, cell.column) for cell in cells.values()}
        last_rows = {cell.band: cell.row for cell in sorted(cells.values())}
        leaving = Counter(cells[a].band for a, b in self._links if cells[a].band != cells[b].band)
        apart = []
        for giver, taker in self._links:
            (sheet, start), (other_sheet, end) = self._spots[giver], self._spots[taker]
            here, there = cells[giver], cells[taker]
            is_forward = here.band == there.band and here.column < there.column
            is_wrap = there.band == here.band + 1 and leaving[here.band] == 1
            if sheet is not other_sheet or not (is_forward or is_wrap):
                apart.append((giver, taker))
                continue
            points, y = [(start.right, start.middle)], start.middle
            between = range(here.column + 1, there.column if is_forward else size.columns)
            if is_wrap or any((here.row, column) in taken for column in between):
                down = (last_rows[here.band] - here.row) * self._pitch if is_wrap else 0
                y = start.bottom + down + size.gap_y / 2
                points += [(start.right + 6, start.middle), (start.right + 6, y)]
            x = end.left - 10
            _arrow(sheet, [*points, (x, y), (x, end.middle), (end.left, end.middle)])
        return apart

    def _number(self, links: list[tuple[str, str]]) -> None:
        """Links out of one node share a number; so do the others into one node."""
        fans = Counter(giver for giver, _ in links)
        numbers: dict[tuple[str, bool], int] = {}
        ends: dict[tuple[str, bool], set[int]] = defaultdict(set)
        for giver, taker in links:
            key = (giver, True) if fans[giver] > 1 else (taker, False)
            number = numbers.setdefault(key, len(numbers) + 1)
            ends[giver, True].add(number)
            ends[taker, False].add(number)
        for (name, is_out), own in ends.items():
            sheet, area = self._spots[name]
            x, y = area.right + 1.5 if is_out else area.left - 10, area.middle
            _arrow(sheet, [(x - 1.5 * is_out, y), (x + 10 - 3 * is_out, y)])
            # Above the arrows that leave and below those that enter, so that they cannot meet.
            text = ",".join(map(str, sorted(own)))
            if is_out:
                sheet.text(x, y - 6, text, _NUMBER, self._size.gap_x - 3)
            else:
                sheet.text(area.left - 1.5, y + 6, text, _NUMBER, self._size.gap_x - 3, "right")
