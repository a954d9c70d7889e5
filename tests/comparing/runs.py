"""Simulated runs."""

import random

from gstreamer.simulation import Simulation, element, queue, sink, source
from gstreamer.writers import write_run
from support import span

HOSTILE = "a|b`c <img src=x> [x](y) **z** @all \\| &amp; \x1b[31m\n]]>\uffff"


def frames(seed, *, slow=1.0, speed=1.0, extra="Audio", count=60):
    """`Mesh` is called from two places, and `slow` scales it only under `Shadows`."""
    rng, events, now = random.Random(seed), [], 0

    def call(name, own, *children):
        nonlocal now
        began = now
        now += round(own * speed * rng.lognormvariate(0, 0.05))
        for child in children:
            call(*child)
        events.append(span(name, began, now - began))

    for _ in range(count):
        drawing = ("Draw", 900, ("Mesh", 500)), ("Shadows", 700, ("Mesh", 500 * slow))
        call("Frame", 300, ("Physics", 3000), ("Input", 200), *drawing, (extra, 400))
        now += 1000
    return events


def pipeline(folder, form, detect=5, seed=0):
    nodes = [source(), queue("q"), element("detect", detect), element("draw", 2), sink("display")]
    folder.mkdir()
    return write_run(Simulation(nodes, buffers=90, seed=seed), form, folder)
