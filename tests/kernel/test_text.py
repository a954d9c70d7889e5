import json
import zlib
from random import Random

import pytest
from support import problems, rows, span, write

import traceglass as tg
from kernel.traces import US, mark, switch, text_of, wake

WAKING = "sched_waking: comm=sh pid=9 prio=120 target_cpu=001"
EVENTS = [switch(1, 0, 0, 7), mark(2, 0, 7, "B|5|draw"), mark(4, 0, 7, "E"), switch(5, 0, 7, 0)]
DRAWN = "SELECT name, ts, dur FROM spans ORDER BY ts"
SPANS = [("task 7-7", 1 * US, 4 * US), ("draw", 2 * US, 2 * US)]


@pytest.fixture
def read(tmp_path):
    return lambda *lines: tg.open(write(tmp_path / "trace", "".join(f"{line}\n" for line in lines)))


LOG_PREFIXES = [
    "[  99.123456] ",
    "<0>[  99.123456][  T12] ",
    "<0>",
    "Mar 01 10:00:00 host kernel: ",
    "[  99.123456] host kernel: ",
    "kern  :emerg : [  99.123456] ",
    "2024-03-01T10:00:00,123456+00:00 ",
    "[  99.123456 <    0.000010>] ",
    "0,123,99123456,-;",
]
LINES = [
    (f"  a b-1:2-PID   [002] dNh3.  1.000005: {WAKING}", "a b-1:2", "dNh3"),
    (f"  x-3 [1] y-PID   (   12) [002] ..s1  1.000005: {WAKING}", "x-3 [1] y", "..s1"),
    (f"    1-2 [3] 4: x-PID [002] ..s1  1.000005: {WAKING}", "1-2 [3] 4: x", "..s1"),
    (f"  <...>-PID   (-------) [002]  1.000005: {WAKING}", "<...>", None),
    *((f"a-PID [002] .{c}.1. 1.000005: {WAKING}", "a", f".{c}.1") for c in "npNlbLB"),
    (f"<7>-PID [002]  1.000005: {WAKING}", "<...>", None),
    (f"#a=b-PID       2d..2. 1000005us+: {WAKING}", "#a=b", "d..2"),
    ("  a-PID  [002]  1.000005000: sched_waking:     sh:9 [120] CPU:001", "a", None),
    (f"  a-PID  [002]  1.000005: (+241)    {WAKING}", "a", None),
    (f"[  99.123456]  a-PID [002] d..2. 1.000005: {WAKING}", "a", "d..2"),
    *(
        (f"{prefix}       a-PID   2d..2. 1000005us : {WAKING}", "a", "d..2")
        for prefix in LOG_PREFIXES
    ),
]


def test_the_columns_of_each_layout(read):
    trace = read(*(line.replace("PID", str(pid)) for pid, (line, *_) in enumerate(LINES, 17)))
    found = trace.query("SELECT ts, cpu, pid, comm, flags, info FROM kernel_events ORDER BY pid")
    assert found.rows() == [
        (1_000_005_000, 2, pid, comm, flags, "comm=sh pid=9 prio=120 target_cpu=1")
        for pid, (_, comm, flags) in enumerate(LINES, 17)
    ]
    assert problems(trace) == {}


BODIES = {
    "sched_waking: comm=a x=1 pid=2 pid=9 prio=-1": (
        "sched_waking",
        {"comm": "a x=1 pid=2", "pid": 9, "prio": -1},
    ),
    "sched_stat_runtime: comm=12 pid=9 runtime=40 [ns]": (
        "sched_stat_runtime",
        {"comm": "12", "pid": 9, "runtime": 40},
    ),
    "softirq_raise: vec=1 [action=TIMER]": ("softirq_raise", {"vec": 1, "action": "TIMER"}),
    "kfree: at=f+0x1/0x4 ptr=ffff888100000040": (
        "kfree",
        {"at": "f+0x1/0x4", "ptr": 0xFFFF888100000040},
    ),
    "clock_set_rate: gpu state=300, cpu_id=7": (
        "clock_set_rate",
        {"name": "gpu", "state": 300, "cpu_id": 7},
    ),
    "sys_openat(dfd: ffffff9c, flags: 10)": ("sys_enter_openat", {"dfd": 0xFFFFFF9C, "flags": 16}),
    "sys_openat -> 0xfffffffffffffffe": ("sys_exit_openat", {"ret": -2}),
    "sys_enter: NR 231 (0, e7)": ("sys_enter", {"id": 231, "args": [0, 231]}),
    "schedule <-do_sleep": ("function", {"ip": "schedule", "parent_ip": "do_sleep"}),
    "mutex_lock(lock=0xff, n=2) <-open": (
        "function",
        {"ip": "mutex_lock", "parent_ip": "open", "arguments": "(lock=0xff, n=2)"},
    ),
    "poll <-idle (repeats: 3, last_ts: 1.5)": (
        "func_repeats",
        {"ip": "poll", "parent_ip": "idle", "count": 3},
    ),
    "sys_close(unsigned int fd: 3)": ("sys_enter_close", {"fd": 3}),
    "e: prev_comm=a pid=3 prev_pid=9": ("e", {"prev_comm": "a pid=3", "prev_pid": 9}),
    "e: prio=0xffffffff (-1) n=0x78 (120) ptr=0xffff888100000040 (64)": (
        "e",
        {"prio": -1, "n": 120, "ptr": 0xFFFF888100000040},
    ),
    'probe: (open+0x0/0x9) path="/a b=c" mode="7"': (
        "probe",
        {"text": "(open+0x0/0x9)", "path": "/a b=c", "mode": "7"},
    ),
    **{
        f"{writer}: {text}": ("tracing_mark_write", {"buf": text})
        for writer, text in [
            ("tracing_mark_write", "see the <stack trace>"),
            ("tracing_mark_write+0x8c/0x1a0 <ffffffff81000000>", "a: b"),
            ("tracing_mark_write.llvm.123", "hello"),
            ("0xffffffff81000000", "C|1|n|2"),
            ("0", "hello"),
        ]
    },
    "my_driver: doing well": ("my_driver", {"text": "doing well"}),
    "<stack trace>\n => schedule\n => do_sleep": (
        "kernel_stack",
        {"size": 2, "caller": ["schedule", "do_sleep"]},
    ),
}


