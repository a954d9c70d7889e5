from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from traceglass.formats.riscv.diagnoses.loops import Loop
from traceglass.formats.riscv.diagnoses.run import Run
from traceglass.formats.riscv.diagnoses.stalls import advice_for
from traceglass.model.findings import Finding

_LEAST_SHARE, _WARNING_SHARE = 0.05, 0.2
_MOST = 3


def _advice(loop: Loop) -> str:
    stalls: Counter[str] = Counter()
    for site in loop.body:
        stalls[site.kind] += site.stalls
    kind, cycles = stalls.most_common(1)[0]
    if cycles >= 0.25 * loop.work and kind not in ("branch", "jump"):
        return (
            f"{cycles / loop.work:.0%} of it is stalls at {kind} instructions. {advice_for(kind)}"
        )
    control = sum(site.cycles for site in loop.body if site.kind in ("branch", "jump"))
    if loop.has_exit("call") and control >= 0.25 * loop.work:
        return "Its calls come on top of this. Inline them, or move them out of the loop."
    if control >= 0.25 * loop.work:
        return (
            f"{control / loop.work:.0%} of it is branches and jumps. Unroll it, move decisions out "
            "of it, or let it become a hardware loop on a core that has them."
        )
    return (
        "It hardly stalls, so only fewer instructions will help: hoist what does not change, use "
        "packed or post-increment instructions, or share the iterations among cores."
    )


def _evidence(run: Run, loop: Loop) -> dict[str, Any]:
    return {
        "share": loop.work / run.work,
        "cycles": loop.work,
        "iterations": loop.iterations,
        "entries": loop.entries,
        "instructions": sum(site.n for site in loop.body),
        "stall_cycles": sum(site.stalls for site in loop.body),
        "hardware_loop": loop.has_exit("hardware_loop"),
        **loop.header.where,
    }


def _finding(run: Run, loop: Loop, kind: str, message: str, advice: str) -> Finding:
    header = loop.header
    return Finding(
        kind=kind,
        subject=header.function,
        severity="warning" if loop.work >= _WARNING_SHARE * run.work else "info",
        message=message,
        advice=advice,
        evidence=_evidence(run, loop),
        ts=header.first_ts,
        dur=max(site.last_ts for site in loop.body) - header.first_ts,
        source_id=header.source_id,
    )


def _costly(run: Run, loops: Sequence[Loop]) -> list[Loop]:
    return [loop for loop in loops if loop.work >= _LEAST_SHARE * run.work][:_MOST]


def hot_loops(run: Run, loops: Sequence[Loop]) -> Iterator[Finding]:
    for loop in _costly(run, [loop for loop in loops if not loop.is_polling]):
        kind = "hardware loop" if loop.has_exit("hardware_loop") else "loop"
        instructions = sum(site.n for site in loop.body)
        message = (
            f"The {kind} at {loop.header.place} takes {loop.work / run.work:.0%} of the working "
            f"cycles: {loop.iterations:,} iterations of {instructions / loop.iterations:.1f} "
            f"instructions and {loop.work / loop.iterations:.1f} cycles"
            f"{'' if loop.is_innermost else ', apart from its inner loops'}."
        )
        yield _finding(run, loop, "hot_loop", message, _advice(loop))


def busy_waits(run: Run, polling: Sequence[Loop]) -> Iterator[Finding]:
    for loop in _costly(run, polling):
        message = (
            f"The loop at {loop.header.place} only reads the same address again, "
            f"{loop.iterations:,} times. This waiting is {loop.work / run.work:.0%} of the cycles "
            "in which cores are awake."
        )
        advice = (
            "Speed up what it waits for, do other work meanwhile, or sleep on an event or an "
            "interrupt, which saves power and leaves the memory to the other cores."
        )
        yield _finding(run, loop, "busy_wait", message, advice)
