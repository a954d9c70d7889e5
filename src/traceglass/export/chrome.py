"""Chrome JSON: the keys beside the events, and parts that each cover a stretch of time."""

import json
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np

from traceglass.export.feeding import Fed, Feeder, metadata_of, wall_clock_of_zero
from traceglass.export.output import Sink, part_name, sink_into
from traceglass.model.errors import UsageError
from traceglass.model.sizes import parse_size

# chrome://tracing reads a file into one string, and is known to fail from 256 MiB on.
DEFAULT_PART_BYTES = 200 * 10**6
_SMALLEST_PART_BYTES = 10**4
_BYTES_BESIDE_TEXT = 100  # of an event: a guess, which need only be near
_MARKS_IN_A_PART = 100


class _TooLargeError(Exception):
    pass


def parse_part_size(given: int | str) -> int:
    if (size := parse_size(given)) < _SMALLEST_PART_BYTES:
        raise UsageError(f"{given!r} is no size for a part. Give 10kB or more, as in 100MB")
    return size


def write_file(
    feeder: Feeder, sink: Sink, scratch: Path, begins: tuple[int, int] | None = None
) -> Fed:
    fed = feeder.write(sink, scratch, begins)
    keys: dict[str, object] = {"displayTimeUnit": "ns"}
    if (zero := wall_clock_of_zero(feeder.timeline)) is not None:
        keys["baseTimeNanoseconds"] = zero
    if (not begins or begins[0] <= feeder.timeline.start) and (
        found := metadata_of(feeder.timeline)
    ):
        keys["otherData"] = found
    # Perfetto cannot find the end of a string whose last byte is a backslash.
    text = json.dumps(keys).replace("\\\\", "\\u005c")
    sink(f",\n{text[1:]}\n".encode())
    return fed


def _likely_edges(feeder: Feeder, limit: int) -> list[int]:
    """Marks the time of a row for every so many bytes, and cuts after so many marks."""
    step, total, marks = limit // _MARKS_IN_A_PART, 0, [np.zeros(0, np.int64)]
    for stream in feeder.streams:
        for batch in feeder.reader.batches(stream, with_args=True):
            names = feeder.reader.dictionary.name_sizes[batch.site]
            sums = total + np.cumsum(_BYTES_BESIDE_TEXT + names + batch.args_end - batch.args_start)
            marks.append(np.repeat(batch.ts, np.diff(sums // step, prepend=total // step)))
            total = int(sums[-1])
    inner = np.sort(np.concatenate(marks))[_MARKS_IN_A_PART::_MARKS_IN_A_PART].tolist()
    return sorted({feeder.timeline.start, *inner, feeder.timeline.end + 1})


def _write_part(feeder: Feeder, draft: Path, begins: tuple[int, int], limit: int) -> Fed:
    size = 0
    with sink_into(draft, feeder.timeline.threads) as sink:

        def put(piece: bytes) -> None:
            nonlocal size
            if (size := size + len(piece)) > limit and begins[1] - begins[0] > 1:
                raise _TooLargeError
            sink(piece)

        fed = write_file(feeder, put, draft.parent, begins)
    fed.omissions["oversized"] = size > limit
    return fed


def write_parts(feeder: Feeder, path: Path, limit: int) -> tuple[list[Path], Counter[str]]:
    """Each row is in the part in which it begins. The limit holds before any packing."""
    drafts: list[Path] = []
    omissions: Counter[str] = Counter()
    waiting = list(pairwise(_likely_edges(feeder, limit)))[::-1]
    while waiting:
        start, end = waiting.pop()
        draft = path.with_name(part_name(path, len(drafts) + 1))
        with suppress(_TooLargeError):
            fed = _write_part(feeder, draft, (start, end), limit)
            if fed.rows or not drafts:
                drafts.append(draft)
                omissions += fed.omissions
            continue
        waiting += [((start + end) // 2, end), (start, (start + end) // 2)]
    return drafts, omissions
