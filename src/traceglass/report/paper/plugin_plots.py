"""The plots of traceglass.plots: those that the user chose, or else those that suit the trace."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from traceglass.model.times import format_duration
from traceglass.plots import Box, Hit, IntervalPlot, Label, Line, Mark, MaxPlot, MinPlot, Shape
from traceglass.plots._choices import Choices
from traceglass.plots._host import Host, Slot
from traceglass.report.paper import theme
from traceglass.report.paper.flow import HEADING_HEIGHT, Block, Flow, Paragraph, Section
from traceglass.report.paper.fonts import Style, width_of
from traceglass.report.paper.lanes import LABEL_WIDTH
from traceglass.report.paper.scales import TIME_AXIS_HEIGHT, draw_time_axis, moment
from traceglass.report.paper.sheet import Area, Sheet
from traceglass.report.paper.subject import BINS, Subject
from traceglass.report.paper.tables import table_of
from traceglass.report.paper.theme import LEFT, RIGHT
from traceglass.report.wording import without_folders

_POLL_SECONDS = 0.01
_MOST_LANES, _MOST_ROWS = 16, 8
_ROW = 15.0
_POINTS_PER_PIXEL = 0.65

_Drawn = list[tuple[Hit, tuple[Shape, ...]]]


def _long_form(color: str) -> str:
    return color if len(color) > 5 else "#" + "".join(digit * 2 for digit in color[1:])


class _Lane:
    def __init__(self, subject: Subject, sheet: Sheet, area: Area) -> None:
        self._subject, self._sheet, self._area = subject, sheet, area

    def _point(self, hit: Hit, along: float, up: float, pixels: float = 0) -> tuple[float, float]:
        area, offset = self._area, hit.ts - self._subject.start + along * (hit.end - hit.ts)
        x = area.left + offset / self._subject.length * area.width + pixels * _POINTS_PER_PIXEL
        y = area.bottom - up * area.height
        return min(max(x, -1e4), 1e4), min(max(y, -1e4), 1e4)  # what a PDF reader can take

    def _outline(self, hit: Hit, shape: Shape) -> list[tuple[float, float]]:
        if isinstance(shape, Mark | Label):
            return [self._point(hit, shape.along, shape.up)] * 2
        if isinstance(shape, Box):
            corners = Area(0, shape.top, 1, shape.bottom).corners
            return [self._point(hit, *corner) for corner in corners]
        return [self._point(hit, *point) for point in shape.points]

    def draw(self, drawn: _Drawn) -> None:
        outlines: dict[Shape, list[list[tuple[float, float]]]] = defaultdict(list)
        for hit, shapes in drawn:
            for shape in shapes:
                outlines[shape].append(self._outline(hit, shape))
        sheet, area, labels = self._sheet, self._area, []
        clip = area._replace(left=area.left - 3, right=area.right + 3)
        for shape, pieces in outlines.items():
            color, size = _long_form(shape.color), min(max(shape.size * _POINTS_PER_PIXEL, 0.1), 99)
            if isinstance(shape, Label):
                style = Style(min(max(size, 4), area.height), color)
                labels += [(*piece[0], shape.text, style) for piece in pieces]
            elif isinstance(shape, Mark | Line):
                sheet.lines(pieces, color, size, clip=clip)
            else:
                fill = color if shape.filled else None
                sheet.polygons(pieces, fill, color, 0.3 if fill else size, clip=clip)
        free_from = area.left
        for x, y, text, style in sorted(labels):
            if x >= free_from and x + 3 + width_of(text, style) <= RIGHT:
                y = min(max(y, area.top + style.size / 2), area.bottom - style.size / 2)
                free_from = x + 6 + sheet.text(x + 3, y, text, style)


@dataclass
class _PlotBlock:
    subject: Subject
    lanes: Sequence[tuple[str, _Drawn]]
    remark: str

    @property
    def height(self) -> float:
        return HEADING_HEIGHT + len(self.lanes) * _ROW + TIME_AXIS_HEIGHT

    @property
    def stretch(self) -> float:
        return 45.0 * len(self.lanes)

    def draw(self, flow: Flow, height: float) -> None:
        flow.heading("By track", self.remark)
        row = (height - HEADING_HEIGHT - TIME_AXIS_HEIGHT) / len(self.lanes)
        whole = Area(LEFT + LABEL_WIDTH, flow.y, RIGHT - 12, flow.y + row * len(self.lanes))
        for name, drawn in self.lanes:
            strip = whole._replace(top=flow.y + 1, bottom=flow.y + row - 1)
            flow.sheet.text(LEFT, strip.middle, name, theme.CELL, LABEL_WIDTH - 8)
            flow.sheet.box(strip, theme.SURFACE)
            _Lane(self.subject, flow.sheet, strip).draw(drawn)
            flow.y += row
        draw_time_axis(flow.sheet, self.subject, whole)
        flow.y += TIME_AXIS_HEIGHT


def _blocks(subject: Subject, slot: Slot) -> list[Block]:
    timeline = subject.timeline
    drawing = slot.use(lambda ready: ready.draw(bins=BINS, tracks=timeline.selected_tracks))
    if not drawing or not slot.prepared:
        return []
    plot = slot.prepared.plot
    names = {None: slot.name} | {track.id: track.label for track in timeline.tracks}
    worst_first = sorted(
        zip(drawing.hits, drawing.shapes, strict=True),
        key=lambda each: each[0].value if isinstance(plot, MinPlot) else -each[0].value,
    )
    by_track: dict[int | None, _Drawn] = defaultdict(list)
    for each in worst_first:
        by_track[each[0].track_id].append(each)
    kept = [track for track in by_track if track in names and subject.keeps(names[track])]
    if not kept:
        return []
    shown = kept[:_MOST_LANES]
    remarks = [f"the {len(shown)} most extreme of {len(kept):,}"] * (len(shown) < len(kept))
    remarks += ["too many to draw each, so one stands for its neighbours"] * drawing.is_thinned
    if isinstance(plot, IntervalPlot) and plot.min_bins:
        shortest = format_duration(plot.min_bins * subject.length / BINS)
        remarks.append(f"intervals under {shortest} are not drawn")
    if lost := slot.prepared.across_losses:
        remarks.append(f"{lost:,} pairs across lost events are left out")
    lanes = [(name, by_track[track]) for track, name in names.items() if track in shown]
    blocks: list[Block] = [_PlotBlock(subject, lanes, "  ·  ".join(remarks))]
    column = "value" if isinstance(plot, MaxPlot | MinPlot) else "length_ns"
    extremes = [hit for hit, _ in worst_first if hit.track_id in shown][:_MOST_ROWS]
    if column == "value" or extremes[0].value:
        rows = [
            {
                "track": names[hit.track_id],
                "at": moment(subject, hit.ts - subject.start),
                column: hit.value,
            }
            for hit in extremes
        ]
        blocks.append(table_of("Smallest" if isinstance(plot, MinPlot) else "Largest", rows, None))
    return blocks


def plot_sections(subject: Subject, choices: Choices) -> Iterator[Section]:
    plugins, plots = choices
    with closing(Host(has_defaults=not (plugins or plots))) as host:
        for plugin in plugins:
            host.add_plugin(plugin)
        for plot in plots:
            host.add(plot)
        while host.update(subject.timeline):
            time.sleep(_POLL_SECONDS)
        for slot in (slot for slot in host.slots if slot.is_shown):
            blocks = _blocks(subject, slot)
            if slot.error:
                subject.failures.append(f"{slot.name}: {slot.error}")
                style = theme.TEXT._replace(color=theme.SEVERITY["error"])
                lines = without_folders(slot.error).splitlines()[-8:]
                blocks = [Paragraph(line, style) for line in lines]
            elif not blocks and not slot.is_optional:
                advice = "Intervals too short for this scale show with --start and --end."
                blocks = [Paragraph(f"It has nothing to draw here. {advice}")]
            if blocks:
                yield Section(f"Plot: {slot.name}", blocks=blocks)
