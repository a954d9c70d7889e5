from collections.abc import Iterator

from traceglass.formats.riscv.diagnoses.run import LONG_GAP, Run, Site
from traceglass.model.findings import Finding

_LEAST_SHARE, _WARNING_SHARE = 0.02, 0.1
_MOST = 5
_ADVICE = {
    "divide": "Division is iterative: divide by a constant or a power of two, or multiply by a "
    "reciprocal that is worked out once.",
    "multiply": "The upper half of a product takes several cycles; narrower operands avoid it.",
    "load": "Keep the data in the memory nearest the core, or copy it there by DMA, and leave an "
    "instruction between a load and the use of its result.",
    "store": "Write to the memory nearest the core, in whole words, and let DMA move the result.",
    "atomic": "Cores queue for this address. Let each keep its own result, and join them once.",
    "branch": "A taken branch empties the pipeline. Let the likely case fall through, or unroll.",
    "jump": "A jump empties the pipeline, and its target may miss the cache. Inline short callees.",
    "float": "Interleave independent operations, so that none waits for the one before.",
    "system": "CSR accesses and fences drain the pipeline; keep them out of hot code.",
}
_FETCH_ADVICE = (
    "Enable or warm the instruction cache, or put this code in faster memory. If it is start-up "
    "code, leave it out with --start enter:main."
)
_NEVER_SLOW = ("arithmetic", "branch", "jump", "hardware_loop")


def advice_for(kind: str) -> str:
    return _ADVICE.get(
        kind, "These take one cycle, so the next instruction waits for its fetch or for an operand."
    )


def _advice_at(site: Site) -> str:
    is_fetch = site.kind in _NEVER_SLOW and 2 * site.long_stalls > site.stalls
    return (
        f"The next instruction is fetched late. {_FETCH_ADVICE}"
        if is_fetch
        else advice_for(site.kind)
    )


def stalls(run: Run) -> Iterator[Finding]:
    for site in sorted(run.sites, key=lambda site: -site.stalls)[:_MOST]:
        if (share := site.stalls / run.work) < _LEAST_SHARE:
            return
        runs = "once" if site.n == 1 else f"{site.n:,} times"
        yield Finding(
            kind="instruction_stall",
            subject=site.function,
            severity="warning" if share >= _WARNING_SHARE else "info",
            message=f"`{site.assembly}` at {site.place} stalls for {site.stalls:,} cycles, "
            f"{share:.0%} of the working cycles. It ran {runs}, at {site.cycles / site.n:.1f} "
            "cycles each.",
            advice=_advice_at(site),
            evidence={
                "share": share,
                "stall_cycles": site.stalls,
                "executions": site.n,
                "longest_cycles": site.longest,
                "class": site.kind,
                **site.where,
            },
            ts=site.longest_ts,
            dur=site.longest_dur,
            source_id=site.source_id,
        )


def fetch_stalls(run: Run) -> Iterator[Finding]:
    """Cache misses are spread over many instructions, none of which stands out."""
    slow = [site for site in run.sites if site.kind in _NEVER_SLOW and site.long_stalls]
    cycles = sum(site.long_stalls for site in slow)
    if cycles < _WARNING_SHARE * run.work or len(slow) <= _MOST:
        return
    start = min(site.first_ts for site in slow)
    yield Finding(
        kind="fetch_stalls",
        subject="instruction fetch",
        severity="warning",
        message=f"{len(slow):,} instructions that touch no data are followed by gaps of {LONG_GAP} "
        f"cycles or more, {cycles / run.work:.0%} of the working cycles. That is most likely the "
        "wait for the next instruction to be fetched.",
        advice=_FETCH_ADVICE,
        evidence={"share": cycles / run.work, "stall_cycles": cycles, "places": len(slow)},
        ts=start,
        dur=max(site.last_ts for site in slow) - start,
    )
