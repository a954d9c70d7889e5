"""One real run, read back from the layout of each simulator."""

import gzip
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import problems, rows, write

import traceglass as tg
from riscv import logs
from riscv.toolchain import Step

NOP = Step(0x1000, 0x13, "addi", "x0,x0,0")
CALLS = "SELECT name, category, depth, args->>'instructions' FROM spans ORDER BY id"


def straight(count, **fields):
    return [NOP._replace(pc=0x1000 + 4 * i, **fields) for i in range(count)]


def codes(trace):
    return {each.code for each in trace.diagnostics}


@pytest.mark.parametrize("layout", logs.LAYOUTS)
def test_each_layout_gives_the_same_run(workload, tmp_path, layout):
    steps = workload.steps
    path = write(tmp_path / "log", logs.LAYOUTS[layout](steps))
    with tg.open(path, elf=workload.elf) as trace:
        sql = "SELECT pc, cycles, ts, rd_value, address FROM instructions ORDER BY id"
        pcs, cycles, times, written, addresses = map(list, zip(*trace.query(sql).rows()))  # noqa: B905
        assert pcs == [step.pc for step in steps]
        if "spike" in layout or "rvfi" in layout:
            assert cycles == [1] * (len(steps) - 1) + [0]
            assert "assumed_cycles" in codes(trace)
        else:
            assert cycles == [step.cycles for step in steps]
            period = 1 if layout == "cva6 dasm" else 10
            assert times == [cycle * period for cycle, _ in logs.timed(steps)]
        if layout not in ("spike", "cva6 dasm"):
            assert written == [step.written and step.written[1] for step in steps]
            assert addresses == [step.address for step in steps]
        assert trace.query(CALLS).rows() == rows(workload.log, CALLS, elf=workload.elf)
        assert not problems(trace)
        assert "other_lines" not in codes(trace)


def test_the_cores_of_a_merged_log_keep_their_own_cycles(workload, tmp_path):
    late = logs.gvsoc_lines(workload.steps[:100], "pe1", first=5)
    noise = ["60000: 6: [\x1b[34m/sys/board/chip/cluster/dma/trace  \x1b[0m] Enqueued a copy\n"]
    lines = sorted(
        logs.gvsoc_lines(workload.steps) + late + noise, key=lambda t: int(t.split(":")[0])
    )
    with tg.open(write(tmp_path / "all.log", "".join(lines))) as trace:
        names = trace.query("SELECT name FROM tracks ORDER BY name").rows()
        assert names == [("cluster/pe0",), ("cluster/pe1",)]
        sql = "SELECT count(*), sum(cycles) FROM instructions GROUP BY core ORDER BY core"
        assert trace.query(sql).rows() == [
            (len(steps), sum(step.cycles for step in steps[:-1]))
            for steps in (workload.steps, workload.steps[:100])
        ]
        assert [d.count for d in trace.diagnostics if d.code == "other_lines"] == [1]


def test_cores_are_named_by_their_files_and_never_merged(tmp_path):
    (tmp_path / "again").mkdir()
    names = ["trace_core_1f_0.log", "trace_core_01_a.log", "trace_hart_0010.dasm", "a.log"]
    paths = [write(tmp_path / name, logs.ri5cy(straight(2))) for name in [*names, "again/a.log"]]
    found = (
        tg.open(*paths).query("SELECT core FROM instructions GROUP BY 1 ORDER BY min(id)").rows()
    )
    assert found == [("fc",), ("cluster1/pe10",), ("hart 16",), ("a #1",), ("a #2",)]


@pytest.mark.parametrize(
    ("layout", "options", "period"),
    [
        ("ri5cy", {"time_unit": "ns"}, 10_000),
        ("ri5cy", {"time_unit": "100fs"}, 1),
        ("ri5cy", {"clock_period": "2.5ns"}, Fraction(5, 2)),
        ("ri5cy in ns", {"time_unit": "us"}, 10),
        ("cva6 dasm", {"clock_period": "250MHz"}, 4),
        ("spike", {"clock_period": "0.25ns"}, Fraction(1, 4)),
    ],
)
def test_a_unit_or_a_period_scales_the_times(tmp_path, layout, options, period):
    with tg.open(write(tmp_path / "log", logs.LAYOUTS[layout](straight(9))), **options) as trace:
        for cycle, ts in trace.query("SELECT cycle, ts FROM instructions").rows():
            assert ts == int(cycle * period)
        metadata = dict(trace.query("SELECT key, value FROM metadata").rows())
        assert (float(metadata["cycle_ns"]), float(metadata["cycle_origin_ns"])) == (period, 0)


