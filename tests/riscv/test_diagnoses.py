import pytest
from support import write

import traceglass as tg
from riscv import logs
from riscv.toolchain import Step
from traceglass.demos._riscv import ELF

ADD = Step(0x1000, 0x00150513, "addi", "x10,x10,1")


def by_kind(*paths, **options):
    found = {}
    for finding in tg.open(*paths, **options).diagnose():
        found.setdefault(finding.kind, []).append(finding)
    return found


def straight(count, start=0x1000, **fields):
    return [ADD._replace(pc=start + 4 * i, **fields) for i in range(count)]


def loop(iterations, address):
    """A load and a branch back to it."""
    load = Step(0x2000, 0x0005A503, "lw", "x10,0(x11)")
    back = Step(0x2004, 0xFE050EE3, "beq", "x10,x0,-4", cycles=3)
    return [step for i in range(iterations) for step in (load._replace(address=address(i)), back)]


def test_the_hot_loop_and_its_stall(workload):
    found = by_kind(workload.log, elf=workload.elf)
    hottest, stall = found["hot_loop"][0], found["instruction_stall"][0]
    assert (hottest.subject, hottest.severity) == ("quotients", "warning")
    assert (hottest.evidence["iterations"], hottest.evidence["entries"]) == (24, 1)
    assert (stall.subject, stall.evidence["stall_cycles"]) == ("quotients", 24 * 34)
    assert "Division" in hottest.advice
    assert found.keys() == {"hot_loop", "instruction_stall"}
    later = by_kind(workload.log, elf=workload.elf, start="leave:quotients")
    assert "quotients" not in {each.subject for findings in later.values() for each in findings}


def test_cores_that_sleep_while_one_works(radar):
    found = by_kind(radar, elf=ELF)
    (imbalance,), (sleep,) = found["imbalance"], found["sleep"]
    assert imbalance.subject == "cluster0/pe0"
    assert imbalance.evidence["share"] == pytest.approx(1 - 9 / 4 / 3, abs=0.01)
    assert sleep.subject == "barrier"
    assert "barrier" not in {
        each.subject for each in found["instruction_stall"] + found["hot_loop"]
    }
    inner = found["hot_loop"][0]
    assert (inner.subject, inner.evidence["iterations"]) == ("filter", 2 * 9 * 96 * 8)
    assert "imbalance" not in by_kind(radar, elf=ELF, tracks="*pe[123]")


def test_polling_is_told_from_a_search(tmp_path):
    polls = write(tmp_path / "polls.log", logs.ri5cy(loop(100, lambda i: 0x400)))
    search = write(tmp_path / "search.log", logs.ri5cy(loop(100, lambda i: 0x400 + 4 * i)))
    assert by_kind(polls).keys() == {"busy_wait", "instruction_stall"}
    assert by_kind(search).keys() == {"hot_loop", "instruction_stall"}
    works = write(tmp_path / "works.log", logs.ri5cy(straight(400, 0x8000)))
    assert by_kind(polls, works)["imbalance"][0].subject == "works"


def test_a_jump_back_is_not_always_a_loop(tmp_path):
    forth, back = (
        Step(0x1000, 0x1000006F, "jal", "x0,256"),
        Step(0x1100, 0xF05FF06F, "jal", "x0,-252"),
    )
    assert "hot_loop" not in by_kind(
        write(tmp_path / "log", logs.ri5cy([forth, back, *straight(9, 0x1004)]))
    )


def test_cache_misses_are_added_up(tmp_path):
    (finding,) = tg.open(write(tmp_path / "log", logs.ri5cy(straight(100, cycles=22)))).diagnose()
    assert (finding.kind, finding.evidence["stall_cycles"]) == ("fetch_stalls", 99 * 21)
