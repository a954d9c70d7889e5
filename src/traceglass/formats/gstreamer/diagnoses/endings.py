"""How a run of our own tracer ended, and what it lost: errors, hangs and dropped buffers."""

from collections.abc import Iterator

import numpy as np

from traceglass.formats.gstreamer.diagnoses.elements import SECOND, Element, median
from traceglass.formats.gstreamer.diagnoses.limits import names
from traceglass.formats.gstreamer.diagnoses.pauses import GDB_ADVICE, what_to_check
from traceglass.formats.gstreamer.diagnoses.traced import OpenCall, TracedRun
from traceglass.model.findings import Finding
from traceglass.model.times import format_duration as time

_LONGEST_SILENCE = 2 * SECOND


def errors(run: TracedRun) -> Iterator[Finding]:
    """Only the first: those after it are mostly its echoes further up."""
    for notice in [each for each in run.notices if each.name == "error"][:1]:
        yield Finding(
            kind="pipeline_error",
            subject=notice.element,
            severity="error",
            message=f"`{notice.element}` reported an error: {notice.text}",
            advice="GST_DEBUG=2 prints the warnings that led up to it.",
            **run.when(notice.ts, notice.ts),
        )


def late_buffers(run: TracedRun) -> Iterator[Finding]:
    for name, reason, count, first, last in run.drops:
        if reason == "late":
            yield Finding(
                kind="dropped_buffers",
                subject=name,
                severity="warning",
                message=f"`{name}` dropped {count:,} buffers that were too late for the clock.",
                advice="Speed up what comes before it, or allow more latency. With sync=false a "
                "sink takes every buffer, however late.",
                evidence={"count": int(count)},
                **run.when(first, last),
            )


def _stall(run: TracedRun, subject: str, since: float, message: str, advice: str) -> Finding:
    return Finding(
        kind="stall",
        subject=subject,
        severity="error",
        message=message,
        advice=advice,
        evidence={"pause_ns": round(run.end - since), "count": 1, "resumed": False},
        **run.when(since, run.end),
    )


def _place(call: OpenCall) -> str:
    is_callback = call.category == "gst.callback"
    return f"a {call.name}, at `{call.element}`," if is_callback else f"`{call.element}`"


def _holder(run: TracedRun, call: OpenCall) -> Finding:
    message = (
        f"The pipeline is stuck: {_place(call)} took a buffer and still had it when the trace "
        f"ended, {time(run.end - call.since)} later."
    )
    advice = what_to_check(run.element(call.element))
    if call.category == "gst.callback":
        advice = "Check that the probe returns, and that a blocking one is removed."
    return _stall(run, call.element, call.since, message, f"{advice} {GDB_ADVICE}")


def _state(run: TracedRun, name: str) -> str:
    state = run.state_of(name)
    return state.name if state else "PLAYING"


def _only_waits(run: TracedRun, call: OpenCall) -> bool:
    """Whether it is held up by something else: a full queue, other inputs, or a pause."""
    element = run.element(call.element)
    if call.category == "gst.callback":
        return False
    if element.is_sink and not element.is_queue:  # a multiqueue's pads belong to its lanes
        return call.name == "preroll" or _state(run, call.element) != "PLAYING"
    return element.is_queue or element.has_own_thread or len(element.inputs) > 1


def _never_started(run: TracedRun, calls: list[OpenCall]) -> Iterator[Finding]:
    for call in calls:
        if call.name == "preroll" and _state(run, call.element) == "PREROLLING":
            holding = {each.element for each in calls}
            empty = [
                each
                for each in run.elements
                if each.is_sink and not each.inputs and each.name in run.fed - holding
            ]
            message = (
                f"The pipeline never started: `{call.element}` holds its first buffer, and its "
                f"thread, until every sink has one, and {names(empty) or 'another'} got none."
            )
            advice = (
                "Put a queue on each branch of a tee or a demuxer, large enough for what the "
                "other branches hold back. A sink that may get no data needs async=false."
            )
            yield _stall(run, call.element, call.since, message, advice)
            return


def _silent_sources(
    run: TracedRun, calls: list[OpenCall], overdue: list[OpenCall]
) -> Iterator[Finding]:
    ended = {each.element: each.ts for each in run.notices if each.name in ("eos", "stop")}
    held_up = {each.element for each in overdue}
    pushing = {each.outermost for each in calls}
    last_push = max((each.pushes[-1] for each in run.elements if each.pads), default=0)
    for source in run.elements:
        state = run.state_of(source.name)
        if source.name in run.fed or not source.followers or not state:
            continue
        last = source.pushes[-1] if source.pads else 0
        since, fed = max(state.ts, last), [source, *source.downstream()]
        is_explained = source.name in pushing or any(ended.get(e.name, -1) >= last for e in fed)
        if is_explained or state.name not in ("PLAYING", "PREROLLING"):
            continue
        usual = float(np.diff(source.pushes).max(initial=0))
        if (silence := run.end - since) < max(_LONGEST_SILENCE, 5 * usual):
            continue
        said = f"`{source.name}` delivered nothing in the last {time(silence)} of the trace"
        if run.end - last_push > _LONGEST_SILENCE or any(each.name in held_up for each in fed):
            message = f"The pipeline is stuck: {said}, and its stream had not ended."
            yield _stall(run, source.name, since, message, what_to_check(source, is_source=True))
        elif len(source.pushes) >= 10:
            yield Finding(
                kind="silent_source",
                subject=source.name,
                severity="warning",
                message=f"{said}, while others went on. Its stream had not ended.",
                advice=what_to_check(source),
                evidence={"pause_ns": round(silence)},
                **run.when(since, run.end),
            )


def _time_until_due(element: Element) -> float:
    """A sink may hold a buffer for as long as it is stamped after the one before."""
    stamps = (pad.pts for pad in element.inputs if element.is_sink and pad.pts is not None)
    return max((float(np.nan_to_num(np.diff(pts[-2:])).sum()) for pts in stamps), default=0)


def _is_overdue(run: TracedRun, call: OpenCall, element: Element) -> bool:
    allowed = max(SECOND, 5 * median(element.work.took)) + max(_time_until_due(element), 0)
    return run.end - call.since > allowed


def stuck(run: TracedRun) -> list[Finding]:
    """The calls that were open at the end tell who had each buffer, also after a kill."""
    calls = run.open_calls()
    overdue = [each for each in calls if _is_overdue(run, each, run.element(each.element))]
    found = [_holder(run, each) for each in overdue if not _only_waits(run, each)]
    if not found and run.is_whole and not any(errors(run)):
        found = list(_silent_sources(run, calls, overdue)) or list(_never_started(run, overdue))
        waiting = [each for each in overdue if _state(run, each.element) == "PLAYING"]
        if waiting and not found:  # they wait for each other
            last = max(waiting, key=lambda each: len(run.element(each.element).upstream()))
            found = [_holder(run, last)]
    return found or [
        Finding(
            kind="last_holder",
            subject=call.element,
            severity="info",
            message=f"When the trace ended, {_place(call)} had a buffer.",
            advice="If the program crashed, look there first.",
            **run.when(call.since, max(run.end, call.since)),
        )
        for call in calls
        if not run.is_snapshot and not _only_waits(run, call)
    ]
