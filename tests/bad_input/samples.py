"""One small, sound trace in each format and dialect. The tests and the fuzzer damage them."""

import json
import struct
import tempfile
import zlib
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from easy_profiler import prof
from formats import test_perfetto as proto
from formats import test_perfetto_kernel as proto_kernel
from gstreamer import simulation, writers
from kernel import traces as kernel
from opencv_traces import test_reading as opencv
from riscv import logs
from riscv.toolchain import Step
from support import event, span

from traceglass.demos._ring_buffer import Target
from traceglass.demos._riscv import Core

FIXTURES = Path(__file__).parents[1] / "fixtures"


@dataclass(frozen=True)
class Sample:
    decoder: str
    content: bytes
    name: str = "trace"
    beside: dict[str, bytes] = field(default_factory=dict)
    """The other files of the trace."""
    opened_as: str | None = None
    """What the user names, if that is not this file."""

    def write(self, folder, content=None):
        folder.mkdir(exist_ok=True)
        for name, other in self.beside.items():
            (folder / name).write_bytes(other)
        (folder / self.name).write_bytes(self.content if content is None else content)
        return folder / (self.opened_as or self.name)


def _lines(values):
    return ",\n".join(map(json.dumps, values))


CHROME_EVENTS = [
    event("M", "thread_name", args={"name": "main"}),
    event("B", "frame", 100.25, cat="ui", args={"number": 17}),
    span("layout", 110, 20.5, tts=4, tdur=3, args={"nodes": [1, {"deep": "é\n"}]}),
    event("s", "post", 115, id=12, cat="ipc"),
    event("i", "vsync", 135, s="g"),
    event("C", "memory", 140, args={"heap": 1024, "free": 0.75}),
    event("b", "fetch", 145, id="0x1f", cat="net"),
    span("paint", 150, 25, tid=2, bind_id=3, flow_out=True),
    event("f", "post", 155, tid=2, id=12, cat="ipc", bp="e"),
    span("raster", 180, 10, tid="pool", bind_id=3, flow_in=True),
    event("e", "fetch", 195, id="0x1f", cat="net"),
    event("E", "frame", 200.5, args={"dropped": False}),
]


def _chrome():
    events = _lines(CHROME_EVENTS)
    yield "chrome array", f"[\n{events}\n]\n"
    yield "chrome object", f'{{"otherData": {{"v": 1}},\n"traceEvents": [\n{events}\n]}}\n'
    yield "chrome indented", json.dumps({"traceEvents": CHROME_EVENTS[:6]}, indent=1) + "\n"


def perfetto_packets():
    def at(ts, kind, name=None, track=1, **fields):
        return proto.track_event(ts, kind, name, track, {int(k[1:]): v for k, v in fields.items()})

    arguments = [{10: "n", 4: -5}, {10: "list", 12: [{5: 0.5}, {6: "x"}]}, {1: 1, 9: '{"a": 1}'}]
    names = {1: {1: 1, 2: "ui"}, 2: {1: 1, 2: "frame"}, 3: {1: 1, 2: "key"}, 4: {1: 1, 2: "a.cc"}}
    return [
        {6: {2: 3, 1: [{1: 3, 2: 1000}, {1: 6, 2: 1000}, {1: 64, 2: 1, 3: 1, 4: 1000}]}, 13: 1},
        proto.THREAD | {12: names, 59: {11: {11: 1}}},
        {60: {1: 2, 3: {1: 10, 6: "app"}}},
        {60: {1: 5, 5: 2, 2: "memory", 8: {3: 3, 4: 1024, 5: 1}}},
        at(1100, proto.BEGIN, f10=1, f3=1, f34=1, f4=arguments, f47=proto.Fixed64(9)) | {13: 2},
        at(1200, proto.COUNTER, track=5, f30=2),
        at(1, proto.INSTANT, "tick", f48=proto.Fixed64(9)) | {58: 64},
        {8: 2100, 11: {11: 1, 23: "old", 6: {2: ord("X"), 3: 2}}},
        at(5000, proto.END),
    ]


KERNEL_EVENTS = [
    kernel.wake(10, 0, 0, 71),
    kernel.switch(20, 0, 0, 71),
    kernel.mark(30, 0, 71, "B|55|draw"),
    kernel.Event(40, 0, 71, "irq_handler_entry", (24, "eth0")),
    kernel.Event(50, 0, 71, "irq_handler_exit", (24, 1)),
    kernel.mark(60, 0, 71, "C|55|frames|1234"),
    kernel.Event(70, 1, 0, "cpu_frequency", (1_800_000, 1)),
    kernel.mark(80, 0, 71, "E|55"),
    kernel.switch(90, 0, 71, 825),
    kernel.switch(100, 0, 825, 0, "D"),
]
_CALL_GRAPH = """\
# tracer: function_graph
1.000010 |  0)  sh-7  |             |  outer() {
1.000020 |  0)  sh-7  |   1.250 us  |    leaf();
1.000030 |  0)  sh-7  |             |    schedule() {
1.000040 |  0)  sh-7  | + 10.000 us |    }
1.000050 |  0)  sh-7  | + 40.500 us |  }
"""
_REPORT = """\
cpus=2
   <idle>-0     [000]     1.000010: sched_wakeup:         sh:71 [120] CPU:000
   <idle>-0     [000]     1.000020: sched_switch:         swapper/0:0 [120] R ==> sh:71 [120]
       sh-71    [000]     1.000030: print:                tracing_mark_write: hello
       sh-71    [000]     1.000090: sched_switch:         sh:71 [120] S ==> swapper/0:0 [120]
"""


