"""Writes the Chrome trace that the benchmarks read: python generate.py PATH EVENTS

It is a bare array of complete events, about 130 bytes each, with two arguments. 64 threads in 4
processes run call trees up to 6 deep. Durations are log-normal, to the nanosecond. As in real
tracers, a span is written when it ends, so children come first and threads interleave.
"""

import random
import sys
from pathlib import Path

THREADS = 64
MAX_DEPTH = 5
VERBS = [
    "decode",
    "filter",
    "upload",
    "parse",
    "encode",
    "merge",
    "resize",
    "solve",
    "hash",
    "sync",
]
NOUNS = ["frame", "tile", "batch", "mesh", "block", "row", "node", "page", "chunk", "layer"]
CATEGORIES = ["cpu", "io", "gpu", "net"]


def main(path: Path, total: int) -> None:
    rng = random.Random(1)
    labels = [
        f'"name":"{verb}_{noun}","cat":"{rng.choice(CATEGORIES)}"'
        for verb in VERBS
        for noun in NOUNS
    ]
    durations = [int(rng.lognormvariate(8.5, 1.1)) + 1 for _ in range(1 << 16)]
    lines: list[str] = []
    left = total

    def call(ids: str, label: int, start: int, depth: int, frame: int) -> int:
        nonlocal left
        left -= 1
        now = start + durations[rng.getrandbits(16)]
        for _ in range(rng.randrange(7 - depth) if depth < MAX_DEPTH else 0):
            if left > 0:
                callee = (label * 7 + rng.randrange(4) + 1) % len(labels)
                now = call(ids, callee, now, depth + 1, frame) + durations[rng.getrandbits(16)] // 8
        dur = now - start
        lines.append(
            f'{{"ph":"X",{labels[label]},{ids},"ts":{start // 1000}.{start % 1000:03},'
            f'"dur":{dur // 1000}.{dur % 1000:03},'
            f'"args":{{"frame":{frame},"bytes":{rng.randrange(1, 1024) * 64}}}}}'
        )
        return now

    threads = [f'"pid":{100 + i // 16},"tid":{1000 + i}' for i in range(THREADS)]
    clocks = [1_000_000_000] * THREADS
    with path.open("w") as out:
        frame = 0
        while left > 0:
            for index, ids in enumerate(threads):
                if left > 0:
                    clocks[index] = call(ids, index % 8, clocks[index], 0, frame) + 20_000
            out.write(("[\n" if frame == 0 else ",\n") + ",\n".join(lines))
            lines.clear()
            frame += 1
        out.write("\n]\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
