"""Random traces that have every kind of row, and a way to export them in this process."""

import random

from support import event, span

import traceglass as tg
from traceglass.export import Export

NAMES = ["draw", "a;b", 'say "hi"\\', "größe ✓", "=cmd()", "two\nlines", "struct", "f[int]"]
VALUES = [0, -7, 2**63 + 1, 1.5, True, None, "", "é\n", [], {}, [1, ["x"]], {"k": {"n": 2}}]
EPOCH = 1_700_000_000_000_000_123


def export(source, path, *, opening=None, **options):
    """Gives the files, and the counts of what was left out."""
    sources = source if isinstance(source, list) else [source]
    with tg.open(*sources, **(opening or {})) as trace:
        done = Export(path, inputs=sources, **options).write(trace._timeline)
    return done.files, {each.code: each.count for each in done.omissions}


def microseconds(nanoseconds):
    return f"{nanoseconds // 1000}.{nanoseconds % 1000:03}"


def random_events(seed, *, start=EPOCH, overlaps=False, frames=6):
    rng = random.Random(seed)
    events, leaves = [], []

    def details():
        args = {rng.choice(NAMES): rng.choice(VALUES) for _ in range(rng.randrange(3))}
        return {"cat": rng.choice(["io", "gpu"]), "args": args}

    def call(ids, ts, end, depth):
        events.append(span(rng.choice(NAMES), ts, end - ts, **ids, **details()))
        inner = sorted(
            rng.sample(range(ts, end + 1), min(rng.choice([0, 2, 4]), end - ts) // 2 * 2)
        )
        if depth == 3 or not inner:
            return leaves.append((ts, end, ids))
        for first, last in zip(inner[::2], inner[1::2], strict=True):
            call(ids, first, last, depth + 1)
        return None

    for pid, tid in [(1, 1), (1, 2), (7, 8)]:
        ids = {"pid": pid, "tid": tid}
        events.append(event("M", "thread_name", args={"name": f"worker {tid}"}, **ids))
        events.append(event("M", "process_name", args={"name": f"app {pid}"}, **ids))
        for frame in range(frames):
            ts = start + frame * 10_000
            call(ids, ts, ts + rng.randrange(1000, 9000), 0)
            if overlaps and rng.random() < 0.5:
                events.append(span("late", ts + 1, 9500, **ids))
            events.append(event("i", rng.choice(NAMES), ts + 9700, **ids, **details()))
            events.append(event("C", "level", ts + tid, args={"value": rng.random()}, **ids))
            events.append(event("P", "", ts + 5, sf=rng.randrange(1, 4), **ids))
            key = {"id": f"{tid}.{frame}", "cat": "net", **ids}
            events.append(event("b", "request", ts + tid, **key))
            events.append(event("e", "request", ts + rng.randrange(100, 40_000), **key))
        events.append(event("B", "stuck", start + frames * 10_000, **ids))
    long_ones = sorted((leaf for leaf in leaves if leaf[1] - leaf[0] > 4), key=lambda leaf: leaf[0])
    for number in range(4):
        first, second = (long_ones[i] for i in sorted(rng.sample(range(len(long_ones)), 2)))
        if first[0] < second[0]:
            for phase, (ts, _, ids) in (("s", first), ("f", second)):
                events.append(event(phase, "hand", ts + 2, id=number, cat="flow", bp="e", **ids))
    for each in events:
        each.update({key: microseconds(each[key]) for key in ("ts", "dur") if key in each})
    stacks = {1: {"name": "main"}, 2: {"name": "run", "parent": 1}, 3: {"name": "io", "parent": 2}}
    return {"traceEvents": events, "stackFrames": stacks}
