"""Stalls, pipelines that stopped for good, and jitter."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from traceglass.formats.gstreamer.diagnoses.elements import MS, SECOND, Element, latest, median
from traceglass.formats.gstreamer.diagnoses.limits import nature_of
from traceglass.formats.gstreamer.diagnoses.loading import Run
from traceglass.formats.gstreamer.diagnoses.stages import Stage
from traceglass.model.findings import Finding
from traceglass.model.times import format_duration as time

_SHORTEST_STALL = 250 * MS
_STALL_CYCLES = 5
GDB_ADVICE = "While it hangs, `thread apply all bt` in gdb shows what it waits for."


class Pause(NamedTuple):
    holder: Element
    start: float
    end: float
    is_measured: bool  # by the holder's own timing, and not by ruling out the others
    is_startup: bool = False

    @property
    def length(self) -> float:
        return self.end - self.start


def _threshold(stage: Stage) -> float:
    usual = float(np.quantile(stage.cycles, 0.75)) if len(stage.cycles) else 0
    return max(_SHORTEST_STALL, _STALL_CYCLES * usual)


def _had_input(head: Element, push: int, until: float) -> bool:
    """Whether a queue had a buffer to send after this push."""
    since = head.output.ts[push]
    if head.waits is not None and push + 1 < len(head.waits):
        return bool(head.output.ts[push + 1] - head.waits[push + 1] < until)
    if head.levels and head.levels.buffers[latest(head.levels.ts, np.array([since + MS]))[0]]:
        return True
    return all(np.any((pad.ts > since) & (pad.ts < until)) for pad in head.inputs)


def _pauses_of(stage: Stage, later: list[Pause]) -> Iterator[Pause]:
    """`later` are the pauses further down, which block this stage through full queues."""
    for cycle in np.flatnonzero(stage.cycles > _threshold(stage)).tolist():
        start, end = stage.ts[cycle : cycle + 2]
        half = (end - start) / 2
        if sum(max(min(end, b) - max(start, a), 0) for a, b in stage.head.breaks) > half:
            continue
        slowest = max(stage.work, key=lambda each: stage.work[each][cycle], default=None)
        if slowest and stage.work[slowest][cycle] > half:
            ends, took = slowest.work
            longest = np.argmax(took * ((ends >= start) & (ends <= end)))
            is_first = cycle == 0 if slowest.is_traced else longest == 0
            yield Pause(slowest, ends[longest] - took[longest], ends[longest], True, is_first)
        elif any(min(end, each.end) - max(start, each.start) > half for each in later):
            continue
        elif stage.suspects and (stage.is_source or _had_input(stage.head, cycle, start + half)):
            is_held_back = stage.blocked[cycle] and stage.suspects[0] is stage.head
            if not is_held_back:
                yield Pause(stage.suspects[0], start, end, False, cycle == 0)


def find_pauses(stages: list[Stage]) -> dict[Element, list[Pause]]:
    """Also takes their time out of each stage's steady state."""
    found: dict[Stage, list[Pause]] = {}
    for stage in reversed(stages):
        below = set(stage.head.downstream())
        later = [pause for other in found if other.head in below for pause in found[other]]
        found[stage] = list(_pauses_of(stage, later))
    stalls: dict[Element, list[Pause]] = {}
    for stage, pauses in found.items():
        related = {stage.head, *stage.head.upstream()}
        for holder in dict.fromkeys(pause.holder for pause in pauses):
            own = [pause for pause in pauses if pause.holder is holder]
            # Pauses that keep coming are the way that it works: jitter, or a limit on the rate.
            if len(own) > 3 and own[-1].end - own[0].start < 20 * sum(p.length for p in own):
                continue
            for other in stages:
                if related & {other.head, *other.head.upstream()}:
                    for pause in own:
                        other.leave_out(pause.start, pause.end)
            if in_mid_run := [pause for pause in own if not pause.is_startup]:
                stalls[holder] = in_mid_run
    return stalls


def what_to_check(holder: Element, is_source: bool = False) -> str:
    if is_source or (not holder.inputs and holder.pads):
        return "Check what it reads from: the device, the network, or the code that feeds it."
    if holder.is_sink:
        return "Check what it writes to: the disk, the network, or the callback that it calls."
    return "Look in it for blocking input or output, a lock, or a callback into the application."


