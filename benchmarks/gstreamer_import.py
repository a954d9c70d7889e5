"""Import of a GstShark folder to a finished store, beside babeltrace2 with its dummy sink.

Both are whole commands on the same folder. They take turns; each figure is the median of the
rounds. babeltrace2 refuses GstShark's CTF version and its packet end time of zero, so the generated
folder has both put right. It decodes on one thread and keeps nothing; traceglass uses all cores,
and also sorts, tiles and syncs a store.
"""

import os
import shutil
import struct
import tempfile
import uuid
from pathlib import Path

from harness import TRACEGLASS, Results, measure, median, option_parser

EVENTS = 2_500_000
ELEMENTS = 12
FRAME_US = 33_333
UUID = uuid.UUID("d18e6374-35a1-cd42-8e70-a9cffa712793")

# For each id: the name, the string fields, and the integer fields with their sizes.
LAYOUTS = {
    2: ("proctime", ["element"], {"_time": 64}),
    3: ("interlatency", ["from_pad", "to_pad"], {"_time": 64}),
    5: ("scheduling", ["pad"], {"_time": 64}),
    6: (
        "queuelevel",
        ["queue"],
        dict.fromkeys(["size_bytes", "max_size_bytes", "size_buffers", "max_size_buffers"], 32)
        | {"size_time": 64, "max_size_time": 64},
    ),
    8: (
        "buffer",
        ["pad"],
        dict.fromkeys(["pts", "dts", "duration", "offset", "offset_end", "size"], 64)
        | {"flags": 32, "refcount": 32},
    ),
}


def integer(bits: int, more: str = "") -> str:
    return f"integer {{ size = {bits}; align = 8; signed = false; {more}}}"


def metadata() -> str:
    time32, time64 = (integer(bits, "map = clock.monotonic.value; ") for bits in (32, 64))
    text = f"""/* CTF 1.8 */
trace {{
    major = 1; minor = 8; uuid = "{UUID}"; byte_order = le;
    packet.header := struct {{
        {integer(32)} magic; {integer(8)} uuid[16]; {integer(32)} stream_id;
    }};
}};
clock {{ name = monotonic; freq = 1000000; }};
stream {{
    id = 0;
    packet.context := struct {{ {time64} timestamp_begin; {time64} timestamp_end; }};
    event.header := struct {{
        enum : {integer(16)} {{ compact = 0 ... 65534, extended = 65535 }} id;
        variant <id> {{
            struct {{ {time32} timestamp; }} compact;
            struct {{ {integer(32)} id; {time64} timestamp; }} extended;
        }} v;
    }};
}};
event {{ name = init; id = 0; stream_id = 0; }};
"""
    for number, (name, strings, integers) in LAYOUTS.items():
        fields = [f"string {each};" for each in strings]
        fields += [f"{integer(bits)} {each};" for each, bits in integers.items()]
        text += f"event {{ name = {name}; id = {number}; stream_id = 0;\n"
        text += f"    fields := struct {{ {' '.join(fields)} }};\n}};\n"
    return text


def frame_events(frame: int) -> list[bytes]:
    """One buffer's way through a chain in which every fourth element is a queue."""
    events, latency = [], 0
    for index in range(ELEMENTS):
        name = f"{'filter' if index % 4 else 'queue'}{index}"
        took = 200_000 + hash((frame, index)) % 900_000
        latency += took
        now = (frame * FRAME_US + latency // 1000) % 2**32
        pts = frame * FRAME_US * 1000
        header = pts, 2**64 - 1, FRAME_US * 1000, frame, frame + 1, 20_000 + took % 9000, 0, 1
        payloads = [
            (8, f"{name}:src", struct.pack("<6Q2I", *header)),
            (5, f"{name}_src", struct.pack("<Q", FRAME_US * 1000 + took)),
            (3, f"camera_src\0{name}_src", struct.pack("<Q", latency)),
            (2, name, struct.pack("<Q", took)),
        ]
        if index % 4 == 0:
            payloads.append((6, name, struct.pack("<4I2Q", 0, 10**7, 0, 200, 0, 10**9)))
        events += [struct.pack("<HI", i, now) + s.encode() + b"\0" + n for i, s, n in payloads]
    return events


def generated_folder(data: Path) -> Path:
    folder = data / f"gstshark-{EVENTS}"
    if not (folder / "metadata").exists():
        folder.mkdir(parents=True, exist_ok=True)
        frames = -(-EVENTS // len(frame_events(0)))
        with (folder / "datastream").open("wb") as stream:
            stream.write(struct.pack("<I16sIQQ", 0xC1FC1FC1, UUID.bytes, 0, 0, frames * FRAME_US))
            stream.write(struct.pack("<HIQ", 0xFFFF, 0, 0))
            for frame in range(frames):
                stream.writelines(frame_events(frame))
        (folder / "metadata").write_text(metadata())
    return folder


def main(argv: list[str] | None = None) -> None:
    options, _ = option_parser(__doc__, rounds=5).parse_known_args(argv)
    if not shutil.which("babeltrace2"):
        print("Skipped: babeltrace2 is not installed.")
        return
    trace = generated_folder(options.data)
    ours, peer = [], []
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory(dir=options.data) as folder:
            os.environ["TRACEGLASS_CACHE_DIR"] = folder
            ours.append(measure([TRACEGLASS, "import", trace, "-o", Path(folder, "out.tg")]))
        peer.append(measure(["babeltrace2", trace, "--component", "sink.utils.dummy"]))
    mine, theirs = median(ours), median(peer)
    Results().row(
        f"Import, {EVENTS / 1e6}M GstShark events",
        f"{mine.seconds:.2f} s, {mine.peak_mb:.0f} MB",
        f"babeltrace2: {theirs.seconds:.2f} s, {theirs.peak_mb:.0f} MB",
        ratio := mine.seconds / theirs.seconds,
        "under 1",
        ratio < 1,
    )


if __name__ == "__main__":
    main()
