"""Works out the links that a trace does not state, from when buffers left one element and entered
another, and finds the elements that pass buffers to another thread."""

import numpy as np

from traceglass.formats.gstreamer.diagnoses.elements import (
    MS,
    Element,
    Pad,
    Times,
    latest,
    nearest,
)

_SAMPLES = 24
_TOLERANCE = 2 * MS  # writing a record takes time, and more on a busy machine


def _sample(values: Times) -> Times:
    """Half are the first values: before queues fill, unrelated pads do not push in step."""
    spread = np.linspace(0, len(values) - 1, _SAMPLES).astype(int)
    return values.take(np.concatenate([np.minimum(np.arange(_SAMPLES), spread), spread]))


def _misfit(element: Element, pad: Pad) -> float:
    """From 0 if the pad's pushes are the element's entries, to 1 if they have nothing in common."""
    if len(element.timings.end):
        end, start = _sample(element.timings.end), _sample(element.timings.start)
        if element.follows_buffers:
            return float(np.mean(np.abs(pad.ts[nearest(pad.ts, start)] - start) > 1000))
        errors = pad.ts[latest(pad.ts, end)] - start
    elif element.pads:
        end = _sample(element.pushes[:: len(element.pads)])
        errors = pad.ts[latest(pad.ts, end)] - end
    else:
        end = _sample(element.arrivals)
        errors = pad.ts[nearest(pad.ts, end)] - end
    return float(np.mean(np.minimum(np.abs(errors) / _TOLERANCE, 1)))


def _same_buffers(element: Element, pad: Pad) -> bool:
    """Whether what the element pushes is, each time, what the pad pushed last."""
    own = element.output
    if own.pts is None or pad.pts is None:
        return False
    return bool(np.mean(pad.pts[latest(pad.ts, _sample(own.ts))] == _sample(own.pts)) > 0.9)


def _feeder(element: Element, pads: list[Pad], taken: set[Pad]) -> Pad | None:
    is_timed = len(element.timings.end) > 0
    first = element.pushes[0] if element.pads else np.inf
    costs = {}
    for pad in pads:
        if pad.owner is element or pad.ts[0] > first:
            continue
        cost = misfit = _misfit(element, pad)
        is_same = False
        if element.pads and not element.is_queue and not element.follows_buffers:
            is_same = _same_buffers(element, pad)
            cost += 0.2 * (not is_same) + 0.2 * (pad.thread != element.output.thread)
        if misfit < (0.95 if element.follows_buffers else 0.7) or (is_same and not is_timed):
            costs[pad] = (cost + 0.25 * (pad in taken), -pad.ts[0])
    for pad in sorted(costs, key=costs.__getitem__):
        if pad.owner not in element.downstream():
            return pad
    return None


def infer_links(elements: list[Element]) -> list[Element]:
    """Returns stand-ins for the feeders that left no record."""
    pads = [pad for element in elements for pad in element.pads.values()]
    taken = {pad for element in elements for pad in element.inputs}
    unlinked = [
        each
        for each in elements
        if not (each.inputs or each.is_origin or each.followers)
        and (each.pads or len(each.arrivals))
    ]
    stand_ins = []
    # The surest go first, since a pad feeds only one element.
    for element in sorted(unlinked, key=lambda each: (not len(each.timings.end), each.is_queue)):
        pad = _feeder(element, pads, taken)
        if pad is None and len(element.timings.end):
            stand_ins.append(unseen := Element(f"the element before {element.name}"))
            ts = np.sort(element.timings.start)
            pad = unseen.pads["src"] = Pad(unseen, "src", ts, is_partial=True)
        if pad:
            taken.add(pad)
            element.inputs.append(pad)
            pad.owner.followers.append(element)
    for element in elements:
        _complete_input(element)
    return stand_ins


def _complete_input(element: Element) -> None:
    """A source's pushes are known from the buffers that reached a sink, or better, from here."""
    for pad in element.inputs:
        if pad.is_partial and not element.is_queue and len(element.timings.end) >= len(pad.ts):
            pad.ts, pad.is_partial = np.sort(element.timings.start), pad.owner.is_queue


def _busy_share(element: Element) -> float:
    end, took = element.timings
    return float(took[1:].sum() / (end[-1] - end[0])) if len(end) > 4 and end[-1] > end[0] else 0


def mark_threads(elements: list[Element]) -> None:
    """`elements` are in the order of the flow."""
    load: dict[Element, float] = {}  # the share of time that its thread spends in and after it
    for element in reversed(elements):
        if element.starts_thread or not element.pads:
            continue
        theirs, own = element.inputs[0].thread, element.output.thread
        after = sum(load.get(each, 0) for each in element.followers)
        if theirs is not None and own is not None:
            element.has_own_thread = theirs != own
        elif not element.type:  # one thread cannot be busy for more than all of the time
            element.has_own_thread = after > 0.2 and _busy_share(element) + after > 1.15
        element.feeds_busy_thread = element.has_own_thread and after > 0.75
        if not element.has_own_thread:
            load[element] = after + _busy_share(element)


def in_flow_order(elements: list[Element]) -> list[Element]:
    return sorted(elements, key=lambda each: len(each.upstream()))