@pytest.mark.parametrize("options", [{"time_unit": "5"}, {"clock_period": "0ns"}, {"rows": "x"}])
def test_a_bad_option_is_named(tmp_path, options):
    flag = next(iter(options)).replace("_", "-")
    with pytest.raises(tg.TraceglassError, match=f"--{flag}"):
        tg.open(write(tmp_path / "log", logs.ri5cy(straight(2))), **options)


def test_cycles_shorter_than_a_nanosecond_stay_exact(workload, tmp_path):
    path = write(tmp_path / "log", logs.ri5cy(workload.steps, period=130))
    sql = "SELECT name, depth, args->>'cycles' FROM spans ORDER BY id"
    assert rows(path, sql, elf=workload.elf) == rows(workload.log, sql, elf=workload.elf)
    path = write(tmp_path / "straight", logs.ri5cy(straight(40), period=130))
    sql = "SELECT min(cycle), max(cycle) FROM instructions"
    assert rows(path, sql, start="cycle:25", end="cycle:31") == [(25, 30)]


def test_effects_are_open_to_sql(tmp_path):
    log = f"""
    100 1 00001000 0044a78b p.lw   x15, 4(x9!)    x15=0000002a  x9=00000104  x9:00000100  PA:00000100
    200 2 00001004 00912223 sw     x9, 4(x2)      x9:xxxxxxxx  x2:0x00000200 PA:0x00000204 store:0x00000007
    300 3 00001008 00000057 v.wide x1   x1=ffffffffffffffff v2={"12" * 16} x3:00000003 x4:00000004 x5:00000005 x6:00000006
    """  # noqa: E501
    sql = "SELECT cycle, kind, register, value, digits FROM instruction_effects ORDER BY ALL"
    assert rows(write(tmp_path / "log", log), sql) == [
        (1, "address", None, 0x100, None),
        (1, "read", "x9", 0x100, None),
        (1, "write", "x15", 42, None),
        (1, "write", "x9", 0x104, None),
        (2, "address", None, 0x204, None),
        (2, "read", "x2", 0x200, None),
        (2, "read", "x9", None, None),
        (2, "store", None, 7, None),
        *((3, "read", f"x{n}", n, None) for n in (3, 4, 5, 6)),
        (3, "write", "v2", None, "12" * 16),
        (3, "write", "x1", 2**64 - 1, None),
    ]


def test_spike_notes_prompts_and_extended_signs(tmp_path):
    log = """(spike) core   0: 0xffffffff80000000 (0x0062a023) sw      t1, 0(t0)
core   0: exception trap_store_page_fault, epc 0xffffffff80000000
core   0:           tval 0xa0004010
(spike) core   0: >>>>  handler
core   0: 0xffffffff80000004 (0x342022f3) csrr    t0, mcause
"""
    with tg.open(write(tmp_path / "log", log)) as trace:
        sql = "SELECT pc, base_mnemonic, transfer FROM instructions ORDER BY id"
        assert trace.query(sql).rows() == [(0x80000000, "sw", "trap"), (0x80000004, "csrrs", "end")]
        assert trace.query("SELECT name FROM events").rows() == [("trap_store_page_fault",)]
        assert trace.query("SELECT name FROM spans WHERE category = 'trap'").rows() == [
            ("handler",)
        ]


def test_snitch_with_its_choices_by_name(tmp_path):
    operands = (
        "'rs1': 0x5, 'rs2': 0x6, 'rd': 0x7, 'opa': 0xa, 'opb': 0xb, 'write_rd': 0x1, "
        "'writeback': 0x15, 'opa_select': 'RegRs1', 'opb_select': "
    )
    own = "{'source': 'SrcSnitch', 'stall': 0x0, " + operands
    log = f"""\
    1000 1 3 0x80000000 DASM(006283b3) #; {own}'RegRs2', }}
    1000 1 3 0xzzzzzzzz DASM(00000000d2000053) #; {{'source': 'SrcFpu', 'acc_q_hs': 0x1, }}
    2000 2 3 0x80000004 DASM(00b28393) #; {own}'IImmediate', }}
    """
    with tg.open(write(tmp_path / "log", log)) as trace:
        sql = "SELECT cycle, register, value FROM instruction_effects WHERE kind = 'read'"
        assert sorted(trace.query(sql).rows()) == [(1, "t0", 10), (1, "t1", 11), (2, "t0", 10)]
        assert not codes(trace) & {"malformed_line", "other_lines"}


