"""What the diagnoses know of a run: totals by instruction and by core."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from traceglass.formats._format import Query
from traceglass.formats.riscv.profile import rows_of, totals
from traceglass.formats.riscv.views import has_slot

# No instruction but a division takes this long unless it waits for memory.
LONG_GAP = 8


class Site(NamedTuple):
    """One instruction, over all cores."""

    pc: int
    assembly: str
    kind: str
    function: str
    inlined: str
    file: str | None
    line: int | None
    n: int
    cycles: int
    stalls: int
    sleep: int
    long_stalls: int  # in gaps of LONG_GAP cycles or more
    longest: int
    longest_ts: int
    longest_dur: int
    first_ts: int
    last_ts: int
    source_id: int
    has_one_address: bool  # on each core
    exits: list[dict[str, Any]]  # each with a transfer, a next_pc and a count n

    @property
    def place(self) -> str:
        if self.file and self.line:
            return f"{PurePosixPath(self.file).name}:{self.line}"
        return f"{self.pc:#010x}"

    @property
    def where(self) -> dict[str, Any]:
        return {"pc": f"{self.pc:#010x}", "file": self.file, "line": self.line}


class Core(NamedTuple):
    name: str
    source_id: int
    instructions: int
    cycles: int
    sleep: int
    first_ts: int
    last_ts: int


@dataclass(frozen=True)
class Run:
    sites: list[Site]
    cores: list[Core]
    work: int
    """The cycles of all cores, less their sleep."""


_MORE = f"""
    coalesce(sum(cycles - 1) FILTER (cycles >= {LONG_GAP}), 0) AS long_stalls,
    max(cycles) AS longest, arg_max(ts, cycles) AS longest_ts, max(dur) AS longest_dur,
    min(ts) AS first_ts, max(ts + dur) AS last_ts,
    min(address_bits) = max(address_bits) AS has_one_address"""
_SUMS = """
    sum(n)::BIGINT AS n, sum(cycles)::BIGINT AS cycles, sum(sleep)::BIGINT AS sleep,
    min(first_ts) AS first_ts, max(last_ts) AS last_ts, arg_max(source_id, cycles) AS source_id"""


def load_run(query: Query) -> Run:
    rows = rows_of(
        query,
        f"""
        WITH ran AS MATERIALIZED {totals(more=_MORE)}
        SELECT pc, min(trim(mnemonic || ' ' || operands)) AS assembly, min(class) AS kind,
            min(function) AS function, min(inlined) AS inlined, min(file) AS file,
            min(line) AS line, {_SUMS}, sum(stalls)::BIGINT AS stalls,
            sum(long_stalls)::BIGINT AS long_stalls, max(longest) AS longest,
            arg_max(longest_ts, longest) AS longest_ts,
            arg_max(longest_dur, longest) AS longest_dur,
            bool_and(has_one_address AND {has_slot("known", "address")}) AS has_one_address,
            list({{'transfer': transfer, 'next_pc': next_pc, 'n': n}}) AS exits
        FROM ran GROUP BY pc
        UNION ALL BY NAME
        SELECT core, min(sort_index) AS sort_index, {_SUMS} FROM ran GROUP BY core
        ORDER BY pc, source_id, sort_index""",
    )
    sites = [Site(*(row[name] for name in Site._fields)) for row in rows if row["core"] is None]
    columns = ("core", "source_id", "n", "cycles", "sleep", "first_ts", "last_ts")
    cores = [Core(*(row[name] for name in columns)) for row in rows if row["core"] is not None]
    return Run(sites, cores, sum(core.cycles - core.sleep for core in cores))
