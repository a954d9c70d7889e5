"""Seeds for the targets in native/fuzz/targets.cpp. Usage: python -m bad_input.seeds FOLDER"""

import json
import struct
import sys
import tempfile
from pathlib import Path

import numpy as np
from easy_profiler import prof
from formats import test_perfetto as proto
from gstreamer import writers
from kernel import test_text as kernel_text
from kernel import test_trace_dat as kernel_dat
from kernel import traces as kernel
from live import hosts
from riscv import logs, toolchain
from support import event

from bad_input import samples
from traceglass import _native
from traceglass.demos._kernel_events import event_types
from traceglass.demos._ring_buffer import EventType, Ring, Target
from traceglass.demos._riscv import ELF
from traceglass.demos._trace_dat import TraceDat
from traceglass.formats.gstreamer import shark

# The last byte of an input: whole; in small pieces, followed; in pieces, followed and spilled.
_WAYS_TO_READ = (b"\x00", b"\x71", b"\xee")


def _chrome():
    nodes = [{"id": 1, "callFrame": {"functionName": "f", "lineNumber": 2}, "children": [2]}]
    chunk = {"cpuProfile": {"nodes": [*nodes, {"id": 2}], "samples": [2]}, "timeDeltas": [5]}
    events = [
        event("P", "Profile", id=1, args={"data": {"startTime": 1}}),
        event("P", "ProfileChunk", id=1, args={"data": chunk}),
        event("M", "process_sort_index", args={"sort_index": 2}),
        *(event(phase, "op", 3, id2={"local": 1}, scope="s", sf=1) for phase in "SnFtRIPc"),
    ]
    yield json.dumps(events)
    frames = {"1": {"name": "main"}, "2": {"name": "f", "parent": "1"}}
    yield json.dumps({"stackFrames": frames, "samples": [{"ts": 1, "tid": 1, "sf": 2}]})
    yield json.dumps({"traceEvents": [], "systemTraceEvents": kernel.text_of(kernel_text.EVENTS)})
    yield 'log\n{"ph":"X","ts":1e3,"dur":"2","name":"a"b\\q\\ud83d","args":{"x":NaN}}\n{"ph":"i"'


def _perfetto():
    packets = samples.perfetto_packets()
    yield proto.packets({50: proto.packets(*packets[:5])}, packets[5] | {42: 1})
    frames = {5: {1: 1, 2: "f"}, 6: [{1: 1, 2: 1}, {1: 2, 3: 1, 4: 9}], 7: {1: 1, 2: [1, 2]}}
    mappings = {17: {1: 1, 2: "a.so"}, 19: {1: 1, 7: 1}}
    yield proto.packets({13: 1, 12: frames | mappings}, {8: 5, 66: {2: 10, 3: 11, 4: 1}})
    generic = {1: 10, 327: {1: "job", 2: [{1: "ring", 3: "gfx"}, {1: "n", 4: -2}]}}
    tree = {1: {1: 10, 3: "app"}, 2: {1: 11, 2: "main", 3: 10}}
    yield proto.packets({2: tree}, {1: {1: 2, 2: [generic, {1: 20, 236: {1: 11, 3: "new"}}], 3: 1}})


def _easy_profiler():
    for version in prof.VERSIONS:
        file = prof.Prof(version, rate=2_400_000_000, bookmarks=[(5, 1, "here")])
        thread = file.thread().value("text", 1, prof.STRING, b"hi\0").switch(2, 3, 9, "other")
        thread.value("number", 4, 11, 0.5).value("array", 5, 6, [1, 2]).block("all", 0, 9, "named")
        yield bytes(file)


def _kernel_text():
    yield "".join(line.replace("PID", "17") + "\n" for line, *_ in kernel_text.LINES)
    yield "".join(f"a-1 [000] 1.0: {body}\n" for body in kernel_text.BODIES)
    marks = ("S|5|a|1", "G|5|t|a|1", "F|5|a|1", "H|5|t|1", "trace_event_clock_sync: parent_ts=1.5")
    lost = [kernel.Loss(0, 3), *kernel_text.EVENTS]
    yield kernel.text_of([*(kernel.mark(1, 0, 7, text) for text in marks), *lost])
    yield (
        " 0)   0.500 us |  } /* f */\n 1)  |  g() {\n 1)  ==========> |\n 1)  |  /* hello */\n"
        " 1)  sh-7  =>  cat-8\n##### CPU 1 buffer started ####\nirqs: CPU:1 [7 EVENTS DROPPED]\n"
    )


def _systrace():
    text = kernel.text_of(kernel_text.EVENTS)
    yield kernel_text.WRAPPINGS["old page"](text)
    blocks = (
        "PROCESS DUMP\nUSER PID PPID NAME\nu0 5 1 app\n",
        json.dumps(samples.CHROME_EVENTS[:3]),
    )
    yield "".join(f'<script class="trace-data">\n{block}\n</script>\n' for block in (*blocks, text))


class _UnpackedDat(TraceDat):
    """The fuzzer's codecs give back what they get."""

    def _block(self, plain):
        return self.target.pack("II", len(plain), len(plain)) + plain


