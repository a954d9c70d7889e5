"""Lasting limits on the rate: slow elements and slow sources, and what they do to queues."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from traceglass.formats.gstreamer.diagnoses.elements import SECOND, Element, Flags, median
from traceglass.formats.gstreamer.diagnoses.loading import Run
from traceglass.formats.gstreamer.diagnoses.stages import Figures, Stage
from traceglass.model.findings import Finding
from traceglass.model.times import format_duration as time

FEWEST_CYCLES = 5
_SATURATED = 0.9
_BUSY = 0.75
_FAST_ENOUGH = 500  # buffers a second, where nothing says how many are needed


class Limit(NamedTuple):
    stage: Stage
    cycles: Flags
    is_reached: bool = True  # otherwise a slower stage hides it


def _is_limit(stage: Stage, now: Figures) -> bool:
    """Whether the stage falls behind, with nobody else to blame."""
    is_stated = stage.stated_media is not None
    is_behind = now.speed < (0.97 if is_stated else 0.85)
    if now.busy >= _SATURATED:
        # With every microsecond accounted for, even the lightest pipeline is flat out.
        is_flat_out = now.busy > 0.96 and not now.speed > 1.05
        is_flat_out &= not stage.head.is_traced or now.rate < _FAST_ENOUGH
        return is_behind or (is_flat_out and (not is_stated or stage.head.dropped > 0))
    if now.blocked > 0.2 or not now.rate:
        return False
    if stage.is_source:
        is_slow = now.speed < (0.9 if is_stated else 0.75) * (1 - now.blocked)
        # What it feeds must be known, and so must every buffer that it sent.
        return is_slow and bool(stage.members or (stage.exits and not stage.head.output.is_partial))
    return now.backlog > 0.8 and is_behind


def find_limit(stage: Stage) -> Limit | None:
    if stage.counts.sum() < FEWEST_CYCLES:
        return None
    chosen = np.zeros(len(stage.cycles), bool)
    for is_limit, group in groupby(stage.windows(), lambda w: _is_limit(stage, stage.figures(w))):
        windows = list(group)
        episode = slice(windows[0].start, windows[-1].stop)
        is_lasting = (
            len(windows) >= 3 and stage.cycles[episode][stage.counts[episode]].sum() > SECOND
        )
        chosen[episode] = is_limit and is_lasting
    if chosen.mean() < 0.5 and _is_limit(stage, stage.figures(slice(None))):
        chosen[:] = True
    return Limit(stage, chosen & stage.counts) if chosen.any() else None


def hidden_limit(stage: Stage) -> Limit | None:
    """A stage that has time to spare only because another is slower still."""
    now = stage.figures(slice(None))
    is_too_slow = stage.counts.sum() >= FEWEST_CYCLES and now.busy > 1.03 * now.speed > 0
    return Limit(stage, stage.counts, is_reached=False) if is_too_slow else None


def _culprits(costs: dict[Element, float], budget: float) -> list[Element]:
    """The slowest, its near equals, and as many more as must get faster for the rest to fit."""
    ranked = sorted(costs, key=costs.__getitem__, reverse=True)
    left = sum(costs.values())
    for place, element in enumerate(ranked):
        if place and not left > budget and costs[element] < 0.75 * costs[ranked[0]]:
            return ranked[:place]
        left -= costs[element]
    return ranked


def _rate(rate: float) -> str:
    return f"{rate:.0f}" if rate >= 9.95 else f"{rate:.2g}"


def names(elements: list[Element]) -> str:
    return ", ".join(f"`{each.name}`" for each in elements)


def _fills(queue: Element) -> bool:
    return queue.is_queue and bool(queue.pads) and float(queue.is_full.mean()) > 0.2


def _held_back(stage: Stage) -> list[Element]:
    """The stage's head and what lies before it, as far as back-pressure reaches."""
    reached = []
    for element in (stage.head, *stage.head.upstream()):
        if element.is_queue and (not _fills(element) or element.dropped):
            break
        reached.append(element)
    return reached


