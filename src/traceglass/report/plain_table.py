"""Long tables of figures. Rich takes milliseconds for a row, and would wrap a tree's names."""

import shutil
import sys
import textwrap
from collections.abc import Sequence

from traceglass.model.text import printable

_LEAST_NAME_WIDTH = 20
_WANTED_NAME_WIDTH = 40
_DEEPEST_INDENT = 80


def _terminal_width() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def print_text(text: str) -> None:
    """A terminal gets it wrapped between words, with its indent kept."""
    text, width = printable(text), _terminal_width()
    if width:
        indent = " " * (len(text) - len(text.lstrip()))
        text = textwrap.fill(text, width, subsequent_indent=2 * indent, break_on_hyphens=False)
    print(text)


def _shortened(name: str, room: int, *, keep_end: bool) -> str:
    """A name that begins with a path or a namespace is told by its end. Other text is not."""
    if len(name) <= room:
        return name
    tail = 2 * room // 3 if keep_end else 0
    return f"{name[: room - 1 - tail]}…{name[len(name) - tail :]}"


def _longest(names: Sequence[str], depths: Sequence[int]) -> int:
    return max(2 * depth + len(name) for name, depth in zip(names, depths, strict=True))


def _fitted(
    names: Sequence[str], depths: Sequence[int], room: int | None, *, keep_end: bool
) -> list[str]:
    """Indents take at most a third of the room; past that, a row gives its depth as a number."""
    deepest, step = _DEEPEST_INDENT, 2
    if room and _longest(names, depths) > room:
        deepest = room // 3
        step = 2 if 2 * max(depths) <= deepest else 1
    fitted = []
    for name, depth in zip(names, depths, strict=True):
        indent = " " * (step * depth) if step * depth <= deepest else f"{' ' * deepest}[{depth}] "
        if room:
            name = _shortened(name, room - len(indent), keep_end=keep_end)
        fitted.append(indent + name)
    return fitted


def print_table(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    *,
    depths: Sequence[int] | None = None,
    spare: Sequence[int] = (),
) -> None:
    """The figures come first, and the last column holds the name, indented by its depth.

    To make room for the names, a narrow terminal gives up the `spare` columns in that order.
    """
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    are_calls = depths is not None
    depths = [0, *(depths or [0] * len(rows))]
    names = [line.pop() for line in lines]
    widths = {at: max(map(len, column)) for at, column in enumerate(zip(*lines, strict=True))}
    room, left_out = _terminal_width(), []
    if room:
        room -= sum(widths.values()) + 2 * len(widths)
        wanted = min(_longest(names, depths), _WANTED_NAME_WIDTH)
        for at in spare:
            if room < wanted:
                room += widths.pop(at) + 2
                left_out.append(at)
        room = max(room, _LEAST_NAME_WIDTH)
    names = _fitted(names, depths, room, keep_end=are_calls)
    for number, (cells, name) in enumerate(zip(lines, names, strict=True)):
        line = "  ".join([*(cells[at].rjust(width) for at, width in widths.items()), name]).rstrip()
        print(f"\x1b[1m{line}\x1b[0m" if room and number == 0 else line)
    if left_out:
        print_text(f"A wider terminal also shows {', '.join(header[i] for i in sorted(left_out))}.")
