"""The first place where two runs of one program part."""

from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from traceglass.formats._format import Query
from traceglass.formats.riscv.profile import Row, rows_of
from traceglass.formats.riscv.views import has_slot
from traceglass.model.errors import UsageError

if TYPE_CHECKING:
    import duckdb

_BATCH_ROWS = 1 << 17
_WORD = 2**32 - 1


class Run(NamedTuple):
    query: Query
    cursor: Callable[[], AbstractContextManager["duckdb.DuckDBPyConnection"]]
    """For rows that are too many to hold."""


class _Core(NamedTuple):
    run: Run
    track: int
    name: str


@dataclass(frozen=True)
class Difference:
    kind: Literal["path", "value", "end"]
    """Another instruction ran; a register got another value; one of the logs ends."""
    matched: int
    """How many instructions before it are the same in both."""
    before: tuple[list[Row], list[Row]]
    after: tuple[list[Row], list[Row]]
    """From the instruction that differs on."""


@dataclass(frozen=True)
class Comparison:
    cores: tuple[str, str]
    skipped: tuple[int, int]
    """How many instructions, such as a boot ROM's, come before the common start."""
    matched: int
    differences: list[Difference]
    """The first value that differs, and then the place where the paths part or one ends."""


def _cores(run: Run) -> list[_Core]:
    rows = rows_of(
        run.query,
        """
        SELECT core_id, core, bool_or(track_id != core_id) AS is_split FROM stored.riscv_cores
        WHERE track_id IN (SELECT DISTINCT track_id FROM stored.instructions)
        GROUP BY core_id, core, source_id, sort_index ORDER BY source_id, sort_index, core_id""",
    )
    if any(row["is_split"] for row in rows):
        raise UsageError("runs are compared core by core; read them without --rows")
    if not rows:
        raise UsageError("one of the runs has no instructions in the selected part")
    return [_Core(run, row["core_id"], row["core"]) for row in rows]


def _pairs(base: list[_Core], new: list[_Core]) -> list[tuple[_Core, _Core]]:
    """By name where the simulators agree on names, and otherwise by order."""

    def key(core: _Core) -> str:
        return core.name.replace("cluster0/", "cluster/").replace("cluster_", "cluster")

    by_name = {key(core).removeprefix("soc/"): core for core in new}
    named = [(core, by_name.get(key(core).removeprefix("soc/"))) for core in base]
    pairs = [(ours, theirs) for ours, theirs in named if theirs]
    if len(pairs) == min(len(base), len(new)):
        return pairs
    if len(base) != len(new):
        listed = (", ".join(core.name for core in cores[:8]) for cores in (base, new))
        raise UsageError("the runs have different cores: {} against {}".format(*listed))
    return list(zip(base, new, strict=True))


def _instructions(core: _Core, condition: str, order: str, limit: int) -> list[Row]:
    rows = rows_of(
        core.run.query,
        f"""
        SELECT id, ts, cycle, pc, mnemonic, operands, function, file, line, rd, rd_value
        FROM instructions WHERE track_id = {core.track} AND {condition}
        ORDER BY id {order} LIMIT {limit:d}""",
    )
    return sorted(rows, key=lambda row: row["id"])


def _common_start(pair: tuple[_Core, _Core]) -> tuple[int, int]:
    """Simulators boot differently, so each run may have to skip to where the other starts."""
    firsts = [_instructions(core, "true", "ASC", 1)[0] for core in pair]
    skips = []
    for core, own, other in zip(pair, firsts, reversed(firsts), strict=True):
        found = _instructions(core, f"pc = {other['pc']}", "ASC", 1)
        skips.append(_count(core, f"id < {found[0]['id']}") if found else None)
        if own["pc"] == other["pc"]:
            return 0, 0
    ours, theirs = skips
    if ours is not None and (theirs is None or ours <= theirs):
        return ours, 0
    return 0, theirs or 0


def _count(core: _Core, condition: str) -> int:
    sql = f"SELECT count(*) FROM stored.instructions WHERE track_id = {core.track} AND {condition}"
    return int(core.run.query(sql)[0][0].as_py())


def _column(array: Any) -> NDArray[np.int64]:
    return np.frombuffer(array.buffers()[1], np.int64, array.offset + len(array))[array.offset :]


