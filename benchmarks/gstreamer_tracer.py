"""What our GStreamer tracer adds to a push, beside GstShark and GStreamer's own `latency` tracer.

The pipeline is a fakesrc, a chain of identities and a fakesink, on one thread, so that nothing but
pushes happens. The time is the one that gst-launch-1.0 reports, which leaves out its start. Each
tracer writes its output to a file. GstShark has all its tracers on but `graphic`, which needs a
display and does nothing at a push. The contenders take turns; each figure is the median.
"""

import os
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import TRACEGLASS, Results, option_parser

SIZES = (10, 100)
SHARK = "proctime;interlatency;framerate;scheduletime;cpuusage;queuelevel;bitrate;buffer"


def shark_plugins(checkout: str) -> Path:
    for library in Path(checkout).rglob("libgstsharktracers.so"):
        return library.parent
    raise SystemExit(f"{checkout} has no libgstsharktracers.so: build GstShark there first.")


def contenders(folder: Path, shark: Path | None) -> dict[str, dict[str, str]]:
    ours = subprocess.check_output([TRACEGLASS, "gst-plugin"], text=True).strip()
    log = {"GST_DEBUG": "GST_TRACER:7", "GST_DEBUG_FILE": str(folder / "log")}
    found = {
        "none": {},
        # Once any tracer is on, GStreamer reads the clock at each of its hooks, taken or not.
        "idle": {"GST_TRACERS": "factories"},
        "ours": {"GST_TRACERS": f"traceglass(file={folder / 'run.tgr'})"},
        "latency": {"GST_TRACERS": "latency"} | log,
        "latency(flags=pipeline+element)": {"GST_TRACERS": "latency(flags=pipeline+element)"} | log,
    }
    if shark:
        found["GstShark"] = {"GST_TRACERS": SHARK, "GST_SHARK_LOCATION": str(folder / "shark")}
    shared = {
        "GST_PLUGIN_PATH": os.pathsep.join(map(str, filter(None, [ours, shark]))),
        "GST_REGISTRY": str(folder / "registry"),
        "LC_ALL": "C",
    }
    return {name: os.environ | shared | own for name, own in found.items()}


def nanoseconds_per_push(elements: int, pushes: int, environment: dict[str, str]) -> float:
    buffers = pushes // (elements - 1)
    chain = f"fakesrc num-buffers={buffers} {'! identity ' * (elements - 2)} ! fakesink"
    said = subprocess.run(
        ["gst-launch-1.0", *chain.split()], env=environment, capture_output=True, check=True
    ).stdout.decode()
    ((minutes, seconds),) = re.findall(r"Execution ended after 0:(\d+):([\d.]+)", said)
    return (60 * int(minutes) + float(seconds)) * 1e9 / (buffers * (elements - 1))


def main(argv: list[str] | None = None) -> None:
    parser = option_parser(__doc__, rounds=5)
    parser.add_argument("--gst-shark", type=shark_plugins, help="a built checkout of GstShark")
    parser.add_argument("--pushes", type=int, default=300_000)
    options, _ = parser.parse_known_args(argv)
    if not shutil.which("gst-launch-1.0"):
        print("Skipped: gst-launch-1.0 is not installed.")
        return
    options.data.mkdir(parents=True, exist_ok=True)
    times: dict[tuple[str, int], list[float]] = {}
    with tempfile.TemporaryDirectory(dir=options.data) as folder:
        environments = contenders(Path(folder), options.gst_shark)
        for _ in range(options.rounds):
            for size in SIZES:
                for name, environment in environments.items():
                    took = nanoseconds_per_push(size, options.pushes, environment)
                    times.setdefault((name, size), []).append(took)

    def added(name: str, size: int) -> float:
        return statistics.median(times[name, size]) - statistics.median(times["none", size])

    results = Results()
    for size in SIZES:
        ours = added("ours", size)
        for name in list(environments)[3:]:
            limit, theirs = 0.1 if name == "GstShark" else 1, added(name, size)
            what, beside = f"Added to a push, {size} elements", f"{name}: {theirs:.0f} ns"
            ratio = ours / theirs
            results.row(what, f"{ours:.0f} ns", beside, ratio, f"under {limit}", ratio < limit)
    few, many = (added("ours", size) for size in SIZES)
    what, beside = f"The same with {SIZES[1]} elements", f"with {SIZES[0]}: {few:.0f} ns"
    results.row(what, f"{many:.0f} ns", beside, many / few, "under 1.25", many / few < 1.25)
    floor = " and ".join(f"{added('idle', size):.0f} ns" for size in SIZES)
    print(f"\nOf each figure, {floor} are GStreamer's own cost of having any tracer on.")
    if not options.gst_shark:
        print("GstShark was left out; give --gst-shark.")


if __name__ == "__main__":
    main()