def _consequences(stage: Stage) -> str:
    head, text = stage.head, ""
    if head.dropped:
        text = f"; `{head.name}` before it drops buffers"
    elif _fills(head) and head.levels:
        text = f"; `{head.name}` before it is full"
    elif head.is_queue and head.has_backlog[-len(stage.ts) // 2 :].mean() > 0.5:
        text = f"; buffers pile up in `{head.name}` before it"
    for tee in _held_back(stage):
        if tee.type == "GstTee" or (not tee.type and {"src_0", "src_1"} <= set(tee.pads)):
            return f"{text}. That blocks `{tee.name}`, so its other branches slow down too."
    return f"{text}."


def _evidence(now: Figures) -> dict[str, Any]:
    needed = round(now.rate / now.speed, 2) if now.speed > 0 else None
    return {"fps": round(now.rate, 2), "needed_fps": needed}


def _slow_source(run: Run, limit: Limit, now: Figures) -> Finding:
    stage = limit.stage
    source, needed = stage.head, _rate(now.rate / now.speed)
    starved = [each for each in source.downstream() if each.is_queue and not _fills(each)]
    basis = "it began at" if stage.stated_media is None else "its stream is stamped for"
    message = f"`{source.name}` delivers {_rate(now.rate)} fps, though {basis} {needed}."
    advice = "Check what it reads from: the device, the network, or the code that feeds it."
    if starved:
        message += f" The rest waits for it, with nothing in {names(starved)}."
    if others := stage.suspects[1:]:
        advice += (
            f" The time could also have gone to {names(others)}, on the same thread and not "
            "timed; a queue between them tells which."
        )
    return Finding(
        kind="slow_source",
        subject=source.name,
        severity="error",
        message=message,
        advice=advice,
        evidence=_evidence(now) | {"starved_queues": [each.name for each in starved]},
        **run.when(*stage.extent(limit.cycles)),
    )


def _advice(stage: Stage, cost: float, budget: float, others: list[Element]) -> str:
    if others and cost < budget:
        return f"It shares a thread with {names(others)}. Put a queue between them."
    target = f"under {time(budget)} per buffer" if budget > 0 else "faster"
    advice = f"Get it {target}, or give it less to do: a lower rate or smaller frames."
    if not stage.head.dropped:
        queue = f"`{stage.head.name}`" if stage.head.is_queue else "a queue before it"
        advice += f" If buffers may be lost, leaky=downstream on {queue} spares the rest."
    return f"{advice} A larger queue only adds latency."


def _main_callback(element: Element) -> str | None:
    """The program's own code, if that takes most of the element's time."""
    name = max(element.callbacks, key=element.callbacks.__getitem__, default=None)
    return name if name and element.callbacks[name] > element.work.took.sum() / 2 else None


def _is_own_fault(stage: Stage, costs: dict[Element, float]) -> bool:
    slowest = max(costs, key=costs.__getitem__, default=None)
    return slowest is stage.head and not _main_callback(stage.head)


def nature_of(element: Element) -> tuple[str, dict[str, Any]]:
    """What our own tracer can add about the kind of time, in words and as evidence."""
    text = ""
    evidence: dict[str, Any] = {}
    if callback := _main_callback(element):
        text, evidence["callback"] = f" The time goes to the program's {callback}.", callback
    if element.cpu_time is not None and (total := element.work.took.sum()) > 0:
        evidence["cpu_share"] = share = round(min(float(element.cpu_time / total), 1.0), 2)
        if share < 0.3:
            text += " It mostly waits: for a device, a lock, other threads or a free core."
    return text, evidence


def explain_limit(run: Run, limit: Limit) -> Iterator[Finding]:
    stage = limit.stage
    now = stage.figures(limit.cycles)
    cycle = SECOND / max(now.rate, 1e-9)
    budget = cycle * now.speed
    costs = {each: float(work[limit.cycles].mean()) for each, work in stage.work.items()}
    # A camera that finds its thread busy skips a frame, and then waits for the next.
    is_explained = now.busy >= _SATURATED or (run.is_traced and now.busy > now.speed)
    if stage.is_source and limit.is_reached and (not is_explained or _is_own_fault(stage, costs)):
        if now.speed > 0:
            yield _slow_source(run, limit, now)
        return
    inferred = None
    if limit.is_reached and not is_explained:
        if stage.suspects:
            inferred = stage.suspects[0]
            costs[inferred] = costs.get(inferred, 0) + cycle * (1 - now.busy)
        elif now.busy < 0.5:
            return
    needed = f" of {_rate(now.rate / now.speed)}" if now.speed < 0.99 and now.speed > 0 else ""
    culprits = _culprits(costs, budget)
    for element in culprits:
        cost, others = costs[element], [each for each in culprits if each is not element]
        about = "about " if element is inferred else ""
        message = f"`{element.name}` takes {about}{time(cost)} per buffer and"
        message += f", with {names(others)}," if others else ""
        if limit.is_reached:
            message += f" holds the pipeline to {_rate(now.rate)}{needed} fps{_consequences(stage)}"
        else:
            message += f" is the next limit: it allows {_rate(now.rate / now.busy)}{needed} fps."
        if element is inferred:
            message += " No tracer times it; this is what is left of its thread's time."
        nature, more = nature_of(element)
        yield Finding(
            kind="bottleneck",
            subject=element.name,
            severity="error" if limit.is_reached else "warning",
            message=message + nature,
            advice=_advice(stage, cost, budget, others),
            evidence={
                "time_ns": round(cost),
                "budget_ns": round(budget) if budget > 0 else None,
                **_evidence(now),
                "busy_share": round(cost / cycle, 3),
                **more,
            },
            **run.when(*stage.extent(limit.cycles)),
        )


def _wait(queue: Element) -> dict[str, int]:
    return {} if not queue.pads or queue.waits is None else {"wait_ns": round(median(queue.waits))}


def back_pressure(limit: Limit, culprit: str) -> Iterator[Finding]:
    for queue in filter(_fills, _held_back(limit.stage)):
        state = "is full" if queue.levels else "has a backlog"
        yield Finding(
            kind="back_pressure",
            subject=queue.name,
            severity="info",
            message=f"`{queue.name}` {state} only because `{culprit}`, further down, is slow.",
            advice=f"Fix `{culprit}`; this queue is not at fault.",
            evidence={"cause": culprit, "full_share": round(float(queue.is_full.mean()), 3)}
            | _wait(queue),
        )


def dropped_buffers(run: Run, queue: Element) -> Finding:
    entered = max(len(queue.entries), len(queue.pushes) + queue.dropped)
    times = queue.entries if len(queue.entries) else np.array([0, run.end])
    return Finding(
        kind="dropped_buffers",
        subject=queue.name,
        severity="warning",
        message=f"`{queue.name}` dropped {queue.dropped:,} of {entered:,} buffers "
        f"({queue.dropped / entered:.0%}), because what follows did not take them in time.",
        advice="A leaky queue gives up buffers to keep the latency low. To lose none, speed up "
        "what follows; if that is slow only now and then, make the queue larger.",
        evidence={"count": queue.dropped, "entered": entered} | _wait(queue),
        **run.when(times[0], times[-1]),
    )


def busy(stage: Stage) -> Iterator[Finding]:
    """A stage that keeps up, but would be the first not to."""
    now = stage.figures(slice(None))
    if now.busy < _BUSY or stage.counts.sum() < FEWEST_CYCLES:
        return
    element = max(stage.work, key=lambda each: stage.work[each][stage.counts].sum())
    cost = float(stage.work[element][stage.counts].mean())
    pace = f", {now.speed:.1f} times as fast as real time" if now.speed > 1.1 else ""
    yield Finding(
        kind="busy",
        subject=element.name,
        severity="info",
        message=f"`{element.name}` takes {time(cost)} per buffer, and its thread is busy "
        f"{min(now.busy, 1):.0%} of the time. It keeps up, at {_rate(now.rate)} fps{pace}.",
        advice="For more speed or more headroom, start here.",
        evidence={"time_ns": round(cost), **_evidence(now), "busy_share": round(now.busy, 3)},
    )
