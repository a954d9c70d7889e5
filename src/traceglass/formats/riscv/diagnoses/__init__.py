"""Hot loops, stalls, sleep and imbalance, found in the totals for each instruction and core."""

from traceglass.formats._format import Query
from traceglass.formats.riscv.diagnoses.cores import imbalance, sleep
from traceglass.formats.riscv.diagnoses.hot_loops import busy_waits, hot_loops
from traceglass.formats.riscv.diagnoses.loops import find_loops
from traceglass.formats.riscv.diagnoses.run import load_run
from traceglass.formats.riscv.diagnoses.stalls import fetch_stalls, stalls
from traceglass.formats.riscv.profile import rows_of
from traceglass.model.findings import Finding


def diagnose(query: Query, source_id: int) -> list[Finding]:
    """Each core's log is a source, but they are one run: the first source reports for all."""
    (first,) = rows_of(query, "SELECT min(id) AS id FROM sources WHERE format = 'riscv'")
    if source_id != first["id"]:
        return []
    run = load_run(query)
    if not run.work:
        return []
    loops = find_loops(run)
    polling = [loop for loop in loops if loop.is_polling]
    findings = [
        *imbalance(query, run, polling),
        *hot_loops(run, loops),
        *busy_waits(run, polling),
        *stalls(run),
        *fetch_stalls(run),
    ]
    return sorted(findings, key=lambda each: -each.evidence["share"]) + sleep(run)
