"""Sheets as files. They go straight to Matplotlib's renderers: its axes and its text layout would
take several times as long, and would read `$` as the start of a formula."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Literal

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D, Bbox

from traceglass import __version__
from traceglass.model.text import printable
from traceglass.report.paper.fonts import runs, width_of
from traceglass.report.paper.sheet import Paths, Sheet, Text
from traceglass.report.paper.theme import HEIGHT, WIDTH

_PNG_DPI = 144


@cache
def _properties(file: str, size: float) -> FontProperties:
    return FontProperties(fname=file, size=size)


def _draw_text(renderer: RendererBase, item: Text, scale: float) -> None:
    pen = renderer.new_gc()
    pen.set_foreground(item.style.color)
    x, y = item.x, item.baseline if renderer.flipy() else HEIGHT - item.baseline
    for text, file in runs(item.text, item.style):
        renderer.draw_text(pen, x * scale, y * scale, text, _properties(file, item.style.size), 0)
        x += width_of(text, item.style)
    pen.restore()


def _outline(item: Paths) -> Outline:
    pieces = [np.vstack([p, p[:1]]) for p in item.pieces] if item.is_closed else item.pieces
    ends = np.cumsum([len(piece) for piece in pieces])
    codes = np.full(ends[-1], Outline.LINETO)
    codes[0] = codes[ends[:-1]] = Outline.MOVETO
    if item.is_closed:
        codes[ends - 1] = Outline.CLOSEPOLY
    return Outline(np.concatenate(pieces).round(2), codes)


def _draw_paths(renderer: RendererBase, item: Paths, scale: float) -> None:
    placing = Affine2D().scale(scale, -scale).translate(0, HEIGHT * scale)
    pen = renderer.new_gc()
    pen.set_foreground(item.stroke or item.fill or "none")
    pen.set_linewidth(item.width if item.stroke else 0)
    pen.set_joinstyle("round")
    pen.set_capstyle("butt" if item.is_dashed else "round")
    pen.set_snap(False)
    if item.is_dashed:
        pen.set_dashes(0, [3.5, 2.0])
    if item.clip:
        left, top, right, bottom = item.clip
        pen.set_clip_rectangle(Bbox.from_extents(left, bottom, right, top).transformed(placing))
    renderer.draw_path(pen, _outline(item), placing, to_rgba(item.fill) if item.fill else None)
    pen.restore()


class _Drawn(Artist):
    def __init__(self, sheet: Sheet) -> None:
        super().__init__()
        self._sheet = sheet

    def draw(self, renderer: RendererBase) -> None:
        scale = float(np.asarray(renderer.points_to_pixels(1)))
        for item in self._sheet.items:
            if isinstance(item, Text):
                _draw_text(renderer, item, scale)
            else:
                _draw_paths(renderer, item, scale)


def _figure(sheet: Sheet) -> Figure:
    figure = Figure(figsize=(WIDTH / 72, HEIGHT / 72))
    figure.add_artist(_Drawn(sheet))
    return figure


@contextmanager
def _own_settings() -> Iterator[None]:
    """Those of the user do not reach the report."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams["path.simplify"] = False
        matplotlib.rcParams["text.hinting"] = "no_hinting"  # as the text was measured
        yield


def _font_type(sheets: Sequence[Sheet]) -> Literal[3, 42]:
    """Type 3 is quick and takes any font, but before Matplotlib 3.11 only Latin-1 is searchable."""
    if matplotlib.__version_info__ >= (3, 11):
        return 3
    texts = (item for sheet in sheets for item in sheet.items if isinstance(item, Text))
    files = {file for item in texts for _, file in runs(item.text, item.style)}
    return 42 if all(file.endswith(".ttf") for file in files) else 3


def write_pdf(sheets: Sequence[Sheet], path: Path, title: str) -> None:
    about = {"Title": printable(title), "Creator": f"traceglass {__version__}"}
    with _own_settings(), path.open("wb") as file:
        matplotlib.rcParams["pdf.fonttype"] = _font_type(sheets)
        with PdfPages(file, metadata=about) as pages:
            for sheet in sheets:
                pages.savefig(_figure(sheet))


def png_names(sheets: Sequence[Sheet], first: Path) -> list[Path]:
    names, seen = [first], Counter[str]()
    for sheet in sheets[1:]:
        words = "-".join(re.findall("[a-z0-9]+", sheet.title.lower()))[:60] or "page"
        seen[words] += 1
        number = f".{seen[words]}" if seen[words] > 1 else ""
        names.append(first.with_name(f"{first.stem}-{words}{number}{first.suffix}"))
    return names


def write_pngs(sheets: Sequence[Sheet], paths: Sequence[Path]) -> None:
    with _own_settings():
        for sheet, path in zip(sheets, paths, strict=True):
            _figure(sheet).savefig(path, format="png", dpi=_PNG_DPI)