def _steps(core: _Core, skip: int) -> Generator[NDArray[np.int64], None, None]:
    """Batches with the rows id, PC, written register (0 for none) and its value."""
    code = core.run.query(f"""
        SELECT site, pc, IF({has_slot("known", "written")}, written_number, 0)::BIGINT
        FROM stored.riscv_code_lookup ORDER BY site""")
    sites, pcs, registers = (_column(column.combine_chunks()) for column in code.columns)
    # A join would lose the order of the rows, and sorting them would hold them all.
    sql = f"SELECT id, site, written_bits FROM stored.instructions WHERE track_id = {core.track}"
    with core.run.cursor() as cursor:
        for batch in cursor.sql(sql).to_arrow_reader(_BATCH_ROWS):
            ids, site, values = (_column(column)[skip:] for column in batch.columns)
            skip = max(skip - batch.num_rows, 0)
            if len(ids):
                at = sites.searchsorted(site)
                yield np.stack([ids, pcs[at], registers[at], values])


def _in_step(
    ours: Iterator[NDArray[np.int64]], theirs: Iterator[NDArray[np.int64]]
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Batches of equal length. If one run goes on, the other's last batch is empty."""
    a = b = empty = np.empty((4, 0), np.int64)
    while True:
        a, b = a if a.size else next(ours, empty), b if b.size else next(theirs, empty)
        if not (size := min(a.shape[1], b.shape[1])):
            if a.size or b.size:
                yield a, b
            return
        yield a[:, :size], b[:, :size]
        a, b = a[:, size:], b[:, size:]


def _values_differ(a: NDArray[np.int64], b: NDArray[np.int64]) -> NDArray[np.bool_]:
    # Some simulators print the registers of RV32 with their sign extended, or a float's NaN box.
    def same_word(wide: NDArray[np.int64], narrow: NDArray[np.int64]) -> NDArray[np.bool_]:
        return np.asarray((wide >> 32 == -1) & (wide & _WORD == narrow))

    is_same = (a[3] == b[3]) | same_word(a[3], b[3]) | same_word(b[3], a[3])
    return np.asarray((a[2] != 0) & (a[2] == b[2]) & ~is_same)


def _compare(pair: tuple[_Core, _Core], context: int, values: bool) -> Comparison:
    skipped = _common_start(pair)
    matched, differences = 0, list[Difference]()

    def note(kind: Literal["path", "value", "end"], index: int, ids: list[int | None]) -> None:
        firsts = [2**62 if each is None else each for each in ids]
        shown = min(context, matched + index)
        before = [
            _instructions(c, f"id < {i}", "DESC", shown) for c, i in zip(pair, firsts, strict=True)
        ]
        after = [
            _instructions(c, f"id >= {i}", "ASC", context + 1)
            for c, i in zip(pair, firsts, strict=True)
        ]
        differences.append(
            Difference(kind, matched + index, (before[0], before[1]), (after[0], after[1]))
        )

    with (
        closing(_steps(pair[0], skipped[0])) as ours,
        closing(_steps(pair[1], skipped[1])) as theirs,
    ):
        for a, b in _in_step(ours, theirs):
            if not (a.size and b.size):
                note("end", 0, [int(side[0, 0]) if side.size else None for side in (a, b)])
                break
            parts = np.flatnonzero(a[1] != b[1])
            same = int(parts[0]) if parts.size else a.shape[1]
            if values and not differences:
                for at in np.flatnonzero(_values_differ(a[:, :same], b[:, :same]))[:1].tolist():
                    note("value", at, [int(a[0, at]), int(b[0, at])])
            if parts.size:
                note("path", same, [int(a[0, same]), int(b[0, same])])
            matched += same
            if parts.size:
                break
    return Comparison((pair[0].name, pair[1].name), skipped, matched, differences)


def compare_runs(
    base: Run, new: Run, *, context: int, values: bool
) -> tuple[list[Comparison], list[str]]:
    """A comparison for each pair of cores, and the cores that only one run has."""
    ours, theirs = _cores(base), _cores(new)
    pairs = _pairs(ours, theirs)
    paired = [core for pair in pairs for core in pair]
    alone = [core.name for core in ours + theirs if core not in paired]
    return [_compare(pair, context, values) for pair in pairs], alone
