"""Call stacks: of real runs, and of paths through assembly that only a real core would take."""

import re

import pytest
from support import rows, write

import traceglass as tg
from riscv import logs, toolchain
from riscv.toolchain import RV32, RV64, Step

COUNTS = "SELECT name, category, count(*) FROM spans GROUP BY ALL"
TREE = "SELECT depth, name, category FROM spans ORDER BY id"
EXPECTED = {
    ("_start", "entered"): 1,
    **{(name, "call"): 1 for name in ["main", "total", "quotients", "ping", "apply"]},
    **{(name, "call"): 1 for name in ["guarded", "descend", "escape"]},
    ("branches", "call"): 15,
    ("pong", "tail_call"): 3,
    ("ping", "tail_call"): 2,
    ("twice", "call"): 2,
    ("choose", "call"): 6,
}


def outline(found):
    return [f"{'  ' * depth}{name} {category}" for depth, name, category in found]


@pytest.mark.parametrize(
    ("machine", "flags"), [(RV32, "-O2 -g"), (RV32, "-Os -mno-relax"), (RV64, "-O2 -g")]
)
def test_the_calls_of_a_real_run(tmp_path, machine, flags):
    elf = toolchain.build(tmp_path / "a.elf", *flags.split(), machine=machine)
    steps = toolchain.execute(elf, 64 if machine == RV64 else 32)
    log = write(
        tmp_path / "log", logs.cva6_log(steps, 16) if machine == RV64 else logs.ri5cy(steps)
    )
    with tg.open(log, elf=elf) as trace:
        assert {(name, kind): n for name, kind, n in trace.query(COUNTS).rows()} == EXPECTED
        assert outline(trace.query(TREE).rows()[-4:]) == [
            "    guarded call",
            "      descend call",
            "        escape call",
            "      twice call",
        ]
        own = "SELECT name, sum(self_dur) FROM spans GROUP BY 1 ORDER BY 1"
        ran = "SELECT function, 10 * sum(cycles) FROM instructions GROUP BY 1 ORDER BY 1"
        assert trace.query(own).rows() == trace.query(ran).rows()
        assert not trace.query("FROM spans WHERE dur != 10 * (args->>'cycles')::INT").rows()


def test_without_an_elf_functions_go_by_their_addresses(workload):
    entry = "SELECT min(pc), count(*) FROM instructions WHERE function = 'branches'"
    ((pc, count),) = rows(workload.log, entry, elf=workload.elf)
    with tg.open(workload.log) as trace:
        assert (f"{pc:#010x}", "call", 15) in trace.query(COUNTS).rows()
        assert trace.query(entry.replace("branches", f"{pc:#010x}")).rows() == [(pc, count)]


def test_without_an_elf_gvsoc_supplies_names_and_lines(workload, tmp_path):
    sql = "SELECT pc, inlined || ':' || line FROM instructions ORDER BY id"
    places = rows(workload.log, sql, elf=workload.elf)
    by_pc = dict(places)
    lines = logs.gvsoc_lines(workload.steps, source=lambda step: by_pc[step.pc])
    with tg.open(write(tmp_path / "log", "".join(lines))) as trace:
        assert trace.query(sql).rows() == places
        assert ("branches", "call", 15) in trace.query(COUNTS).rows()


def test_spike_s_mapping_symbols_name_no_function(tmp_path):
    text = "core   0: >>>>  $xrv32i2p1_m2p0\ncore   0: 0x80000000 (0x00000013) nop\n"
    log = write(tmp_path / "spike.log", text)
    assert rows(log, "SELECT function FROM instructions") == [("0x80000000",)]


def test_inlined_frames_nest_in_their_callers(workload):
    with tg.open(workload.log, elf=workload.elf, inline_frames=True) as trace:
        own = "SELECT name, sum(self_dur) FROM spans GROUP BY 1 ORDER BY 1"
        ran = "SELECT inlined, 10 * sum(cycles) FROM instructions GROUP BY 1 ORDER BY 1"
        assert trace.query(own).rows() == trace.query(ran).rows()
        parents = """SELECT DISTINCT s.name, p.name FROM spans s JOIN spans p ON p.id = s.parent_id
            WHERE s.category = 'inlined' ORDER BY 1"""
        assert trace.query(parents).rows() == [("clip", "weigh"), ("weigh", "total")]


@pytest.mark.parametrize(("by", "column"), [("function", "function"), ("inlined", "inlined")])
def test_a_row_for_each_function(workload, by, column):
    sql = f"SELECT {column}, count(*) FROM instructions GROUP BY 1 ORDER BY 1"
    on_tracks = """SELECT t.name, count(*) FROM instructions JOIN tracks t ON t.id = track_id
        WHERE core = 'cluster0/pe0' GROUP BY 1 ORDER BY 1"""
    expected = rows(workload.log, sql, elf=workload.elf)
    assert rows(workload.log, on_tracks, elf=workload.elf, rows=by) == expected


