import csv
import sys
from collections.abc import Iterable, Sequence

from traceglass.model.text import printable


def write_data(pieces: Iterable[bytes]) -> None:
    """Writes JSON or CSV: as it is to a file or a pipe, and harmless to a terminal."""
    is_terminal = sys.stdout.isatty()
    for piece in pieces:
        sys.stdout.buffer.write(printable(piece.decode(), "\n").encode() if is_terminal else piece)


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """For a few rows. Text that a spreadsheet would run as a formula gets an apostrophe."""

    def guarded(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = printable(value) if sys.stdout.isatty() else value
        return f"'{text}" if text.startswith(tuple("=+-@\t\r")) else text

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([header, *(map(guarded, row) for row in rows)])
