"""Long tables of figures. Rich takes milliseconds for a row, and would wrap a tree's names."""

import shutil
import sys
from collections.abc import Sequence

from traceglass.model.text import printable

_LEAST_NAME_WIDTH = 30


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """The figures come first, and the last column holds the name. A terminal cuts it to fit."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)][:-1]
    is_terminal = sys.stdout.isatty()
    room = shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths)
    room = max(room, _LEAST_NAME_WIDTH)
    for number, (*figures, name) in enumerate(lines):
        if is_terminal and len(name) > room:
            name = name[: room - 1] + "…"
        line = "  ".join([*map(str.rjust, figures, widths), name]).rstrip()
        print(f"\x1b[1m{line}\x1b[0m" if is_terminal and number == 0 else line)
