"""Numbers as text, and the axes of charts."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from traceglass.model.pages import Unit
from traceglass.model.times import format_duration
from traceglass.report.paper import theme
from traceglass.report.paper.fonts import width_of
from traceglass.report.paper.sheet import Area, Sheet
from traceglass.report.paper.subject import BINS, Subject

TIME_AXIS_HEIGHT = 16.0
_LARGEST = 1e300  # so that the difference of two values is finite
_MULTIPLES: dict[Unit, list[tuple[float, str]]] = {
    "ns": [(1e9, " s"), (1e6, " ms"), (1e3, " µs"), (1, " ns")],
    "bytes": [(1e9, " GB"), (1e6, " MB"), (1e3, " kB"), (1, " B")],
    "bits/s": [(1e9, " Gbit/s"), (1e6, " Mbit/s"), (1e3, " kbit/s"), (1, " bit/s")],
    "number": [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1, "")],
    "percent": [(1, "%")],
}


def _multiple(value: float, unit: Unit) -> tuple[float, str]:
    return next((m for m in _MULTIPLES[unit] if abs(value) >= m[0]), _MULTIPLES[unit][-1])


def quantity(value: float, unit: Unit = "number") -> str:
    if unit == "ns" and abs(value) < 1e19:
        return format_duration(value)
    size, suffix = _multiple(value, unit) if abs(value) < 1e15 else _MULTIPLES[unit][-1]
    value /= size
    return (f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}") + suffix


def _even_ticks(low: float, high: float, most: int, least_step: float = 0) -> tuple[range, float]:
    """Round values that reach from below `low` to above `high`, as multiples of a step."""
    wanted = max((high - low) / max(most, 1), least_step, 1 / _LARGEST)
    power = 10.0 ** math.floor(math.log10(wanted))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= wanted)
    return range(math.floor(low / step), math.ceil(high / step) + 1), step


def _tick_text(value: float, step: float, largest: float, unit: Unit) -> str:
    size, suffix = _multiple(largest, unit)
    digits = max(-math.floor(math.log10(step / size) + 1e-9), 0)
    if largest / size >= 1e7 or digits > 9:
        return f"{value:.7g}{_MULTIPLES[unit][-1][1]}"
    return f"{value / size:,.{digits}f}{suffix}" if value else "0"


@dataclass(frozen=True)
class ValueScale:
    ticks: list[tuple[float, str]]
    """The first and the last are the ends of the axis."""
    is_logarithmic: bool = False

    @classmethod
    def linear(cls, low: float, high: float, unit: Unit, most: int) -> "ValueScale":
        low, high = max(min(low, 0), -_LARGEST), min(max(high, 0), _LARGEST)
        least_step = 1 if unit in ("ns", "bytes") or low == high or high >= 2 else 0
        numbers, step = _even_ticks(low, high if high > low else 1, most, least_step)
        largest = max(-low, high, step)
        return cls([(n * step, _tick_text(n * step, step, largest, unit)) for n in numbers])

    @classmethod
    def logarithmic(cls, low: float, high: float, unit: Unit, most: int) -> "ValueScale":
        first, last = math.floor(math.log10(low)), math.ceil(math.log10(min(high, _LARGEST)))
        stride = max(math.ceil((last - first) / max(most, 1)), 1)
        values = (10.0**power for power in range(last, first - stride, -stride))
        return cls([(v, _tick_text(v, v, v, unit)) for v in values][::-1], is_logarithmic=True)

    @property
    def label_width(self) -> float:
        return max(width_of(text, theme.SMALL) for _, text in self.ticks) + 6

    def y(self, values: ArrayLike, area: Area) -> NDArray[Any]:
        low, high = self.ticks[0][0], self.ticks[-1][0]
        kept = np.clip(values, low, high)
        if self.is_logarithmic:
            kept, low, high = np.log(kept), math.log(low), math.log(high)
        return np.asarray(area.bottom - (kept - low) / (high - low) * area.height)

    def draw(self, sheet: Sheet, area: Area, *, at_right: bool = False) -> None:
        for value, text in self.ticks:
            y = float(self.y(value, area))
            if at_right:
                sheet.rule(area.right, area.right + 2, y, theme.BORDER)
                sheet.text(area.right + 5, y, text, theme.SMALL)
            else:
                sheet.rule(area.left, area.right, y, theme.LINE)
                sheet.text(area.left - 5, y, text, theme.SMALL, align="right")


def x_of(subject: Subject, offsets: ArrayLike, area: Area) -> NDArray[Any]:
    """`offsets` are times since the start of the report's range."""
    return np.asarray(area.left + np.asarray(offsets, np.float64) / subject.length * area.width)


def moment(subject: Subject, offset: float) -> str:
    """Since the start of the trace, as `--start` counts, and exact enough to find it again."""
    origin = subject.start - subject.timeline.start
    step = max(subject.length / 1000, 1)
    return _tick_text(origin + offset, step, origin + subject.length, "ns")


def draw_time_axis(sheet: Sheet, subject: Subject, area: Area) -> None:
    """Under the area, with a red mark wherever events were lost."""
    origin = subject.start - subject.timeline.start
    end = origin + subject.length
    numbers, step = _even_ticks(origin, end, int(area.width / 55), 1)
    sheet.rule(area.left, area.right, area.bottom, theme.BORDER)
    free_from, marks = 0.0, []
    for time in (number * step for number in numbers if origin <= number * step <= end):
        x, text = float(x_of(subject, time - origin, area)), _tick_text(time, step, end, "ns")
        marks.append([(x, area.bottom), (x, area.bottom + 3)])
        if x - (half := width_of(text, theme.SMALL) / 2) > free_from:
            sheet.text(x, area.bottom + 11, text, theme.SMALL, align="center")
            free_from = x + half + 8
    sheet.lines(marks, theme.BORDER)
    size, y = area.width / BINS, area.bottom + 2.5
    lost = ([(area.left + a * size, y), (area.left + (b + 1) * size, y)] for a, b in subject.losses)
    sheet.lines(lost, theme.SEVERITY["error"], 3)