CVA6_TRAPS = {
    "ILLEGAL_INSTR": """\
core   0: 0x0000000080000000 (0x00000013) DASM(00000013)
3 0x0000000080000000 (0x00000013)
ILLEGAL_INSTR exception @ 0x0000000080000004 (0x0000)
core   INTERRUPT 0: 0x0000000080000100 (0x00000013) DASM(00000013)
3 0x0000000080000100 (0x00000013)
""",
    "11": """\
 10 0x80000000 M (0x00000013) DASM(00000013)
Exception Cause:    11, DASM(00000073) PC=0000000080000004
 20 0x80000100 M (0x00000013) DASM(00000013)
""",
}


@pytest.mark.parametrize("cause", CVA6_TRAPS)
def test_cva6_names_its_traps(tmp_path, cause):
    with tg.open(write(tmp_path / "log", CVA6_TRAPS[cause])) as trace:
        sql = "SELECT pc, transfer FROM instructions ORDER BY id"
        assert trace.query(sql).rows() == [(0x80000000, "trap"), (0x80000100, "end")]
        assert trace.query("SELECT name FROM events").rows() == [(cause,)]
        assert "other_lines" not in codes(trace)


def test_threads_and_compression_change_nothing(workload, tmp_path):
    text = logs.ri5cy([step._replace(cycles=1) for step in workload.steps] * 80)
    assert len(text) > 5 << 20  # more than is fed at once
    sql = "SELECT count(*), sum(hash(t)::HUGEINT) FROM instructions t"
    plain = rows(write(tmp_path / "a.log", text), sql, threads=1)
    packed = write(tmp_path / "a.log.gz", gzip.compress(text.replace("\n", "\r\n").encode(), 1))
    assert rows(packed, sql, threads=3) == plain
    assert plain[0][0] == 80 * len(workload.steps)


@pytest.mark.parametrize("line", ["{}\r", "\x1b[32m{}\x1b[0m\n", "# {}  \n\n"])
def test_lines_as_other_tools_leave_them(tmp_path, line):
    clean = logs.ri5cy(straight(5, written=(5, 7)))
    changed = "".join(map(line.format, clean.splitlines()))
    with tg.open(write(tmp_path / "log", changed)) as trace:
        assert trace.query("SELECT sum(rd_value) FROM instructions").rows() == [(35,)]
        assert not problems(trace)


def test_damage_is_counted_and_the_rest_is_kept(tmp_path):
    lines = logs.ri5cy(straight(6, written=(5, 0x12345678))).splitlines(keepends=True)
    lines[2] = lines[2][:48] + "\n"
    lines[4:4] = ["# UVM_INFO the test has started\n", "x" * (2 << 20) + "\n"]
    with tg.open(write(tmp_path / "log", "".join(lines)[:-4])) as trace:
        assert problems(trace) == {"malformed_line": 1, "long_line": 1, "cut_off": 1}
        assert "at line 3" in next(d.message for d in trace.diagnostics if "malformed" in d.code)
        values = trace.query("SELECT rd_value FROM instructions ORDER BY id").rows()
        assert values == [(0x12345678,)] * 4 + [(None,)]


def test_joined_runs_follow_each_other(tmp_path):
    with tg.open(write(tmp_path / "log", logs.ri5cy(straight(5)) * 2)) as trace:
        assert problems(trace) == {"time_goes_back": 1}
        sql = "SELECT list(pc ORDER BY id), sum(cycles), sum(dur) FROM instructions"
        assert trace.query(sql).rows() == [([step.pc for step in straight(5)] * 2, 8, 80)]


def test_a_core_that_never_ran_is_no_error(workload, tmp_path):
    idle = write(tmp_path / "trace_core_00_1.log", logs.ri5cy([]))
    with tg.open(idle, workload.log) as trace:
        assert trace.query("SELECT count(*) FROM instructions").rows() == [(len(workload.steps),)]
        assert "no_instructions" in codes(trace)
    assert tg.open(idle).diagnose() == []
    with pytest.raises(tg.TraceglassError, match="no line is an instruction"):
        tg.open(write(tmp_path / "other", "hello\n"), input_format="riscv")


@settings(max_examples=15)
@given(layout=st.sampled_from(sorted(logs.LAYOUTS)), random=st.randoms(use_true_random=False))
def test_a_garbled_log_keeps_its_whole_lines(workload, tmp_path_factory, layout, random):
    steps = workload.steps[:60]
    text = bytearray(logs.LAYOUTS[layout](steps).encode())
    for _ in range(8):
        at = random.randrange(len(text) // 2, len(text))
        text[at : at + random.randrange(4)] = random.choice([b"", b"\xff", b":", b"9" * 30, b"\n"])
    path = write(tmp_path_factory.mktemp("garbled") / "log", bytes(text))
    ((count, least),) = rows(path, "SELECT count(*), min(cycles) FROM instructions")
    assert count >= len(steps) - 16
    assert least == 0
