"""A CTF 1.8 folder. native/core/export/ctf.cpp writes the stream and declares its events."""

import re
from collections import Counter
from pathlib import Path

from traceglass.export.feeding import Feeder, metadata_of, wall_clock_of_zero
from traceglass.export.output import sink_into

_LAYOUT = """/* CTF 1.8 */
typealias integer {{ size = 32; align = 8; signed = false; }} := u32;
typealias integer {{ size = 64; align = 8; signed = false; }} := u64;
typealias integer {{ size = 64; align = 8; signed = true; }} := i64;
typealias floating_point {{ exp_dig = 11; mant_dig = 53; align = 8; }} := f64;
trace {{ major = 1; minor = 8; byte_order = le; packet.header := struct {{ u32 magic; }}; }};
env {{
    tracer_name = "traceglass";
{environment}}};
clock {{ name = timeline; freq = 1000000000; offset_s = {seconds}; offset = {rest}; }};
typealias integer {{ size = 64; align = 8; signed = false; map = clock.timeline.value; }} := time;
stream {{
    packet.context := struct {{
        time timestamp_begin; time timestamp_end; u64 content_size; u64 packet_size;
    }};
    event.header := struct {{ u32 id; time timestamp; }};
    event.context := struct {{ i64 _pid; i64 _tid; string _track; }};
}};
"""


def _environment(entries: dict[str, str]) -> str:
    lines: dict[str, str] = {}
    for key, value in entries.items():
        name = "source_" + re.sub(r"\W", "_", key, flags=re.ASCII)
        name += f"_{len(lines)}" * (name in lines)
        text = re.sub(r"[\x00-\x1f\x7f]", " ", re.sub(r'["\\]', r"\\\g<0>", value))
        lines[name] = f'    {name} = "{text}";\n'
    return "".join(lines.values())


def write_folder(feeder: Feeder, folder: Path) -> Counter[str]:
    folder.mkdir()
    with sink_into(folder / "stream", 1) as sink:
        fed = feeder.write(sink, folder.parent)
    zero = wall_clock_of_zero(feeder.timeline)
    if zero is None:  # the clock cannot undo the shift: babeltrace2 complains of times before 1970
        zero = fed.omissions["shifted"] = feeder.shift
    seconds, rest = divmod(zero - feeder.shift, 10**9)
    environment = _environment(metadata_of(feeder.timeline))
    layout = _LAYOUT.format(environment=environment, seconds=seconds, rest=rest)
    (folder / "metadata").write_bytes((layout + fed.apart).encode())
    return fed.omissions