def test_fields_are_found_and_typed(read):
    trace = read(*(f"a-1 [000] 1.0: {body}" for body in BODIES))
    found = trace.query("SELECT name, args::TEXT FROM kernel_events ORDER BY id").rows()
    assert [(name, json.loads(args)) for name, args in found] == list(BODIES.values())


def test_a_field_of_two_types_is_one_column(read):
    trace = read("a-1 [000] 1.0: e: n=-1 w=1", "a-1 [000] 2.0: e: n=0xffffffffffffffff w=no more=2")
    assert trace.query("SELECT n, w, more FROM kernel.e ORDER BY ts").rows() == [
        (-1, "1", None),
        (2**64 - 1, "no", 2),
    ]


def test_a_report_has_instances_losses_and_its_own_wording(read):
    trace = read(
        "cpus=2",
        "irqs: CPU:1 [7 EVENTS DROPPED]",
        f"irqs: {'a: b':>16}-3 [001] 1.000001: print: tracing_mark_write: hello",
        f"      {'a: b':>16}-3 [000] 1.000002: sched_switch: "
        "a: b:3 [120] R ==> kworker/1:1:47 [-1]",
    )
    assert trace.query("SELECT buffer, comm, info FROM kernel_events ORDER BY ts").rows() == [
        ("irqs", "a: b", "hello"),
        (
            "",
            "a: b",
            "prev_comm=a: b prev_pid=3 prev_prio=120 prev_state=R "
            "next_comm=kworker/1:1 next_pid=47 next_prio=-1",
        ),
    ]
    assert trace.query("SELECT count FROM losses").rows() == [(7,)]


def test_a_cpu_whose_buffer_starts_late_has_lost_events(read):
    early = text_of([wake(1, 0, 0, 7), switch(8, 0, 0, 7)])
    trace = read(early, "##### CPU 1 buffer started ####", text_of([mark(9, 1, 3, "x")]))
    assert trace.query("SELECT latency FROM wakeups").rows() == [(None,)]


def test_function_graph_without_times_keeps_durations_and_nesting(read):
    trace = read(
        " 0)   0.500 us    |    } /* earlier */",
        " 1)               |  outer() {",
        " 1)   1.250 us    |    leaf [module](); /* = 0x0 */",
        " 1)   ==========> |",
        " 1)               |    /* hello */",
        " 1)               |    schedule() {",
        " ------------------------------------------",
        " 1)   sh-7   =>   cat-8  ",
        " 1)   2.000 us    |  other();",
        " 1)   cat-8   =>   sh-7  ",
        " 1) + 10.000 us   |    }",
        " 1) ! 120.500 us  |  }",
    )
    calls = "SELECT name, dur, depth FROM spans WHERE category = 'function' ORDER BY ts, dur DESC"
    assert trace.query(calls).rows() == [
        ("outer", 120_500, 0),
        ("leaf", 1250, 1),
        ("earlier", 500, 0),
        ("schedule", 10_000, 1),
        ("other", 2000, 0),
    ]
    assert trace.query("SELECT name FROM events").rows() == [("hello",)]
    assert {"times_assumed", "threads_assumed"} <= {each.code for each in trace.diagnostics}
    assert problems(trace) == {}


def test_calls_with_arguments_and_results_are_recognised_without_a_header(read):
    trace = read(
        " 0)               |  down_read(sem=0xffff8880) { /* <-tty_write+0xa3/0x540 */",
        " 0)   0.250 us    |    xfs_ilock [xfs](val=1); /* <-down_read+0x3b/0x160 ret=0x0 */",
        " 0)   2.000 us    |  } /* down_read ret=-22 */",
    )
    assert trace.query("SELECT name, depth, dur FROM spans ORDER BY depth").rows() == [
        ("down_read", 0, 2000),
        ("xfs_ilock", 1, 250),
    ]


