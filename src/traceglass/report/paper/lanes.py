"""Strips that show when each lane was busy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from traceglass.model.pages import Lanes
from traceglass.report.paper import theme
from traceglass.report.paper.flow import HEADING_HEIGHT, Flow
from traceglass.report.paper.scales import TIME_AXIS_HEIGHT, draw_time_axis
from traceglass.report.paper.sheet import Area, Sheet
from traceglass.report.paper.subject import BINS, Subject
from traceglass.report.paper.theme import LEFT, RIGHT

LABEL_WIDTH = 150.0
_MOST_LANES = 16
_ROW = 10.5
_SHADES = 6


@dataclass
class LanesBlock:
    subject: Subject
    title: str
    lanes: list[tuple[str, int, NDArray[Any]]]
    """Each with its total time, and the share of each bin in which it was busy."""
    left_out: int

    @property
    def height(self) -> float:
        return HEADING_HEIGHT + len(self.lanes) * _ROW + TIME_AXIS_HEIGHT

    @property
    def stretch(self) -> float:
        return max(8.0 * len(self.lanes), min(16.0 * len(self.lanes), 80))

    def draw(self, flow: Flow, height: float) -> None:
        count = len(self.lanes)
        some = f"the busiest {count} of {count + self.left_out:,}  ·  " if self.left_out else ""
        if any(total > self.subject.length for _, total, _ in self.lanes):
            some += "over 100%: several at once  ·  "
        flow.heading(self.title, f"{some}darker is busier")
        row = (height - HEADING_HEIGHT - TIME_AXIS_HEIGHT) / count
        whole = Area(LEFT + LABEL_WIDTH, flow.y, RIGHT - 40, flow.y + row * count)
        for name, total, shares in self.lanes:
            strip = whole._replace(top=flow.y + 1, bottom=flow.y + row - 1)
            flow.sheet.text(LEFT, strip.middle, name, theme.CELL, LABEL_WIDTH - 8)
            share = f"{total / self.subject.length:,.1%}"
            flow.sheet.text(RIGHT, strip.middle, share, theme.CELL, 38, "right")
            _shade(flow.sheet, strip, shares)
            flow.y += row
        draw_time_axis(flow.sheet, self.subject, whole)
        flow.y += TIME_AXIS_HEIGHT


def _shade(sheet: Sheet, strip: Area, shares: NDArray[Any]) -> None:
    """Any work at all shows. Darker shades lie on the lighter, so no seam opens between them."""
    sheet.box(strip, theme.SURFACE)
    shades = np.ceil(shares * _SHADES - 1e-9)
    for shade in range(1, _SHADES + 1):
        edges = np.flatnonzero(np.diff(shades >= shade, prepend=False, append=False))
        stretches = (strip.left + edges * strip.width / BINS).reshape(-1, 2)
        sheet.polygons(
            (strip._replace(left=left, right=right).corners for left, right in stretches),
            theme.tint(theme.ACCENT, 0.15 + 0.85 * shade / _SHADES),
        )


def lanes_block(subject: Subject, lanes: Lanes) -> LanesBlock | None:
    # A start adds the rest of its bin and all later bins; an end takes the same away.
    size = subject.length / BINS
    place = f"(least(greatest(time, {subject.start}), {subject.end}) - {subject.start})"
    with subject.timeline.database.cursor() as cursor:
        cursor.execute(f"""
            CREATE TEMPORARY TABLE edges AS
            SELECT *, dense_rank() OVER (ORDER BY lane) AS number FROM (
                SELECT lane, {subject.bin_of("time")} AS bin, sum(sign)::BIGINT AS steps,
                    sum(sign * {place}) AS times
                FROM (
                    SELECT lane, unnest([ts, ts + dur]) AS time, unnest([1, -1]) AS sign
                    FROM ({lanes.sql}) WHERE dur > 0)
                GROUP BY lane, bin)""")
        cursor.execute("""
            SELECT number, coalesce(lane::VARCHAR, ''), -sum(times) FROM edges
            GROUP BY ALL ORDER BY sum(times), number""")
        kept = [each for each in cursor.fetchall() if not lanes.filtered or subject.keeps(each[1])]
        shown = []
        for number, name, total in kept[:_MOST_LANES]:
            cursor.execute(f"SELECT bin, steps, times::DOUBLE FROM edges WHERE number = {number}")
            bins, steps, times = np.array(cursor.fetchall()).T
            opened, within = np.zeros(BINS), np.zeros(BINS)
            opened[bins.astype(int)] = steps
            within[bins.astype(int)] = steps * (bins + 1) - times / size
            shown.append((name, total, np.clip(np.cumsum(opened) - opened + within, 0, 1)))
    return LanesBlock(subject, lanes.title, shown, len(kept) - len(shown)) if shown else None
