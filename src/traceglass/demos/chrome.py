"""A generated Chrome trace of a game that stutters, and is killed in its last frame."""

import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_FRAMES = 600
_FRAME_US = 16_667
_WORKERS = 4
_GAME, _GPU = 4100, 4180
_ASSETS = ["forest.mesh", "river.texture", "castle.mesh", "sky.cubemap", "wolf.animation"]


class _Thread:
    def __init__(self, trace: "_Trace", pid: int, tid: int, name: str) -> None:
        self.now = 0.0
        self._trace = trace
        self._ids = {"pid": pid, "tid": tid}
        self.emit("M", "thread_name", args={"name": name})

    def emit(self, phase: str, name: str, **fields: Any) -> None:
        self._trace.events.append(
            {"ph": phase, "name": name, "ts": round(self.now, 3), **self._ids, **fields}
        )

    @contextmanager
    def span(self, name: str, **args: Any) -> Iterator[None]:
        self.emit("B", name, args=args)
        self.now += self._trace.about(4)
        yield
        self.now += self._trace.about(4)
        self.emit("E", name)
        self.now += self._trace.about(2)

    def work(self, name: str, microseconds: float, **args: Any) -> None:
        with self.span(name, **args):
            self.now += self._trace.about(microseconds)

    def wait_until(self, time: float) -> None:
        self.now = max(self.now, time)


class _Trace:
    def __init__(self) -> None:
        self.events: list[dict[str, Any]] = []
        self.random = random.Random(7)
        self.main = _Thread(self, _GAME, _GAME, "Main")
        self.render = _Thread(self, _GAME, _GAME + 1, "Render")
        self.workers = [_Thread(self, _GAME, _GAME + 2 + i, f"Worker {i}") for i in range(_WORKERS)]
        self.gpu = _Thread(self, _GPU, _GPU, "Graphics queue")
        self.main.emit("M", "process_name", args={"name": "game"})
        self.gpu.emit("M", "process_name", args={"name": "GPU"})
        self.heap = 180.0
        self.flows = 0

    def about(self, value: float) -> float:
        return value * self.random.lognormvariate(0, 0.22)

    def flow(self, name: str, source: _Thread, target: _Thread) -> None:
        """An arrow from the open span of `source` to the next span of `target`."""
        self.flows += 1
        source.emit("s", name, id=self.flows)
        target.wait_until(source.now + self.about(30))
        target.emit("f", name, id=self.flows)

    def frame(self, number: int) -> None:
        main = self.main
        with main.span("Frame", frame=number):
            main.work("Input", 250)
            with main.span("Update"):
                self.physics(bodies=300 + abs(number % 240 - 120) * 3)
                with main.span("Scripts"):
                    for _ in range(6):
                        main.work(self.random.choice(["Pathfind", "Think", "Animate"]), 380)
                    self.allocate()
            if number % 90 == 20:
                self.load_asset(number)
            with main.span("Cull and submit"):
                main.work("Frustum cull", 900)
                self.flow("commands", main, self.render)
        self.draw()
        main.wait_until((main.now // _FRAME_US + 1) * _FRAME_US)

    def physics(self, bodies: int) -> None:
        with self.main.span("Physics", bodies=bodies):
            with self.main.span("Broad phase"):
                self.main.work("Sort boxes", bodies * 1.5)
                for worker in self.workers:
                    self.flow("job", self.main, worker)
            for worker in self.workers:
                with worker.span("Solve islands"):
                    for island in range(5):
                        with worker.span("Island", island=island):
                            worker.work("Contacts", bodies * 0.5)
                            worker.work("Integrate", bodies * 0.6)
            with self.main.span("Wait for workers"):
                self.main.wait_until(max(worker.now for worker in self.workers))
        self.main.emit("C", "Rigid bodies", args={"value": bodies})

    def allocate(self) -> None:
        self.heap += self.about(1.1)
        if self.heap > 330:
            with self.main.span("Collect garbage", heap_mb=round(self.heap)):
                self.main.work("Mark", 24_000)
                self.main.work("Sweep", 11_000)
            self.main.emit("i", "Missed frame")
            self.heap = self.about(170)
        self.main.emit("C", "Heap (MB)", args={"value": round(self.heap, 1)})

    def load_asset(self, number: int) -> None:
        identity = {"cat": "assets", "id": number}
        self.main.emit("b", "Load asset", args={"file": self.random.choice(_ASSETS)}, **identity)
        self.main.emit("e", "Load asset", ts=round(self.main.now + self.about(400_000)), **identity)

    def draw(self) -> None:
        passes = {"Shadows": 5, "Opaque": 12, "Transparent": 4, "Post-process": 2}
        with self.render.span("Record commands"):
            for name, draws in passes.items():
                with self.render.span(name):
                    for _ in range(draws):
                        self.render.work("Draw", 260, triangles=self.random.randrange(90_000))
            self.flow("submit", self.render, self.gpu)
        with self.gpu.span("Execute"):
            for name, draws in passes.items():
                self.gpu.work(f"{name} pass", draws * 430)


def make(folder: Path) -> Path:
    trace = _Trace()
    for number in range(_FRAMES):
        trace.frame(number)
    trace.main.emit("B", "Frame", args={"frame": _FRAMES})
    trace.main.work("Input", 250)
    trace.main.emit("B", "Save game")
    path = folder / "game.json"
    path.write_text(json.dumps({"traceEvents": trace.events}))
    return path
