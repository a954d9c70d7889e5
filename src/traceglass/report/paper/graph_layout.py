"""Places a graph's nodes on a grid, from left to right, and wraps it like text."""

from collections.abc import Sequence
from typing import NamedTuple


class Cell(NamedTuple):
    band: int
    """Which part of the wrapped graph it is in."""
    row: int
    """Counted through all bands."""
    column: int


def _in_flow_order(names: Sequence[str], followers: dict[str, list[str]]) -> list[str]:
    """Each node after all that feed it. A link that closes a loop does not count."""
    fed = {name for some in followers.values() for name in some}
    waiting = [(name, False) for name in (*names, *(n for n in names if n not in fed))]
    seen, finished = set(), []
    while waiting:
        name, is_done = waiting.pop()
        if is_done:
            finished.append(name)
        elif name not in seen:
            seen.add(name)
            waiting += [(name, True), *((each, False) for each in followers[name])]
    return finished[::-1]


def place(names: Sequence[str], links: Sequence[tuple[str, str]], columns: int) -> dict[str, Cell]:
    """A branch keeps its feeder's row if that is free, so chains are straight."""
    followers: dict[str, list[str]] = {name: [] for name in names}
    feeders: dict[str, list[str]] = {name: [] for name in names}
    for giver, taker in links:
        followers[giver].append(taker)
        feeders[taker].append(giver)
    spots: dict[str, tuple[int, int]] = {}
    row_ends: list[int] = []
    for name in _in_flow_order([n for n in names if followers[n] or feeders[n]], followers):
        before = [spots[each] for each in feeders[name] if each in spots]
        column = max((each for _, each in before), default=-1) + 1
        row = min((row for row, end in before if row_ends[row] == end), default=len(row_ends))
        row_ends[row : row + 1] = [column]
        spots[name] = row, column
    first_free = (max(row_ends, default=-1) // columns + 1) * columns
    for number, name in enumerate([name for name in names if name not in spots]):
        spots[name] = number // columns, first_free + number % columns
    used = sorted({(column // columns, row) for row, column in spots.values()})
    numbers = {each: number for number, each in enumerate(used)}
    return {
        name: Cell(column // columns, numbers[column // columns, row], column % columns)
        for name, (row, column) in spots.items()
    }