FIRMWARE = """
_start:  jal main                    # a
         j .                         # z
main:    nop                         # b
         jal work                    # c
         nop                         # d
         ecall                       # e
         jal t0, save                # f
         ret                         # g
work:    nop                         # h
         nop                         # i
         nop                         # j
         ret                         # k
save:    jr t0                       # s
vector:  j handler                   # v
handler: jal work                    # w
         mret                        # x
task:    nop                         # t
"""


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    """Gives the calls along a path, which is the letters of FIRMWARE's lines."""
    folder = tmp_path_factory.mktemp("firmware")
    elf = toolchain.assemble(folder / "a.elf", FIRMWARE)
    steps = dict(zip(re.findall(r"# (\w)", FIRMWARE), toolchain.listing(elf).values(), strict=True))

    def calls(path):
        log = write(folder / "log", logs.ri5cy([steps[letter] for letter in path.replace(" ", "")]))
        return outline(rows(log, TREE, elf=elf))

    return calls


START = ["_start entered", "  main call"]


def interrupt(depth):
    lines = ["vector trap", "handler tail_call", "  work call"]
    return ["  " * depth + line for line in lines]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        pytest.param("abc hijk def s g z", ["    work call", "    save call"], id="t0 as link"),
        pytest.param("abc hijijijk d", ["    work call"], id="hardware loop"),
        pytest.param("abc hi vw hijk x jk d", ["    work call", *interrupt(3)], id="interrupt"),
        pytest.param("abc vw hijk x hijk d", [*interrupt(2), "    work call"], id="after a call"),
        pytest.param(
            "ab vw hijk x c hijk vw hijk x def s",
            [*interrupt(2), "    work call", *interrupt(3), "    save call"],
            id="after a return",
        ),
        pytest.param(
            "abc hijk de vw hijk x f s",
            ["    work call", *interrupt(2), "    save call"],
            id="ecall",
        ),
        pytest.param("ab vw hijk x t", [*interrupt(2), "task entered"], id="task switch"),
    ],
)
def test_traps_and_loops(walk, path, expected):
    assert walk(path) == START + expected


def test_a_log_may_begin_inside_a_call(walk):
    assert walk("ijk def s g z") == [
        "work entered",
        "main entered",
        "  save call",
        "_start entered",
    ]


def test_a_hardware_loop_needs_no_symbols(tmp_path):
    setup = Step(0x1000, 0x0042507B, "lp.setupi", "x0,4,8")
    body = [Step(0x1004, 0x13, "nop"), Step(0x1008, 0x13, "nop")]
    with tg.open(write(tmp_path / "log", logs.ri5cy([setup, *body * 4]))) as trace:
        assert len(trace.query("FROM spans")) == 1
        assert len(trace.query("FROM instructions WHERE transfer = 'hardware_loop'")) == 3


def test_gaps_in_a_log_do_not_pile_up(tmp_path):
    steps = [Step(0x1000 + 64 * i, 0x13, "nop") for i in range(200)]
    assert rows(write(tmp_path / "log", logs.ri5cy(steps)), "SELECT max(depth) FROM spans") == [
        (8,)
    ]


def test_a_window_by_function_or_by_cycle(workload, tmp_path):
    def functions(path=workload.log, **window):
        sql = "SELECT function, count(*) FROM instructions GROUP BY 1"
        return dict(rows(path, sql, **window, elf=workload.elf))

    whole = functions()
    assert functions(start="enter:total", end="leave:quotients").keys() == {
        "total",
        "main",
        "quotients",
    }
    assert functions(start="enter:branches", end="leave:branches") == {
        "branches": whole["branches"]
    }
    assert functions(start="enter:twice#2", end="leave:twice#2") == {"twice": whole["twice"] // 2}
    assert functions(end="leave:_start") == whole
    with pytest.raises(tg.TraceglassError, match="not entered that often"):
        functions(start="enter:twice#3")

    with tg.open(workload.log, elf=workload.elf, start="cycle:100", end="cycle:200") as trace:
        trace.save(tmp_path / "part.tg")
    sql = "SELECT pc FROM instructions WHERE function IS NOT NULL ORDER BY id"
    timed = logs.timed(workload.steps)
    assert rows(tmp_path / "part.tg", sql) == [
        (step.pc,) for cycle, step in timed if cycle + step.cycles > 100 and cycle < 200
    ]
