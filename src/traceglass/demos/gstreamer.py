"""A camera, a detector that is too slow for it, and a second branch that suffers for that."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from traceglass.formats.gstreamer import plugin
from traceglass.recorder.launcher import say
from traceglass.store.cache import cache_folder

# Core elements only. Buffers of 1000 bytes at 30000 bytes a second are stamped for 30 a second.
_PIPELINE = """
    fakesrc name=camera is-live=true sync=true num-buffers=70 format=time sizetype=fixed
        sizemax=1000 datarate=30000
    ! identity name=decode sleep-time=4000 ! tee name=split
    split. ! queue name=q_in max-size-buffers=8 ! identity name=detect sleep-time=50000
        ! identity name=overlay sleep-time=2000 ! fakesink name=display
    split. ! queue name=q_file ! identity name=encode sleep-time=12000 ! fakesink name=file"""
_MS = 1_000_000
_NO_TIME = "99:99:99.999999999"


def _record(path: Path) -> None:
    variables = plugin.variables_for(plugin.find_plugin(cache_folder(), say), {})
    variables |= {"TRACEGLASS_RECORD": str(path), "TRACEGLASS_GST_PERIOD": "250ms"}
    command = ["gst-launch-1.0", "--quiet", *_PIPELINE.split()]
    subprocess.run(command, env=os.environ | variables, stdout=subprocess.DEVNULL, check=True)


def _simulated_log() -> str:
    """What GstShark would log of the slow branch."""
    starts: list[int] = []
    records, sends, free = [], [], 0
    for frame in range(70):
        sent = max(frame * 1000 * _MS // 30, starts[frame - 9] + _MS // 10 if frame > 8 else 0)
        sends.append(sent)
        starts.append(start := max(sent, free) + _MS // 10)
        free = start + 50 * _MS + hash((frame,)) % _MS
        for pad, ts in (("camera", sent), ("q_in", start), ("detect", free)):
            header = f"pts={frame * 10**9 // 30}, dts={_NO_TIME}, duration={10**9 // 30}"
            rest = f"offset={frame}, offset_end={frame + 1}, size=1000, flags=0, refcount=1"
            records.append((ts, f"buffer, pad={pad}:src, {header}, {rest}"))
        waiting = min(start * 30 // 10**9 - frame, 7, 69 - frame)
        level = f"size_buffers={waiting}, max_size_buffers=8, size_bytes={waiting * 1000}"
        records.append((start, f"queuelevel, queue=q_in, {level}, size_time=0"))
        records.append((free, f"proctime, element=detect, time={free - start}"))
    for start in starts:
        latest = max(sent for sent in sends if sent < start)
        records.append((start, f"proctime, element=q_in, time={start - latest}"))
    return "".join(
        f"0:00:{ts / 1e9:012.9f} 1 0x1 TRACE GST_TRACER :0:: {text};\n".replace("=", "=(string)")
        for ts, text in sorted(records)
    )


def make(folder: Path) -> Path:
    if shutil.which("gst-launch-1.0"):
        with suppress(plugin.NoPluginError, subprocess.CalledProcessError):
            _record(path := folder / "pipeline.tgr")
            if path.exists():
                return path
    say("GStreamer or its tracer is missing, so this is a simulated log; see `traceglass doctor`")
    (path := folder / "pipeline.log").write_text(_simulated_log())
    return path