def _kernel():
    text = kernel.text_of(KERNEL_EVENTS)
    yield "ftrace", Sample("ftrace-text", text.encode())
    yield "ftrace graph", Sample("ftrace-text", _CALL_GRAPH.encode())
    yield "trace-cmd report", Sample("ftrace-text", _REPORT.encode())
    yield "atrace -z", Sample("ftrace-text", b"TRACE:\n" + zlib.compress(text.encode(), 0))
    page = (
        f'<!DOCTYPE html>\n<script class="trace-data" type="application/text">\n{text}</script>\n'
    )
    yield "systrace", Sample("ftrace-html", page.encode())
    for version, compression in ((6, "none"), (7, "none"), (7, "zstd")):
        with tempfile.TemporaryDirectory() as folder:
            target, options = Target(page_size=256), {"compression": compression}
            path = kernel.write_dat(Path(folder), KERNEL_EVENTS, target, version=version, **options)
            yield f"trace.dat {version} {compression}", Sample("ftrace-dat", path.read_bytes())


def _gstreamer():
    nodes = [simulation.source(), simulation.queue("q"), simulation.sink()]
    run = simulation.Simulation(nodes, buffers=2)
    more = [("cpuusage", 5.5, 10.25, 20), ("framerate", "q_src", 30), ("bitrate", "q_src", 8000)]
    records = writers.shark_records(run)
    records += [(records[-1][0] + 1000 * i, 1, *each) for i, each in enumerate(more, 1)]
    beside = {"metadata": writers.metadata().encode(), "pipeline.dot": writers.dot(run).encode()}
    yield "gstshark", Sample("gstshark", writers.datastream(records), "datastream", beside, ".")
    yield "gstshark log", Sample("gstreamer_log", writers.shark_log(records).encode())
    yield "gstreamer latency", Sample("gstreamer_log", writers.latency_log(run).encode())
    yield "gstreamer stats", Sample("gstreamer_log", writers.stats_log(run).encode())


def _opencv():
    listing = "#thread file: app-000.txt\n#thread file: app-001.txt\n"
    texts = {
        "app.txt": opencv.LOCATIONS + listing,
        "app-000.txt": opencv.CALLER,
        "app-001.txt": opencv.WORKER,
    }
    files = {name: (opencv.HEADER + text).encode() for name, text in texts.items()}
    for label, name in (("opencv main", "app.txt"), ("opencv thread", "app-000.txt")):
        yield label, Sample("opencv", files[name], name, files, "app.txt")


# A call, a load, a loop and a return.
STEPS = [
    Step(0x1000, 0x00500513, "addi", "x10,x0,5", 1, (10, 5)),
    Step(0x1004, 0x0FC000EF, "jal", "x1,1100", 3, (1, 0x1008)),
    Step(0x1100, 0x00412583, "lw", "x11,4(x2)", 1, (11, 0x77), ((2, 0x2000),), 0x2004),
    Step(0x1104, 0x02A5C5B3, "div", "x11,x11,x10", 35, (11, 0x17), ((11, 0x77), (10, 5))),
    Step(0x1108, 0x00058463, "beq", "x11,x0,1110", 1, None, ((11, 0x17),)),
    Step(0x110C, 0x00008067, "jalr", "x0,0(x1)", 3, None, ((1, 0x1008),)),
    Step(0x1008, 0x00B12223, "sw", "x11,4(x2)", 1, None, ((11, 0x17), (2, 0x2000)), 0x2004),
]


def radar_steps(count):
    """The first instructions that the demo's program runs."""
    lines = (tail.split()[:3] for _, tail in islice(Core(0).sweep(), count))
    return [Step(int(pc, 16), int(word, 16), mnemonic) for pc, word, mnemonic in lines]


def _without_spare_room(recording):
    """Its buffers are mostly empty."""
    at, parts = 64, [recording[:64]]
    while at < len(recording):
        mark, kind, capacity, place, own, more = struct.unpack_from("<QII24sII", recording, at)
        used = own + more
        head = struct.pack("<QII24sII", mark, kind, used, place, own, more)
        parts += [head, recording[at + 48 :][: 8 * used], struct.pack("<Q", ~mark % 2**64 ^ used)]
        at += 56 + 8 * capacity
    return b"".join(parts)


def _all():
    for name, text in _chrome():
        yield name, Sample("chrome-json", text.encode())
    yield "perfetto", Sample("perfetto", proto.packets(*perfetto_packets()))
    for encode in (proto_kernel.plain, proto_kernel.compact):
        content = proto.packets(*proto_kernel.bundles(encode))
        yield f"perfetto {encode.__name__} ftrace", Sample("perfetto", content)
    for version in ((0, 1, 0), (1, 3, 0), (2, 1, 0)):
        name = "easy_profiler " + ".".join(map(str, version))
        yield name, Sample("easy_profiler", bytes(prof.game(version, frames=2)))
    for name in ("features", "gstreamer"):
        content = (FIXTURES / "recording-v1" / f"{name}.tgr").read_bytes()
        yield f"recording of {name}", Sample("recording", _without_spare_room(content))
    yield from _kernel()
    yield from _gstreamer()
    yield from _opencv()
    for name, write in logs.LAYOUTS.items():
        yield name, Sample("riscv", write(STEPS).encode())


SAMPLES = dict(_all())
