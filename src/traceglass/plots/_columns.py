"""Long columns in nameless files, and finding their extremes without reading them through."""

import mmap
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from traceglass.store.cache import cache_folder

Rows = NDArray[np.int64]

_BUILD_ROWS = 1 << 20
_FIRST_NODES_BITS = 6
_SHORTCUT_LEVEL = 4
_ROWS_PER_SLOT = 2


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


def _row_type(most: int) -> np.dtype[Any]:
    return np.dtype(np.uint32 if most < 2**32 else np.int64)


def _room(rows: int, most: int) -> NDArray[Any]:
    """Space on disk for row numbers up to `most`."""
    dtype = _row_type(most)
    with scratch_file() as file:
        file.truncate(rows * dtype.itemsize)
        return np.frombuffer(mmap.mmap(file.fileno(), 0), dtype)


class TimeDirectory:
    """`searchsorted` in sorted ranges of a column, at a cost that does not grow with their length.

    Each range's time is cut into equal slots of a few rows, and the first row of each is noted.
    """

    def __init__(self, times: Rows, ranges: Iterable[tuple[int, int]]) -> None:
        self._times = times
        self._layouts: dict[int, tuple[int, int, int]] = {}
        """By a range's first row: the last one, the log of its slots' length, its first slot."""
        starts, slots = ColumnWriter(_row_type(len(times))), 0
        for first, end in ranges:
            own = times[first:end]
            length = int(own[-1]) - int(own[0])
            shift = min((length * _ROWS_PER_SLOT // len(own)).bit_length(), 63)
            count = (length >> shift) + 1
            for done in range(0, count, _BUILD_ROWS):
                passed = np.arange(done, min(done + _BUILD_ROWS, count)) << shift
                starts.add(first + own.searchsorted(own[0] + passed))
            starts.add(np.array([end]))
            self._layouts[first] = end - 1, shift, slots
            slots += count + 1
        self._starts = starts.finish()

    def first_at_or_after(self, firsts: Sequence[int], wanted: Rows) -> Rows:
        """A matrix, with a line for each range, which goes by its first row, and each time."""
        times = self._times
        last, shift, base = np.array([self._layouts[first] for first in firsts]).T[:, :, None]
        origin = times.take(firsts)[:, None]
        passed = (wanted.clip(origin, times.take(last)) - origin).view(np.uint64)
        slot = base + (passed >> shift.astype(np.uint64)).view(np.int64)
        found = self._starts.take(slot).astype(np.int64)
        size = self._starts.take(slot + 1) - found
        # All the searches take their steps together, so that their waits for memory overlap.
        while size.max() > 1:
            half = size >> 1
            found += half * (times.take(found + half) < wanted)
            size -= half
        return np.asarray(found + (times.take(found) < wanted))


class Extremes:
    """A tournament over a column: level k holds the winning row of each 2^k rows.

    It answers `SELECT arg_max(row, value) WHERE row BETWEEN ...` in a step for each level. Of equal
    values the later row wins. With `has_shortcuts`, it also holds the winner of each run of 2^k
    nodes of one low level. Two such runs cover any range, so no range takes more steps than that.
    """

    def __init__(
        self, values: NDArray[Any], *, smallest: bool = False, has_shortcuts: bool = False
    ) -> None:
        self._values = values
        self._beats = np.less if smallest else np.greater
        self._levels: list[NDArray[Any]] = []
        size = len(values)
        room = _room(size + 64, size)
        while size > 1:
            half = (size + 1) // 2
            winners, room = room[:half], room[half:]
            self._play(winners, partial(self._winners, len(self._levels)), size, 2, 1)
            self._levels.append(winners)
            size = half
        self._runs: NDArray[Any] | None = None
        if has_shortcuts and len(self._levels) >= _SHORTCUT_LEVEL:
            nodes = self._levels[_SHORTCUT_LEVEL - 1]
            size = len(nodes)
            self._runs = _room(size.bit_length() * size, len(values)).reshape(-1, size)
            self._runs[0] = nodes
            for k in range(1, len(self._runs)):
                self._play(self._runs[k], self._runs[k - 1].take, size, 1, 1 << (k - 1))

    def _play(
        self, winners: NDArray[Any], player: Callable[[Rows], Rows], size: int, step: int, gap: int
    ) -> None:
        """Winner i is the better of the players step * i and step * i + gap, of `size`."""
        for first in range(0, len(winners), _BUILD_ROWS):
            left = step * np.arange(first, min(first + _BUILD_ROWS, len(winners)))
            earlier, later = player(left), player(np.minimum(left + gap, size - 1))
            is_earlier = self._beats(self._values[earlier], self._values[later])
            winners[first : first + len(left)] = np.where(is_earlier, earlier, later)

    def _winners(self, level: int, nodes: Rows) -> Rows:
        return self._levels[level - 1][nodes].astype(np.int64) if level else nodes

    def best(self, first: Rows, end: Rows) -> Rows:
        """The winning row of each range. None may be empty."""
        best = end - 1
        values = self._values[best]

        def challenge(ranges: Rows, rows: Rows) -> None:
            new, old = self._values[rows], values[ranges]
            (wins,) = (self._beats(new, old) | ((new == old) & (rows > best[ranges]))).nonzero()
            best[ranges[wins]], values[ranges[wins]] = rows[wins], new[wins]

        waiting, level = np.arange(len(best)), 0
        while len(waiting):
            if level == _SHORTCUT_LEVEL and self._runs is not None:
                k = np.frexp(end - first)[1].astype(np.int64) - 1
                challenge(waiting, self._runs[k, first])
                challenge(waiting, self._runs[k, end - (1 << k)])
                break
            # A node at the edge of a range counts alone if its sibling lies outside.
            for is_alone, nodes in ((first & 1, first), (end & 1, end - 1)):
                (chosen,) = is_alone.nonzero()
                challenge(waiting[chosen], self._winners(level, nodes[chosen]))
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