def test_an_instant_for_a_track_goes_by_its_own_name(read):
    trace = read(text_of([mark(1, 0, 7, "N|5|input|tap"), mark(2, 0, 7, "I|5|a|b")]))
    assert trace.query("SELECT name FROM events ORDER BY ts").rows() == [("tap",), ("a|b",)]


def test_rounded_times_do_not_break_the_nesting_of_calls(read):
    trace = read(
        "1.000000 |  0)  sh-7  |  d..1. |           |  outer() {",
        "1.000001 |  0)  sh-7  |  d..1. | 0.700 us  |    first();",
        "1.000001 |  0)  sh-7  |  d..1. | 0.200 us  |    second();",
        "1.000001 |  0)  sh-7  |  d..1. | 1.000 us  |  }",
    )
    assert trace.query(
        "SELECT name, self_dur FROM spans WHERE category = 'function' ORDER BY 1"
    ).rows() == [
        ("first", 700),
        ("outer", 100),
        ("second", 200),
    ]


def test_an_interrupt_at_the_edge_of_a_call_disturbs_no_other_call(read):
    trace = read(
        " 0)           |  outer() {",
        " 0)           |    short() {",
        " 0) 5.000 us  |      interrupt();",
        " 0) 1.000 us  |    }",
        " 0)           |    next() {",
        " 0) 1.000 us  |      inner();",
        " 0) 2.000 us  |    }",
        " 0) 9.000 us  |  }",
    )
    depths = "SELECT name, depth FROM spans WHERE name IN ('next', 'inner') ORDER BY depth"
    assert trace.query(depths).rows() == [("next", 1), ("inner", 2)]


def _page(*blocks):
    scripts = (
        f'<script class="trace-data" type="application/text">\n{b}  </script>\n' for b in blocks
    )
    return f"<!DOCTYPE html>\n<html><script>{'var x;' * 20_000}</script>\n{''.join(scripts)}</html>"


WRAPPINGS = {
    "page": _page,
    "old page": lambda text: (
        '<html><script>\nvar linuxPerfData = "\\\n'
        + text.replace("\n", "\\n\\\n")
        + '\\n";\n</script>'
    ),
    "json": lambda text: {"traceEvents": [], "systemTraceEvents": text},
    "atrace -z": lambda text: b"TRACE:\n" + zlib.compress(text.encode()),
    "dmesg": lambda text: (
        "[    0.000000] Linux\n" * 4000
        + "".join(f"[ 9.000001] {line}\n" for line in text.splitlines())
    ),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "console": lambda text: text.replace("\n", "\r"),
    "unsorted": lambda text: "\n".join(reversed(text.splitlines())),
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_wrapped_text_reads_like_plain_text(tmp_path, wrapping):
    with tg.open(write(tmp_path / "trace", WRAPPINGS[wrapping](text_of(EVENTS)))) as trace:
        assert trace.query(DRAWN).rows() == SPANS
        assert trace.query("SELECT count(*) FROM kernel.sched_switch").rows() == [(2,)]
        assert problems(trace) == {}


def test_a_page_names_processes_and_may_hold_json(tmp_path):
    processes = (
        "PROCESS DUMP\nUSER PID PPID VSZ RSS WCHAN PC S NAME COMM\nu0 5 1 9 9 0 0 S com.app app\n"
    )
    page = _page(processes, text_of(EVENTS), json.dumps({"traceEvents": [span("js", 9, 1)]}))
    with tg.open(write(tmp_path / "trace.html", page)) as trace:
        assert trace.query(DRAWN).rows() == [*SPANS, ("js", 9 * US, US)]
        assert trace.query("SELECT name FROM tracks WHERE kind = 'process' AND pid = 5").rows() == [
            ("com.app",)
        ]


def test_a_kernel_trace_inside_chrome_json_shares_its_threads_and_its_clock(tmp_path):
    text = text_of([mark(0, 0, 3, "trace_event_clock_sync: parent_ts=0.000100"), *EVENTS])
    content = {"systemTraceEvents": text, "traceEvents": [span("frame", 101, 5, pid=5, tid=7)]}
    assert rows(
        write(tmp_path / "trace.json", content), "SELECT ts, depth FROM spans WHERE name = 'draw'"
    ) == [(102 * US, 1)]


def test_other_lines_are_counted(read):
    trace = read("$ cat trace", text_of(EVENTS), "what?")
    assert problems(trace) == {"unreadable_line": 2}
    assert "line 1" in trace.diagnostics[0].message


def test_text_cut_at_any_byte_invents_no_stretch(tmp_path):
    text = text_of([switch(us, 0, 100 + us, 101 + us) for us in range(6)])
    stretches = "SELECT ts, dur, pid FROM sched ORDER BY ts"
    for size in Random(0).sample(range(len(text) - 300, len(text)), 12):
        *whole, last = rows(write(tmp_path / str(size), text[:size]), stretches)
        assert whole == [(us * US, US, 101 + us) for us in range(len(whole))]
        assert last == (len(whole) * US, None, 101 + len(whole))
