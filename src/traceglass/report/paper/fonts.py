"""Measuring, shortening and wrapping text. What no installed font has is spelled out as \\uXXXX."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_LONGEST_LINE = 400  # characters; no page has room for as many
_UNPRINTABLE = ("Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp")
_SPELLED = re.compile(r"\\u[0-9a-f]{4}|\\U[0-9a-f]{8}")


class Style(NamedTuple):
    size: float
    color: str
    bold: bool = False


@lru_cache(maxsize=16)
def _font(file: str) -> FT2Font:
    font = FT2Font(file)
    font.set_size(100, 72)
    return font


@cache
def _characters(file: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):  # it is gone, damaged, or holds only pictures
        return frozenset(_font(file).get_charmap()) if _font(file).scalable else frozenset()
    return frozenset()


@cache
def _files(bold: bool) -> list[str]:
    """Matplotlib's own font, so that a report looks the same everywhere, and then the system's."""
    own = Path(matplotlib.get_data_path(), "fonts", "ttf")
    others = [
        each
        for each in font_manager.fontManager.ttflist
        if each.style == "normal" and Path(each.fname).parent != own and "Color" not in each.name
    ]
    others.sort(key=lambda each: (each.weight != 400, "Sans" not in each.name, each.fname))
    names = ["DejaVuSans-Bold.ttf"] * bold + ["DejaVuSans.ttf"]
    return [*(str(own / name) for name in names), *dict.fromkeys(each.fname for each in others)]


@cache
def _glyph(character: str, bold: bool) -> tuple[str, float] | None:
    """The file of a font that has it, and its width at size 1."""
    if unicodedata.category(character) not in _UNPRINTABLE:
        for file in _files(bold):
            if ord(character) in _characters(file):
                return file, _font(file).load_char(ord(character)).linearHoriAdvance / 65536 / 100
    return None


def drawable(text: str) -> str:
    def spelled(code: int) -> str:
        return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"

    if text.isascii() and text.isprintable():
        return text
    composed = unicodedata.normalize("NFC", text)
    return "".join(each if _glyph(each, False) else spelled(ord(each)) for each in composed)


def lacking(drawn: Iterable[str]) -> list[str]:
    """The characters that these texts spell out only because no font has them."""
    codes = {int(found[0][2:], 16) for text in drawn for found in _SPELLED.finditer(text)}
    spelled = (chr(code) for code in sorted(codes) if code <= sys.maxunicode)
    return [
        each
        for each in spelled
        if unicodedata.category(each) not in _UNPRINTABLE and not _glyph(each, False)
    ]


def _measured(character: str, style: Style) -> tuple[str, float]:
    file, advance = _glyph(character, style.bold) or ("", 0)
    return file, advance * style.size


def width_of(text: str, style: Style) -> float:
    return sum(_measured(each, style)[1] for each in drawable(text[:_LONGEST_LINE]))


def runs(text: str, style: Style) -> Iterator[tuple[str, str]]:
    """The pieces of a drawable text that have one font, each with the font's file."""
    for file, characters in groupby(text, lambda each: _measured(each, style)[0]):
        yield "".join(characters), file


def _fitting(text: str, style: Style, width: float) -> int:
    """How many of a drawable text's first characters fit."""
    for count, character in enumerate(text[:_LONGEST_LINE]):
        if (width := width - _measured(character, style)[1]) < -1e-6:
            return count
    return min(len(text), _LONGEST_LINE)


def shorten(text: str, style: Style, width: float, *, tail: float = 0.3) -> str:
    """Leaves out the middle, since names often differ only at their ends."""
    if len(text) > 2 * _LONGEST_LINE:
        text = text[:_LONGEST_LINE] + text[-_LONGEST_LINE:]
    text = drawable(text)
    if _fitting(text, style, width) == len(text):
        return text
    if (room := width - width_of("…", style)) <= 0:
        return ""
    end = text[len(text) - _fitting(text[::-1], style, room * tail) :]
    return f"{text[: _fitting(text, style, room - width_of(end, style))]}…{end}"


def wrap(text: str, style: Style, width: float, most: int) -> list[str]:
    rest, lines = drawable(text[: most * _LONGEST_LINE]).strip(), list[str]()
    while rest and len(lines) < most - 1:
        count = max(_fitting(rest, style, width), 1)
        if count < len(rest) and (space := rest.rfind(" ", 0, count + 1)) > count // 2:
            count = space
        lines.append(rest[:count])
        rest = rest[count:].lstrip()
    return [*lines, shorten(rest, style, width, tail=0)] if rest else lines