def _dat_records(target):
    kinds = (
        "short small; char name[8]; int triple[3]; __data_loc char[] path; __rel_loc u32[] list; "
        "void * function; const char * why",
        '"%pS %s %s", REC->function, REC->why, __print_symbolic(REC->small, { -(1 << 1), "TWO" })',
    )
    call, code = "unsigned long func; int depth", 0xC0001000
    printed = target.pack("i", -3) + b"eth0\0\0\0\0" + target.pack("QL", 2**40, code)
    records = [
        ("test/kinds", kinds, [-2, "ab", [1, 2, 3], "/x", [4], code, 0xC1]),
        ("ftrace/kernel_stack", ["int size; unsigned long caller[8]"], [1, [code]]),
        ("ftrace/bprint", ["unsigned long ip; const char * fmt; u32 buf[]"], [code, 0xC1, printed]),
        ("ftrace/funcgraph_entry", [call], [code, 0]),
        ("ftrace/funcgraph_exit", [f"{call}; u64 calltime; u64 rettime"], [code, 0, 20, 40]),
    ]
    yield [(EventType(target, i, name, *form), v) for i, (name, form, v) in enumerate(records, 1)]
    types = event_types(target)
    yield [
        (types["sched_switch"], ["a", 7, 120, 1, "b", 8, 120]),
        (types["sched_wakeup"], ["a", 7, 120, 0]),
        (types["print"], [code, "B|5|draw\n"]),
    ]


def _trace_dat(folder):
    options = [each for listed, _ in kernel_dat.CLOCK_OPTIONS.values() for each in listed]
    for target, version, compression in [
        (Target("<", 8, 256), 7, "zlib"),
        (Target(">", 4, 256), 7, "none"),
        (Target("<", 4, 256), 6, "none"),
    ]:
        for records in _dat_records(target):
            ring = Ring(target)
            for step, (kind, values) in enumerate(records * 2):
                ring.add(10 ** (step + 1), kind.payload(7, values), stamped=step == 2)
                if step == 3:
                    ring.lose(2)
            file = _UnpackedDat(
                target=target,
                types=[kind for kind, _ in records],
                buffers={"": {1: [ring.pages()]}, "second": {0: [ring.pages()[:256]]}},
                version=version,
                compression=compression,
                symbols=kernel_dat.SYMBOLS,
                printk_formats={0xC1: r"%d%% %-5s %#llx %ps\n"},
                task_names={7: "task"},
                options=options,
            )
            yield file.write(folder / "trace.dat").read_bytes()


def _programs(folder):
    yield logs.spike(samples.radar_steps(12), commits=False), ELF
    for flags, machine, source in [
        (("-Os", "-gdwarf-4"), toolchain.RV32, "workload.c"),
        (("-O2", "-gdwarf-5"), toolchain.RV64, "shapes.cpp"),
    ]:
        path, small = toolchain.PROGRAMS / source, "-Wl,-N"
        elf = toolchain.build(folder / "seed.elf", *flags, small, machine=machine, source=path)
        steps = list(toolchain.listing(elf).values())
        yield logs.spike(steps[:: len(steps) // 12], commits=False), elf


def _tiles():
    steps = np.arange(12)
    for kind, writer in enumerate((_native.MarkTreeWriter(), _native.ValueTreeWriter())):
        for group in range(5):
            rows = _native.RowGroup(
                (group << 16) + steps**4,
                np.zeros(12, np.int32),
                dur=steps % 5 * 100 - 1,
                id=12 * group + steps,
                row=(steps // 8).astype(np.int32),
                value=steps / 2,
            )
            writer.add(rows)
        ((_, root, *_),) = writer.finish()
        file = bytes(writer.take_output())
        for start, level in ((0, 0), (70_000, 6), (0, 12)):
            yield file + struct.pack("<qqHBB", start, 1 << 20, root, level, kind)


def _growing_recordings():
    """Each at two moments. Between them its buffers get more records, or are filled anew."""
    later = samples.SAMPLES["recording of features"].content
    blocks = [(64, *struct.unpack_from("<8xII", later, 64))]
    while (at := blocks[-1][0] + 56 + 8 * blocks[-1][2]) < len(later):
        blocks.append((at, *struct.unpack_from("<8xII", later, at)))
    for field in (40, 32):  # how many words are published, and where in the stream they start
        earlier = bytearray(later)
        for at, kind, capacity in blocks:
            if kind == 2:
                struct.pack_into("<Q", earlier, at + field, capacity // 2)
        yield bytes(earlier) + later


def _requests():
    yield hosts.message(hosts.HELLO, 1, b"token")
    for without_past in (0, 1):
        yield b"".join(
            hosts.message(*request)
            for request in [
                (hosts.START, without_past),
                (hosts.SITES,),
                (hosts.SWITCH_ID, 0, struct.pack("<I", 1)),
                (hosts.SWITCH_PATTERN, 3, b"d?c*e"),
                (hosts.STOP,),
            ]
        )


def _seeds(folder):
    for name, sample in samples.SAMPLES.items():
        if sample.decoder == "gstshark":
            for declared in (shark.declarations(writers.metadata()), []):
                yield sample.decoder, "\n".join(declared).encode() + b"\0" + sample.content
        elif sample.decoder == "opencv":
            yield sample.decoder, b"\f".join(sample.beside.values())
        elif name not in ("atrace -z", "trace.dat 7 zstd"):
            yield sample.decoder, sample.content[:12_000]
    for target, contents in {
        "chrome-json": _chrome(),
        "perfetto": _perfetto(),
        "easy_profiler": _easy_profiler(),
        "ftrace-text": _kernel_text(),
        "ftrace-html": _systrace(),
        "ftrace-dat": _trace_dat(folder),
        "elf": (log.encode() + b"\0" + elf.read_bytes() for log, elf in _programs(folder)),
        "tiles": _tiles(),
        "cursor": _growing_recordings(),
        "listener": _requests(),
    }.items():
        yield from ((target, c if isinstance(c, bytes) else c.encode()) for c in contents)


def write_seeds(folder):
    with tempfile.TemporaryDirectory() as scratch:
        for number, (target, content) in enumerate(_seeds(Path(scratch))):
            (folder / target).mkdir(parents=True, exist_ok=True)
            for way in _WAYS_TO_READ:
                (folder / target / f"{number}-{way.hex()}").write_bytes(content + way)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
