"""Findings that set cores side by side."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from traceglass.formats._format import Query
from traceglass.formats.riscv.diagnoses.loops import Loop
from traceglass.formats.riscv.diagnoses.run import Run
from traceglass.formats.riscv.profile import rows_of, totals
from traceglass.model.findings import Finding

_LEAST_SLEEP = 0.01
_LEAST_GAIN, _WARNING_GAIN = 0.1, 0.2
_FABRIC_CONTROLLER = re.compile(r"(.*/)?fc\d*( #\d+)?")
_LISTED_CORES = 9


def sleep(run: Run) -> list[Finding]:
    asleep, cycles = sum(c.sleep for c in run.cores), sum(c.cycles for c in run.cores)
    if asleep < _LEAST_SLEEP * cycles:
        return []
    site = max(run.sites, key=lambda site: site.sleep)
    by_sleep = sorted(run.cores, key=lambda core: -core.sleep)[:_LISTED_CORES]
    who = "The core sleeps" if len(run.cores) == 1 else "The cores sleep"
    finding = Finding(
        kind="sleep",
        subject=site.function,
        severity="info",
        message=f"{who} for {asleep / cycles:.0%} of the cycles, {site.sleep / asleep:.0%} of that "
        f"in `{site.assembly}` at {site.place}. That is idle time, and no other finding counts it.",
        advice="Faster code there gains nothing. Look at what it waits for: another core, a "
        "transfer or a timer.",
        evidence={
            "share": asleep / cycles,
            "sleep_cycles": asleep,
            "work_cycles": run.work,
            **site.where,
            "cores": [
                {"core": c.name, "sleep_cycles": c.sleep, "work_cycles": c.cycles - c.sleep}
                for c in by_sleep
            ],
        },
        ts=site.longest_ts,
        dur=site.longest_dur,
        source_id=site.source_id,
    )
    return [finding]


def _work_by_function(query: Query, polling: Sequence[Loop]) -> dict[str, Counter[str]]:
    waiting = ", ".join(str(site.pc) for loop in polling for site in loop.body)
    work: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows_of(
        query,
        f"""
        SELECT core, function, sum(cycles - sleep)::BIGINT AS work FROM {totals()}
        WHERE {f"pc NOT IN ({waiting})" if waiting else "true"} GROUP BY ALL ORDER BY ALL""",
    ):
        work[row["core"]][row["function"]] = row["work"]
    return work


def imbalance(query: Query, run: Run, polling: Sequence[Loop]) -> Iterator[Finding]:
    # PULP's fabric controller manages the others and takes no share of their work.
    cores = [core for core in run.cores if not _FABRIC_CONTROLLER.fullmatch(core.name)]
    if len(cores) < 2:
        return
    functions = _work_by_function(query, polling)
    work = {core.name: functions[core.name].total() for core in cores}
    cores.sort(key=lambda core: -work[core.name])
    busiest, others = cores[0], cores[1:]
    most, mean = work[busiest.name], sum(work.values()) / len(work)
    if not most or (gain := 1 - mean / most) < _LEAST_GAIN:
        return
    excess = {
        function: cycles - sum(functions[core.name][function] for core in others) / len(others)
        for function, cycles in functions[busiest.name].items()
    }
    function = max(excess, key=excess.__getitem__)
    remedy = f"Split the work of {function} more finely, or among more of the cores."
    if not any(functions[core.name][function] for core in others):
        remedy = (
            f"No other core runs {function}. Share it out or shorten it; if it is start-up code, "
            "leave it out with --start enter:NAME."
        )
    yield Finding(
        kind="imbalance",
        subject=busiest.name,
        severity="warning" if gain >= _WARNING_GAIN else "info",
        message=f"{busiest.name} works for {most:,} cycles, the mean of {len(cores)} cores is "
        f"{mean:,.0f}, and {cores[-1].name} works for {work[cores[-1].name]:,}. Sleep and polling "
        f"are left out. The largest part of the excess, {excess[function]:,.0f} cycles, is in "
        f"{function}.",
        advice=f"Even shares would take up to {gain:.0%} off the busiest core. {remedy}",
        evidence={
            "share": gain,
            "function": function,
            "cores": [
                {
                    "core": c.name,
                    "work_cycles": work[c.name],
                    "idle_cycles": c.cycles - work[c.name],
                }
                for c in cores[:_LISTED_CORES]
            ],
        },
        ts=busiest.first_ts,
        dur=busiest.last_ts - busiest.first_ts,
        source_id=busiest.source_id,
    )
