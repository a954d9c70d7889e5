"""A PDF of a GstShark folder beside gstshark-plot's, and one of 1,000 times the events.

All are whole commands, and traceglass starts with an empty cache, so its times include the import.
They take turns; each figure is the median of the rounds. The folders hold all eight tracers. They
have four CPUs, since with fewer gstshark-plot stops before its last two pages.

gstshark-plot needs a checkout of GstShark, and these Debian packages:
octave gnuplot-nox ghostscript babeltrace fonts-freefont-otf
"""

import os
import shutil
import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gstreamer_import import UUID, integer, metadata
from harness import TRACEGLASS, Results, Usage, measure, median, option_parser

EVENTS = 5000
PEER_NEEDS = ("octave", "gnuplot", "gs", "babeltrace")
FRAME_US, FPS, CPUS = 33_333, 30, 4
UNSET = 2**64 - 1
# Each with its time for a buffer, in microseconds.
ELEMENTS = {"caps": 80, "queue0": 60, "convert": 1500, "detect": 9000, "overlay": 3000}
ELEMENTS |= {"queue1": 60, "scale": 700}


def all_metadata() -> str:
    load = "floating_point { exp_dig = 8; mant_dig = 24; byte_order = le; align = 8; }"
    more = {
        (1, "cpuusage"): " ".join(f"{load} _cpu{cpu};" for cpu in range(CPUS)),
        (4, "framerate"): f"string pad; {integer(64)} _fps;",
        (7, "bitrate"): f"string pad; {integer(64)} _bps;",
    }
    return metadata() + "".join(
        f"event {{ name = {name}; id = {number}; stream_id = 0;\n"
        f"    fields := struct {{ {fields} }};\n}};\n"
        for (number, name), fields in more.items()
    )


def frames_of_events() -> Iterator[list[bytes]]:
    """For each frame its way from `cam` to `display`, and each second the timer's events."""
    random, last = np.random.default_rng(1), {}
    for frame in range(2**31):
        born = now = (frame + 1) * FRAME_US
        size, events = int(random.integers(20_000, 29_000)), []
        header = struct.pack("<6Q2I", born * 1000, UNSET, FRAME_US * 1000, 0, 0, size, 0, 1)
        costs = random.uniform(0.8, 1.3, len(ELEMENTS)) * list(ELEMENTS.values())
        for name, took in [("cam", 0), *zip(ELEMENTS, costs.astype(int).tolist(), strict=True)]:
            now += took
            events.append((8, now, f"{name}:src\0", header))
            if name in last:
                events.append(
                    (5, now, f"{name}_src\0", struct.pack("<Q", (now - last[name]) * 1000))
                )
            last[name], latency = now, struct.pack("<Q", (now - born) * 1000)
            if took:
                events.append((3, now, f"cam_src\0{name}_src\0", latency))
                events.append((2, now, f"{name}\0", struct.pack("<Q", took * 1000)))
            if name.startswith("queue"):
                events.append((6, now, f"{name}\0", struct.pack("<4I2Q", 0, 0, 0, 200, 0, 0)))
        events.append((3, now, "cam_src\0display_sink\0", latency))
        if frame % FPS == FPS - 1:
            events.append((1, now, "", struct.pack(f"<{CPUS}f", *random.uniform(10, 60, CPUS))))
            for number, value in ((4, FPS), (7, size * 8 * FPS)):
                events += [
                    (number, now, f"{name}_src\0", struct.pack("<Q", value)) for name in last
                ]
        yield [
            struct.pack("<HI", i, t % 2**32) + text.encode() + rest for i, t, text, rest in events
        ]


def generated_folder(data: Path, events: int) -> Path:
    folder = data / f"gstshark-all-tracers-{events}"
    if not (folder / "metadata").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "datastream").open("wb") as stream:
            stream.write(struct.pack("<I16sIQQ", 0xC1FC1FC1, UUID.bytes, 0, 0, 0))
            stream.write(struct.pack("<HIQ", 0xFFFF, 0, 0))
            for some in frames_of_events():
                stream.writelines(some[:events])
                if (events := events - len(some)) <= 0:
                    break
        (folder / "metadata").write_text(all_metadata())
    return folder.resolve()


def ours(trace: Path) -> Usage:
    with tempfile.TemporaryDirectory(dir=trace.parent) as folder:
        os.environ["TRACEGLASS_CACHE_DIR"] = folder
        return measure([TRACEGLASS, "report", trace, "-o", Path(folder, "report.pdf")])


def theirs(trace: Path, checkout: Path) -> Usage:
    """It runs only in its own folder, writes there, and complains at length as it goes."""
    with tempfile.TemporaryDirectory(dir=trace.parent) as folder:
        scripts = shutil.copytree(checkout / "scripts" / "graphics", Path(folder, "graphics"))
        command = 'cd "$1" && bash gstshark-plot "$2" --savefig pdf 2>/dev/null'
        usage = measure(["sh", "-c", command, "sh", scripts, trace])
        if not (scripts / "tracer.pdf").exists():
            raise SystemExit("gstshark-plot wrote no PDF; run it by hand to see why")
        return usage


def main(argv: list[str] | None = None) -> None:
    parser = option_parser(__doc__, rounds=3)
    parser.add_argument("--gst-shark", type=Path, help="a checkout of GstShark")
    parser.add_argument("--factor", type=int, default=1000, help="how much larger the second is")
    options, _ = parser.parse_known_args(argv)
    missing = [name for name in PEER_NEEDS if not shutil.which(name)]
    missing += ["--gst-shark"] * (not options.gst_shark)
    if missing:
        print(f"gstshark-plot is skipped: it needs {', '.join(missing)}. --help says more.\n")
    small, large = (generated_folder(options.data, EVENTS * n) for n in (1, options.factor))
    ours(small)  # the first run on a machine lists its fonts
    usages: dict[str, list[Usage]] = {"small": [], "large": [], "peer": []}
    for _ in range(options.rounds):
        usages["small"].append(ours(small))
        usages["large"].append(ours(large))
        if not missing:
            usages["peer"].append(theirs(small, options.gst_shark))
    took = {name: median(each) for name, each in usages.items() if each}
    said = {name: f"{each.seconds:.2f} s, {each.peak_mb:.0f} MB" for name, each in took.items()}
    results = Results()
    if not missing:
        ratio = took["small"].seconds / took["peer"].seconds
        what, peer = f"PDF, {EVENTS:,} GstShark events", f"gstshark-plot: {said['peer']}"
        results.row(what, said["small"], peer, ratio, "at most 0.5", ratio <= 0.5)
    ratio = took["large"].seconds / took["small"].seconds
    what, beside = f"PDF, {EVENTS * options.factor:,} events", f"{EVENTS:,}: {said['small']}"
    results.row(what, said["large"], beside, ratio, "at most 3", ratio <= 3)


if __name__ == "__main__":
    main()
