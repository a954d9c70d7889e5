import json
import re
import shutil
import struct
import subprocess
from random import Random

import pytest
from support import problems, rows, write

import traceglass as tg
from kernel.traces import US, Loss, mark, switch, wake, write_dat
from traceglass.demos._kernel_machine import write_trace
from traceglass.demos._ring_buffer import EventType, Ring, Target
from traceglass.demos._trace_dat import TraceDat

needs_trace_cmd = pytest.mark.skipif(
    not shutil.which("trace-cmd"), reason="trace-cmd is not on PATH"
)

SYMBOLS = {0xC0001000: "schedule", 0xC0002000: "do_sleep", 0xC0003000: "end"}
FLAVOURS = [
    pytest.param(
        Target(order, bits // 8, page),
        version,
        compression,
        id=f"{order}{bits}-v{version}-{compression}",
    )
    for order, bits, page, version, compression in [
        ("<", 64, 4096, 7, "zstd"),
        ("<", 32, 4096, 6, "none"),
        (">", 64, 16384, 7, "zlib"),
        (">", 32, 4096, 7, "none"),
        (">", 64, 4096, 6, "none"),
    ]
]


def write_one_cpu(folder, target, records, **options):
    """`records` are (time, type, values), all from task 7."""
    ring = Ring(target)
    for ts, kind, values in records:
        ring.add(ts, kind.payload(7, values))
    types = list(dict.fromkeys(kind for _, kind, _ in records))
    return TraceDat(
        target=target, types=types, buffers={"": {3: [ring.pages()]}}, symbols=SYMBOLS, **options
    ).write(folder / "trace.dat")


def report(path, *options):
    return subprocess.run(
        ["trace-cmd", "report", *options, "-i", path], capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize(("target", "version", "compression"), FLAVOURS)
def test_every_kind_of_field_is_typed(tmp_path, target, version, compression):
    kinds = EventType(
        target,
        300,
        "test/kinds",
        "short small; u64 wide; long id; char name[8]; int triple[3]; __data_loc char[] path; "
        "__rel_loc char[] near; __data_loc u32[] list; void * function; const char * why; int ts",
        '"%pS %s %s", REC->function, REC->why, __print_symbolic(REC->small, { -(1 << 1), "TWO" })',
    )
    stack = EventType(target, 4, "ftrace/kernel_stack", "int size; unsigned long caller[8]")
    values = [
        -2,
        2**64 - 1,
        -5,
        b"ab\0junk",
        [1, -2, 3],
        "/x" * 70,
        "é",
        [4, 5],
        0xC0001010,
        0xC9,
        6,
    ]
    callers = [0xC0001004] * 9 + [0xC0002008, 2 ** (8 * target.long_size) - 1, 0]
    path = write_one_cpu(
        tmp_path,
        target,
        [(10, kinds, values), (2**40, stack, [11, callers])],
        version=version,
        compression=compression,
        printk_formats={0xC9: "no memory"},
        task_names={7: "my task"},
    )
    expected = {
        "small": -2,
        "wide": 2**64 - 1,
        "id": -5,
        "name": "ab",
        "triple": [1, -2, 3],
        "path": "/x" * 70,
        "near": "é",
        "list": [4, 5],
        "function": "schedule+0x10",
        "why": "no memory",
        "ts": 6,
    }
    with tg.open(path) as trace:
        typed = "SELECT * EXCLUDE (event_id, track_id) FROM kernel.kinds"
        assert trace.query(typed).rows() == [(10, 3, 7, "my task", *expected.values())]
        ((args, info),) = trace.query(
            "SELECT args::TEXT, info FROM kernel_events WHERE ts = 10"
        ).rows()
        assert json.loads(args) == expected
        assert info.startswith(f"small=TWO wide={2**64 - 1} id=-5 name=ab triple=[1,-2,3] ")
        assert trace.query("SELECT ts, caller FROM kernel.kernel_stack").rows() == [
            (2**40, ["schedule"] * 9 + ["do_sleep"])
        ]
        assert trace.query(
            "SELECT field, type FROM kernel_fields WHERE position IN (4, 10) ORDER BY 1"
        ).rows() == [
            ("triple", "BIGINT[]"),
            ("ts_", "BIGINT"),
        ]
        assert problems(trace) == {}


@pytest.mark.parametrize("target", [Target(), Target(">", 4)], ids=["64", "32"])
def test_bprint_is_formatted(tmp_path, target):
    bprint = EventType(target, 6, "ftrace/bprint", "unsigned long ip; const char * fmt; u32 buf[]")
    packed = target.pack("i", -3) + b"eth0\0x\0\0" + target.pack("QLiI", 2**40, 0xC0002000, 4, 10)
    packed += b"up+0x4\0"  # what %pB stands for is saved as text
    path = write_one_cpu(
        tmp_path,
        target,
        [(1, bprint, [0xC0001000, 0xC1, packed]), (2, bprint, [0xC0001000, 0xC1, packed[:4]])],
        printk_formats={0xC1: r"%d%% %-5s|%c %#llx %ps \"%0*u\" %pB\n"},
    )
    whole, short = rows(path, "SELECT ip, buf FROM kernel.bprint ORDER BY ts")
    assert whole == ("schedule", '-3% eth0 |x 0x10000000000 do_sleep "0010" up+0x4')
    assert short[1].startswith("-3% (missing)")


def test_a_call_lasts_from_calltime_to_rettime(tmp_path):
    target = Target()
    fields = "unsigned long func; int depth"
    enter = EventType(target, 11, "ftrace/funcgraph_entry", fields)
    leave = EventType(target, 10, "ftrace/funcgraph_exit", f"{fields}; u64 calltime; u64 rettime")
    skew = 10**9  # the buffer has another clock
    records = [
        (skew + 50, leave, [0xC0001000, 1, 20, 40]),
        (skew + 100, enter, [0xC0002000, 0]),
        (skew + 120, enter, [0xC0001000, 1]),
        (skew + 190, leave, [0xC0001000, 1, 115, 150]),
        (skew + 260, leave, [0xC0002000, 0, 95, 200]),
        (skew + 300, enter, [0xC0002000, 0]),
    ]
    assert rows(
        write_one_cpu(tmp_path, target, records),
        f"SELECT name, ts - {skew}, dur, depth FROM spans WHERE category = 'function' ORDER BY ts",
    ) == [
        ("schedule", 30, 20, 0),
        ("do_sleep", 100, 105, 0),
        ("schedule", 120, 35, 1),
        ("do_sleep", 300, None, 0),
    ]


def test_state_bits_come_from_the_print_format(tmp_path):
    old = EventType(
        Target(),
        9,
        "sched/sched_switch",
        "char prev_comm[16]; int prev_pid; long prev_state; char next_comm[16]; "
        "int next_pid; int next_prio",
        '"%s", __print_flags(REC->prev_state & (4096-1), "|", '
        '{ 2, "D" }, { 128, "K" }, { 256, "W" })',
    )
    records = [
        (ts, old, ["a", 7, state, "a", 7, 120]) for ts, state in enumerate([0, 256, 130, 4096])
    ]
    assert rows(
        write_one_cpu(tmp_path, Target(), records), "SELECT end_state FROM sched ORDER BY ts"
    ) == [("W",), ("D|K",), ("R+",), (None,)]


@pytest.mark.parametrize("order", "<>")
def test_time_stamps_and_discarded_records(tmp_path, order):
    target = Target(order)
    tick, ring = EventType(target, 1, "test/tick", "int n"), Ring(target)
    ring.add(100, tick.payload(1, [1]))
    ring.add(150, tick.payload(1, [2]), discarded=True)
    ring.add(170, tick.payload(1, [3]))
    ring.add(2**50, tick.payload(1, [4]), stamped=True)
    path = TraceDat(target=target, types=[tick], buffers={"": {0: [ring.pages()]}}).write(
        tmp_path / "t"
    )
    assert rows(path, "SELECT ts, n FROM kernel.tick ORDER BY ts") == [
        (100, 1),
        (170, 3),
        (2**50, 4),
    ]


@pytest.mark.parametrize("version", [6, 7])
def test_instances_merge_and_are_derived_from_once(tmp_path, version):
    events = [switch(1, 0, 0, 7), switch(5, 0, 7, 0)]
    second = [*events, Loss(1, 3), mark(9, 1, 7, "hello")]
    with tg.open(
        write_dat(tmp_path, events, instances={"second": second}, version=version)
    ) as trace:
        counts = "SELECT buffer, count(*) FROM kernel_events GROUP BY 1 ORDER BY 1"
        assert trace.query(counts).rows() == [("", 2), ("second", 3)]
        assert trace.query("SELECT dur FROM sched WHERE pid = 7").rows() == [(4 * US,)]
        assert problems(trace) == {"lost_events": 1}


GUEST = struct.pack("<QII I2q2q2q", 1, 1, 1, 2, 0, 4000, 100, 500, 1, 1)
CLOCK_OPTIONS = {
    "date": ([(1, b"0x10\0")], 18_000),
    "offset": ([(7, b"-500\0"), (999, b"an unknown option")], 1_500),
    "tsc": ([(14, struct.pack("<IIQ", 3, 1, 0)), (7, b"1\0")], 3_001),
    "guest": ([(12, GUEST)], 2_300),
}


@pytest.mark.parametrize("name", CLOCK_OPTIONS)
def test_options_correct_the_time(tmp_path, name):
    options, expected = CLOCK_OPTIONS[name]
    path = write_dat(tmp_path, [mark(2, 0, 7, "x")], options=options)
    assert rows(path, "SELECT ts FROM kernel_events") == [(expected,)]


def test_a_clock_that_counts_no_time_is_reported(tmp_path):
    with tg.open(write_dat(tmp_path, [mark(2, 0, 7, "x")], clock="counter", version=6)) as trace:
        assert problems(trace) == {"clock_counts_ticks": 1}


def test_a_latency_trace_holds_text(tmp_path):
    head = write_dat(tmp_path, [mark(2, 0, 7, "x")], version=6).read_bytes().split(b"flyrecord")[0]
    path = write(tmp_path / "latency.dat", head + b"latency  \0  sh-7   1d..1.   12us : a <-b\n")
    assert rows(path, "SELECT ts, ip, parent_ip FROM kernel.function") == [(12 * US, "a", "b")]


@needs_trace_cmd
def test_trace_cmd_reads_the_same(tmp_path):
    path = write_trace(tmp_path / "trace.dat", 3000)
    printed = report(path, "-t", "-N")
    theirs = re.findall(r"-(\d+) +\[(\d+)\] +(\d+)\.(\d+): (\w+):", printed)
    ours = rows(path, "SELECT ts, cpu, pid, name FROM kernel_events ORDER BY ts, cpu, id")
    assert len(ours) > 3000
    assert ours == [(int(s + ns), int(cpu), int(pid), name) for pid, cpu, s, ns, name in theirs]
    queries = (
        "SELECT * EXCLUDE (id, track_id) FROM sched",
        "SELECT * EXCLUDE (id, track_id) FROM wakeups",
        "SELECT ts, dur, name FROM spans",
        "SELECT ts, ptr, bytes_req::BIGINT FROM kernel.kmalloc",
        "SELECT ts, id, args FROM kernel.sys_enter",
    )
    with tg.open(write(tmp_path / "report.txt", printed)) as text, tg.open(path) as binary:
        for sql in (f"{query} ORDER BY ALL" for query in queries):
            assert text.query(sql).rows() == binary.query(sql).rows(), sql


@needs_trace_cmd
@pytest.mark.parametrize(("long_size", "version", "compression"), [(8, 6, "none"), (4, 7, "zstd")])
def test_trace_cmd_reads_big_endian_fields_alike(tmp_path, long_size, version, compression):
    target = Target(">", long_size)
    fields = "__data_loc char[] path; __rel_loc char[] near; u64 wide"
    wording = '"path=%s near=%s wide=%llu", __get_str(path), __get_rel_str(near), REC->wide'
    kinds = EventType(target, 300, "test/kinds", fields, wording)
    records = [(10, kinds, ["/x" * 70, "near", 2**40]), (2**40, kinds, ["a", "b", 1])]
    path = write_one_cpu(tmp_path, target, records, version=version, compression=compression)
    theirs = re.findall(r"(\d+)\.(\d+): kinds: +(.*)", report(path, "-t"))
    assert len(theirs) == len(records)
    assert rows(path, "SELECT ts, info FROM kernel_events ORDER BY ts") == [
        (int(s + ns), info) for s, ns, info in theirs
    ]


@needs_trace_cmd
@pytest.mark.parametrize("name", CLOCK_OPTIONS)
def test_trace_cmd_corrects_the_time_alike(tmp_path, name):
    options, expected = CLOCK_OPTIONS[name]
    assert f" 0.{expected:09}: " in report(
        write_dat(tmp_path, [mark(2, 0, 7, "x")], options=options), "-t"
    )


EVENTS = [wake(us, us % 2, 7, us) for us in range(1, 400)]
ALL_EVENTS = "SELECT ts, cpu, pid, info FROM kernel_events"


@pytest.mark.parametrize(("version", "compression"), [(6, "none"), (7, "none"), (7, "zlib")])
def test_a_file_cut_at_any_byte_gives_what_came_before(tmp_path, version, compression):
    path = write_dat(
        tmp_path, EVENTS, Target(page_size=256), version=version, compression=compression
    )
    data, whole, counts = path.read_bytes(), set(rows(path, ALL_EVENTS)), []
    for size in sorted(Random(version).sample(range(len(data) - 300), 8)):
        try:
            trace = tg.open(write(tmp_path / f"{size}.dat", data[:size]))
        except tg.InputError as error:
            assert not any(counts), error
            continue
        with trace:
            kept = set(trace.query(ALL_EVENTS).rows())
            assert kept <= whole
            assert "cut_off" in problems(trace), size
            counts.append(len(kept))
    assert counts == sorted(counts)
    assert counts[-1] > len(whole) / 2


def test_changed_bytes_never_do_worse_than_an_error(tmp_path):
    data, random, opened = write_dat(tmp_path, EVENTS).read_bytes(), Random(1), 0
    for number in range(8):
        changed = bytearray(data)
        for _ in range(25):
            changed[random.randrange(20, len(data))] = random.choice(
                [0, 255, random.randrange(256)]
            )
        try:
            opened += (
                len(rows(write(tmp_path / f"{number}.dat", bytes(changed)), "FROM kernel_events"))
                > 0
            )
        except tg.InputError as error:
            assert f"{number}.dat" in str(error)
    assert opened > 5


def test_a_damaged_page_counts_as_a_loss(tmp_path):
    data = bytearray(write_dat(tmp_path, EVENTS, version=6).read_bytes())
    data[-2 * 4096 + 8 : -2 * 4096 + 12] = b"\xff\xff\xff\0"
    with tg.open(write(tmp_path / "damaged.dat", bytes(data))) as trace:
        assert problems(trace) == {"damaged_page": 1, "lost_events": 1}
        assert trace.query("SELECT max(ts) FROM kernel_events WHERE cpu = 1").rows() == [
            (399 * US,)
        ]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [(b"tracing7", b"tracing9\xff", "version 9"), (b"none", b"lz4\xff", "with lz4")],
)
def test_another_version_or_compression_is_refused_with_advice(tmp_path, old, new, named):
    data = write_dat(tmp_path, EVENTS).read_bytes().replace(old, new, 1)
    with pytest.raises(tg.InputError, match=f"{named}.*trace-cmd convert"):
        tg.open(write(tmp_path / "t.dat", data))


def test_names_need_not_be_utf8(tmp_path):
    events = [mark(1, 0, 7, "B|1|???"), mark(2, 0, 7, "C|1|???|2")]
    path = write_dat(tmp_path, [], instances={"???": events}, clock="???", options=[(5, b"???\0")])
    path.write_bytes(path.read_bytes().replace(b"???", b"a\xffb"))
    assert rows(
        path, "SELECT DISTINCT buffer, s.name FROM kernel_events, spans s WHERE dur IS NULL"
    ) == [("a\ufffdb", "a\ufffdb")]


def test_names_from_the_file_stay_text(tmp_path):
    target = Target()
    names = ["spans", "Spans", "x\"; DROP VIEW spans; --'"]
    wording = r""""%s", __print_symbolic(REC->a, { 1, "'); DROP VIEW spans; --" })"""
    kinds = [
        EventType(target, i, f"s'/{name}", "int a; int A", wording) for i, name in enumerate(names)
    ]
    path = write_one_cpu(tmp_path, target, [(1, kind, [1, 2]) for kind in kinds])
    with tg.open(path) as trace:
        assert trace.query("SELECT name, info FROM kernel_events ORDER BY id").rows() == [
            (name, "a='); DROP VIEW spans; -- A_=2") for name in names
        ]
        assert trace.query("SELECT count(self_dur) FROM spans").rows() == [(0,)]
        assert trace.query("SELECT a, A_ FROM kernel.Spans_").rows() == [(1, 2)]


def test_a_file_that_unpacks_beyond_all_reason_is_refused(tmp_path):
    empty_pages = {"": {0: [bytes(10 << 16)] * 420}}
    bomb = TraceDat(
        target=Target(page_size=1 << 16), types=[], buffers=empty_pages, compression="zstd"
    )
    with pytest.raises(tg.InputError, match="500 times"):
        tg.open(bomb.write(tmp_path / "bomb.dat"))
