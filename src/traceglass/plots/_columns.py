"""Long columns in nameless files, and finding their extremes without reading them through."""

import mmap
import tempfile
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from traceglass.store.cache import cache_folder

Rows = NDArray[np.int64]

_BUILD_ROWS = 1 << 20
_FIRST_NODES_BITS = 6


def scratch_file() -> IO[bytes]:
    """In the cache, since the temporary folder may be memory."""
    return tempfile.TemporaryFile(dir=cache_folder())


def mapped(file: IO[bytes]) -> mmap.mmap | bytes:
    """Closes the file, and gives what was written to it."""
    with file:
        file.flush()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.tell() else b""


class ColumnWriter:
    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype)
        self._file = scratch_file()

    def add(self, values: NDArray[Any]) -> None:
        self._file.write(np.ascontiguousarray(values).astype(self._dtype, copy=False).data)

    def finish(self) -> NDArray[Any]:
        return np.frombuffer(mapped(self._file), self._dtype)


class Extremes:
    """A tournament over a column: level k holds the winning row of each 2^k rows.

    It answers `SELECT arg_max(row, value) WHERE row BETWEEN ...` in a step for each level. Of equal
    values the later row wins.
    """

    def __init__(self, values: NDArray[Any], *, smallest: bool = False) -> None:
        self._values = values
        self._beats = np.less if smallest else np.greater
        self._levels: list[NDArray[Any]] = []
        size = len(values)
        if size < 2:
            return
        dtype = np.dtype(np.uint32 if size < 2**32 else np.int64)
        with scratch_file() as file:
            file.truncate((size + 64) * dtype.itemsize)
            room = np.frombuffer(mmap.mmap(file.fileno(), 0), dtype)
        while size > 1:
            half = (size + 1) // 2
            winners, room = room[:half], room[half:]
            for first in range(0, half, _BUILD_ROWS):
                left = 2 * np.arange(first, min(first + _BUILD_ROWS, half))
                earlier = self._winners(len(self._levels), left)
                later = self._winners(len(self._levels), np.minimum(left + 1, size - 1))
                is_earlier = self._beats(values[earlier], values[later])
                winners[first : first + len(left)] = np.where(is_earlier, earlier, later)
            self._levels.append(winners)
            size = half

    def _winners(self, level: int, nodes: Rows) -> Rows:
        return self._levels[level - 1][nodes].astype(np.int64) if level else nodes

    def best(self, first: Rows, end: Rows) -> Rows:
        """The winning row of each range. None may be empty."""
        best = end - 1
        values = self._values[best]
        waiting, level = np.arange(len(best)), 0
        while len(waiting):
            # A node at the edge of a range counts alone if its sibling lies outside.
            for is_alone, nodes in ((first & 1, first), (end & 1, end - 1)):
                (chosen,) = is_alone.nonzero()
                ranges, rows = waiting[chosen], self._winners(level, nodes[chosen])
                new, old = self._values[rows], values[ranges]
                wins = self._beats(new, old) | ((new == old) & (rows > best[ranges]))
                best[ranges[wins]], values[ranges[wins]] = rows[wins], new[wins]
            first, end, level = (first + 1) >> 1, end >> 1, level + 1
            (going,) = (first < end).nonzero()
            waiting, first, end = waiting[going], first[going], end[going]
        return best

    def at_least(self, first: int, end: int, least: int, limit: int) -> Rows | None:
        """The rows of a range whose value reaches `least`; None if there are more than `limit`."""
        if first >= end:
            return np.empty(0, np.int64)
        top = max((end - first).bit_length() - _FIRST_NODES_BITS, 0)
        nodes = np.arange(first >> top, ((end - 1) >> top) + 1)
        for level in range(top, -1, -1):
            if level < top:
                nodes = (2 * nodes[:, None] + (0, 1)).ravel()
                nodes = nodes[(nodes >= first >> level) & (nodes <= (end - 1) >> level)]
            nodes = nodes[self._values[self._winners(level, nodes)] >= least]
            # The nodes at the two edges may owe their place to rows outside the range.
            if not 0 < len(nodes) <= limit + (2 if level else 0):
                return None if len(nodes) else nodes
        return nodes
