"""Gives the trace of generate.py one odd feature: python reshape.py SHAPE FROM TO EVENTS

Each shape is at its full size in a trace of FULL_EVENTS[shape] events, and shrinks with the trace.
"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

_EVENT = re.compile(r'(.*)"pid":(\d+),"tid":(\d+),"ts":([\d.]+),"dur":([\d.]+)(.*"frame":(\d+).*)')
_MONTH_NS = 30 * 86_400 * 10**9


def _fields(event: str) -> tuple[str, ...]:
    match = _EVENT.fullmatch(event)
    assert match
    return match.groups()


def _event(head: str, pid: object, tid: object, start: int, end: int, args: str) -> str:
    ts, dur = (f"{time // 1000}.{time % 1000:03}" for time in (start, end - start))
    return f'{head}"pid":{pid},"tid":{tid},"ts":{ts},"dur":{dur}{args}'


def threads(events: Iterable[str], count: int) -> Iterator[str]:
    """A thread lives for ten spans."""
    seen: Counter[str] = Counter()
    for head, pid, tid, ts, dur, args, _ in map(_fields, events):
        new_tid = int(tid) + seen[tid] // 10 * 100
        seen[tid] += 1
        yield f'{head}"pid":{pid},"tid":{new_tid},"ts":{ts},"dur":{dur}{args}'


def names(events: Iterable[str], count: int) -> Iterator[str]:
    """No two spans have the same name."""
    for number, event in enumerate(events):
        yield event.replace('","cat"', f' {number}","cat"', 1)


def depth(events: Iterable[str], count: int) -> Iterator[str]:
    """Ten threads, on which each span holds the one before."""
    for number, (head, *_, args, _) in enumerate(map(_fields, events)):
        height, tid = divmod(number, 10)
        yield _event(head, 100, tid, 10**10 - 2000 * height, 10**10 + 2000 * height + 9, args)


def argument(events: Iterable[str], count: int) -> Iterator[str]:
    """The first span has 50 bytes of text for each event, in place of as many bytes of events."""
    events, owed = iter(events), 50 * count
    words = " ".join(str(number * 2654435761 % 2**32) for number in range(owed // 8))
    yield next(events).replace('"args":{', f'"args":{{"log":"{words[:owed]}",')
    for event in events:
        if (owed := owed - len(event)) < 0:
            yield event


def reverse(events: Iterable[str], count: int) -> Iterator[str]:
    return reversed(list(events))


def month(events: Iterable[str], count: int) -> Iterator[str]:
    """Spans are a thousand times shorter, and the outermost ones are spread over 30 days."""
    listed = list(events)
    step = _MONTH_NS // max(int(_fields(listed[-1])[-1]), 1)
    for head, pid, tid, ts, dur, args, frame in map(_fields, listed):
        start, length = (int(time.replace(".", "")) for time in (ts, dur))
        shift = int(frame) * step
        yield _event(head, pid, tid, shift + start // 1000, shift + (start + length) // 1000, args)


SHAPES: dict[str, Callable[[Iterable[str], int], Iterator[str]]] = {
    shape.__name__: shape for shape in (threads, names, depth, argument, reverse, month)
}
FULL_EVENTS = dict.fromkeys(SHAPES, 1_000_000) | {"names": 10_000_000}


def main(shape: str, source: Path, target: Path, count: int) -> None:
    with source.open() as lines, target.open("w") as out:
        events = SHAPES[shape]((line.rstrip(",\n") for line in lines if line[0] == "{"), count)
        out.write(f"[\n{next(events)}")
        out.writelines(f",\n{event}" for event in events)
        out.write("\n]\n")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
