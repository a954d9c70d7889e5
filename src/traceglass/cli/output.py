from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from traceglass.model.errors import UsageError
from traceglass.model.paths import user_path
from traceglass.model.text import printable
from traceglass.report.csv_cells import csv_cell

if TYPE_CHECKING:
    import pyarrow as pa


def say(text: str, keep: str = "") -> None:
    """Tells the user, on stderr. Only the control characters in `keep` reach the terminal."""
    print(printable(text, keep), file=sys.stderr)


def named_after(traces: Sequence[str], suffix: str, verb: str) -> Path:
    """The output's name where none is given: that of the one trace, in the current folder."""
    if len(traces) != 1 or traces[0] == "-":
        raise UsageError(
            f"give the traces, and name the output: traceglass {verb} TRACE -o NAME{suffix}"
        )
    name = re.sub(r"\.(gz|xz|zst|bz2)$", "", user_path(traces[0]).resolve().name)
    return Path(Path(name).stem + suffix)


def write_data(pieces: Iterable[bytes]) -> None:
    """Writes JSON or CSV: as it is to a file or a pipe, and harmless to a terminal."""
    is_terminal = sys.stdout.isatty()
    for piece in pieces:
        sys.stdout.buffer.write(printable(piece.decode(), "\n").encode() if is_terminal else piece)


def _cell(value: object) -> str:
    if isinstance(value, list | dict):
        value = json.dumps(value)
    return csv_cell(value) if isinstance(value, str) else "" if value is None else str(value)


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """For rows that are Python values already. Lists and dicts become JSON."""
    sys.stdout.flush()
    for part in ([header], rows):
        write_data(f"{','.join(map(_cell, row))}\n".encode(errors="replace") for row in part)


def write_records(rows: Iterable[Mapping[str, object]], header: Sequence[str] = ()) -> None:
    """As CSV, under the keys of the first row; or under `header` if there is none."""
    rows = iter(rows)
    first = list(islice(rows, 1))
    write_csv(list(first[0]) if first else header, (list(r.values()) for r in chain(first, rows)))


def write_array(rows: Iterable[object]) -> None:
    """As JSON, with a row on each line."""
    count = 0
    sys.stdout.write("[")
    for count, row in enumerate(rows, 1):
        sys.stdout.write(f"{',' * (count > 1)}\n{json.dumps(row)}")
    sys.stdout.write("\n]" if count else "]")


def write_table(table: pa.Table, output_format: str) -> None:
    """As CSV, or as one JSON array of objects."""
    rows = (row for batch in table.to_batches(4096) for row in batch.to_pylist())
    if output_format == "csv":
        write_records(rows, table.column_names)
    else:
        write_array(rows)
        print()
