"""Pipelines that run in simulated time, with threads, queues and back-pressure as GStreamer has."""

import heapq
import random
from collections import deque
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import NamedTuple

MS = 1_000_000
SECOND = 1000 * MS
FOREVER = 10**9


@dataclass(eq=False)
class Node:
    name: str
    type: str
    cost: object = 0.05  # milliseconds for each buffer, or a function of its number
    limit: int = 0
    is_leaky: bool = False
    is_clocked: bool = False  # a live source, or a sink that syncs
    followers: list = field(default_factory=list)
    held: deque = field(default_factory=deque)
    last_entry: int = 0
    dropped: int = 0

    def pad(self, follower):
        return f"src_{self.followers.index(follower)}" if self.type == "GstTee" else "src"


def source(cost=0.1, live=True):
    return Node("cam", "GstVideoTestSrc", cost, is_clocked=live)


def element(name, cost):
    return Node(name, "GstIdentity", cost)


def queue(name, limit=6, leaky=False):
    return Node(name, "GstQueue", limit=limit, is_leaky=leaky)


def sink(name="out", cost=0.05, sync=False):
    return Node(name, "GstFakeSink", cost, is_clocked=sync)


def tee(name, *branches):
    return Node(name, "GstTee", followers=[chain(*branch) for branch in branches])


def chain(*nodes):
    for before, after in pairwise(nodes):
        before.followers.append(after)
    return nodes[0]


class Push(NamedTuple):
    ts: int
    thread: int
    node: Node
    to: Node
    pts: int
    born: int  # when the source pushed this buffer
    entered: int  # when it entered the node
    last_entry: int  # when any buffer last did
    level: int


class Simulation:
    def __init__(self, nodes, fps=30, buffers=150, seed=0):
        self.source, self.period = chain(*nodes), round(SECOND / fps)
        self.nodes = [self.source]
        for node in self.nodes:
            self.nodes += node.followers
        self.pushes, self.now, self._random = [], 20 * MS, random.Random(seed)
        threads = [self._produce(buffers)]
        threads += [self._drain(node) for node in self.nodes if node.limit]
        self._run(threads)

    def _run(self, threads):
        """A thread yields how long it sleeps, or None to wait for another thread's next step."""
        order, waiting = count(), []
        ready = [(self.now, next(order), thread) for thread in threads]
        while ready and ready[0][0] < 3600 * SECOND:
            self.now, _, thread = heapq.heappop(ready)
            sleep = next(thread, "done")
            if sleep is None:
                waiting.append(thread)
            elif sleep != "done":
                heapq.heappush(ready, (self.now + sleep, next(order), thread))
                while waiting:
                    wake = self.now + self._random.randrange(30_000, 200_000)
                    heapq.heappush(ready, (wake, next(order), waiting.pop()))
        self.end = self.now + 5 * SECOND * bool(ready)

    def _cost(self, node, number):
        cost = node.cost(number) if callable(node.cost) else node.cost
        return round(cost * MS * self._random.uniform(0.97, 1.03))

    def _produce(self, buffers):
        start = self.now
        for number in range(buffers):
            if self.source.is_clocked:
                yield max(0, start + number * self.period - self.now)
            yield self._cost(self.source, number)
            yield from self._push(self.source, self.source, number, self.now, self.now)

    def _drain(self, node):
        while True:
            while not node.held:
                yield None
            buffer = node.held.popleft()
            yield 20_000
            yield from self._push(node, node, *buffer)

    def _push(self, head, node, number, born, entered):
        thread, pts = 0x1000 + self.nodes.index(head), number * self.period
        for to in node.followers:
            state = born, entered, node.last_entry, len(node.held)
            self.pushes.append(Push(self.now, thread, node, to, pts, *state))
            to.last_entry = at = self.now
            yield 40_000  # the tracers write
            if to.limit:
                if to.is_leaky and len(to.held) >= to.limit:
                    to.held.popleft()
                    to.dropped += 1
                while len(to.held) >= to.limit:
                    yield None
                to.held.append((number, born, at))
                yield 1000
                continue
            if to.is_clocked:
                yield max(0, 100 * MS + pts - self.now)
            yield self._cost(to, number)
            yield from self._push(head, to, number, born, at)