def stall(run: Run, holder: Element, pauses: list[Pause]) -> Finding:
    longest = max(pauses, key=lambda pause: pause.length)
    did = "delivered nothing" if holder.pads and not holder.inputs else "held one buffer"
    message = f"`{holder.name}` {did} for {time(longest.length)}, and then went on."
    if len(pauses) > 1:
        message += f" That is the longest of {len(pauses)} such pauses."
    if not longest.is_measured and not run.is_traced:
        message += " It would look the same if the application had paused the pipeline."
    return Finding(
        kind="stall",
        subject=holder.name,
        severity="warning",
        message=message,
        advice=what_to_check(holder),
        evidence={"pause_ns": round(longest.length), "count": len(pauses), "resumed": True},
        **run.when(longest.start, longest.end),
    )


def _last_holder(stage: Stage) -> tuple[Element, float] | None:
    """The element that took the stage's last buffer and did not pass it on."""
    for element in stage.workers:
        entries, pushes = element.entries, element.pushes
        # One that passes on only some of its buffers may just have ended on another.
        passes_all = np.sum(entries > pushes[-2:][0]) <= 2
        if len(entries) and entries[-1] > pushes[-1] and passes_all:
            return element, entries[-1]
    head = stage.head
    ends_in_sink = head.is_queue and head.inputs and stage.suspects and not stage.exits
    if ends_in_sink and _had_input(head, len(stage.ts) - 1, np.inf):
        return stage.suspects[0], stage.ts[-1]
    return None


def stuck(run: Run, stages: list[Stage]) -> Iterator[Finding]:
    """A stream that ended has passed on all its buffers; one that is stuck has not."""
    explained: set[Element] = set()
    for stage in reversed(stages):
        silence = run.end - stage.ts[-1]
        if stage.head in explained or len(stage.ts) < 3 or silence < max(SECOND, _threshold(stage)):
            continue
        if held := _last_holder(stage):
            holder, since = held
            for above in (stage.head, *stage.head.upstream()):
                explained.update((above, *above.downstream()))
            yield Finding(
                kind="stall",
                subject=holder.name,
                severity="error",
                message=f"The pipeline is stuck: `{holder.name}` took a buffer and still had it "
                f"when the trace ended, {time(run.end - since)} later.",
                advice=f"{what_to_check(holder)} {GDB_ADVICE}",
                evidence={"pause_ns": round(run.end - since), "count": 1, "resumed": False},
                **run.when(since, run.end),
            )
        elif stage.is_source and run.end - max(other.ts[-1] for other in stages) > 2 * SECOND:
            yield Finding(
                kind="silent_source",
                subject=stage.head.name,
                severity="warning",
                message=f"`{stage.head.name}` delivered nothing in the last {time(silence)} "
                "of the trace. Either its stream had ended or it is stuck.",
                advice=what_to_check(stage.head),
                evidence={"pause_ns": round(silence)},
                **run.when(stage.ts[-1], run.end),
            )


def jitter(run: Run, stage: Stage) -> Iterator[Finding]:
    """Delays of more than a whole cycle that keep coming back."""
    if run.is_traced and stage.figures(slice(None)).speed > 1.5:
        return  # far ahead of real time, as in a transcoding, no one waits for a buffer
    cycle = float(np.mean(stage.cycles[stage.counts])) if stage.counts.any() else np.inf
    delays = {element: (work, "takes") for element, work in stage.work.items()}
    is_seen = stage.is_source and (stage.head.is_origin or stage.head.output.pts is not None)
    if is_seen and stage.figures(slice(None)).blocked < 0.05:
        others = (work for element, work in stage.work.items() if element is not stage.head)
        rest = stage.cycles - sum(others, np.zeros(len(stage.cycles)))
        delays[stage.head] = rest, "leaves a gap of"
    for element, (times, verb) in delays.items():
        usual = median(times[stage.counts])
        is_spike = stage.counts & (times > max(2 * usual, usual + cycle, usual + 20 * MS))
        count, total = int(is_spike.sum()), int(stage.counts.sum())
        if count < max(3, total / 500):
            continue
        worst = float(times[is_spike].max())
        yield Finding(
            kind="jitter",
            subject=element.name,
            # Many sources deliver in bursts by design.
            severity="info" if element is stage.head else "warning",
            message=f"`{element.name}` usually {verb} {time(usual)}, but up to {time(worst)} for "
            f"{count} of {total} buffers. Each time, the latency after it jumps."
            + nature_of(element)[0],
            advice="Find what it does for only some buffers, such as key frames, allocation or "
            f"waiting for input. A queue after it that holds {time(worst)}, and as much latency at "
            "the sink, hide the spikes.",
            evidence={"usual_ns": round(usual), "worst_ns": round(worst), "count": count},
            **run.when(*stage.extent(is_spike)),
        )
