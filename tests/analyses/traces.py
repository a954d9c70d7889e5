"""Traces for the analyses. Chrome's times are microseconds; OpenCV's are nanoseconds."""

import re
from dataclasses import dataclass, field

from support import event, span, write

US, MS = 1000, 1000_000


def dicts(result):
    return result.arrow().to_pylist()


def outline(result, *columns):
    """Each row as its indented name and then some figures."""
    return [("." * row["depth"] + row["name"], *map(row.get, columns)) for row in dicts(result)]


def calls(text, start=0, **fields):
    """Spans from "a(b c:5) d", one after another. Each takes 1 µs itself, or as after its colon."""
    events, stack, now = [], [], start
    for name, own, opens, closes in re.findall(r"(\w+)(?::(\d+))?(\()?|(\))", text):
        if closes:
            name, began = stack.pop()
        else:
            began = now
            now += int(own or 1)
        if opens:
            stack.append((name, began))
        else:
            events.append(span(name, began, now - began, **fields))
    return events[::-1]


def thread_name(name, tid=1):
    return event("M", "thread_name", tid=tid, args={"name": name})


def random_calls(rng, threads=2, names="abcd", roots=8):
    """Recursion, calls of no length, and a thread or two that stop inside a call."""
    events = []

    def call(tid, now, depth, is_open):
        name, began = rng.choice(names), now
        events.append(event("B", name, began, tid=tid))
        children = rng.randrange(4 if depth < 4 else 1)
        for child in range(children):
            now = call(tid, now + rng.randrange(3), depth + 1, is_open and child == children - 1)
        now += rng.choice([0, 1, 2, 5, 40])
        if not is_open:
            events.append(event("E", name, now, tid=tid))
        return now

    for tid in range(1, threads + 1):
        now = 0
        for root in range(roots):
            now = call(tid, now + rng.randrange(9), 0, root == roots - 1 and rng.random() < 0.4)
    return events


def game(frames=40, slow=25, name="Frame"):
    """A frame every 16 ms. In one, a shader is compiled."""
    events, now = [thread_name("Game"), thread_name("Loader", 2)], 0
    for number in range(frames):
        hitch = " Compile:45000" if number == slow else ""
        frame = calls(
            f"{name}:100(Physics:{3000 + number}(Solve:1000) Draw:5000(Mesh:400 Mesh:400{hitch}))",
            now,
        )
        events += frame + calls("Read:2000", now + 500, tid=2)
        now += max(16_000, frame[0]["dur"] + 100)
    return events


def sampled(stacks):
    """A Chrome trace with a sample each microsecond, from stacks such as "main a b"."""
    frames = {}
    for stack in stacks:
        names = stack.split()
        for depth, name in enumerate(names):
            parent = {"parent": " ".join(names[:depth])} if depth else {}
            frames[" ".join(names[: depth + 1])] = {"name": name} | parent
    samples = [{"ts": i, "pid": 1, "tid": 1, "sf": stack} for i, stack in enumerate(stacks)]
    return {"traceEvents": [], "stackFrames": frames, "samples": samples}


@dataclass
class Region:
    """Of OpenCV. Its children may be on any thread."""

    name: str
    ts: int
    dur: int
    children: list = field(default_factory=list)
    thread: int = 0
    is_ipp: bool = False
    end_fields: str = ""


def write_opencv(folder, regions):
    places, lines, numbers = {}, {}, {}

    def add(region, parent):
        thread, end = region.thread, region.ts + region.dur
        place = places.setdefault((region.name, region.is_ipp), len(places) + 1)
        number = numbers[thread] = numbers.get(thread, 0) + 1
        far = f",parentThread={parent[0]},parent={parent[1]}" if parent[0] != thread else ""
        lines.setdefault(thread, []).append(f"b,{thread},{region.ts},{place},{number}{far}")
        for child in region.children:
            add(child, (thread, number))
        more = region.end_fields + f",tIPP={region.dur}" * region.is_ipp
        lines[thread].append(f"e,{thread},{end},{place},{number},{region.dur}{more}")

    for region in regions:
        add(region, (region.thread, 0))
    header = ["#description: OpenCV trace file", "#version: 1.0"]
    for thread, own in lines.items():
        write(folder / f"run-{thread:03}.txt", "\n".join([*header, *own, ""]))
    main = [f"#thread file: run-{thread:03}.txt" for thread in lines]
    main += [
        f'l,{place},"cv.cpp",{place},"{name}",{0x10000 if is_ipp else 1:#x}'
        for (name, is_ipp), place in places.items()
    ]
    return write(folder / "run.txt", "\n".join([*header, *main, ""]))


def parallel_loop(ts, dur, bodies, inside=lambda ts, dur, thread: []):
    """`bodies` gives the length of each thread's one body."""
    children = [
        Region("body", ts, each, inside(ts, each, thread), thread)
        for thread, each in enumerate(bodies)
    ]
    return Region("parallel_for", ts, dur, children)
