"""Writes records, and simulated runs, as GstShark and GStreamer's own tracers would."""

import struct

from gstreamer.simulation import SECOND

NONE = 2**64 - 1
UUID = "d18e6374-35a1-cd42-8e70-a9cffa712793"
STREAM_START = (
    bytes.fromhex("c11ffcc1" + UUID.replace("-", "")) + bytes(20) + struct.pack("<HIQ", 65535, 0, 0)
)

# For each name: the id, and the fields with their codes for `struct`.
EVENTS = {
    "cpuusage": (1, "_cpu0:f _cpu1:f _cpu2:f"),
    "proctime": (2, "element:s _time:Q"),
    "interlatency": (3, "from_pad:s to_pad:s _time:Q"),
    "framerate": (4, "pad:s _fps:Q"),
    "scheduling": (5, "pad:s _time:Q"),
    "queuelevel": (
        6,
        "queue:s size_bytes:I max_size_bytes:I size_buffers:I max_size_buffers:I size_time:Q "
        "max_size_time:Q",
    ),
    "bitrate": (7, "pad:s _bps:Q"),
    "buffer": (8, "pad:s pts:Q dts:Q duration:Q offset:Q offset_end:Q size:Q flags:I refcount:I"),
}
_TSDL_TYPES = {
    "s": "string",
    "f": "floating_point { exp_dig = 8; mant_dig = 24; byte_order = le; align = 8; }",
    "I": "integer { size = 32; align = 8; signed = 0; encoding = none; base = 10; }",
    "Q": "integer { size = 64; align = 8; signed = 0; encoding = none; base = 10; }",
}


def _fields(text):
    return [each.split(":") for each in text.split()]


def metadata(events=EVENTS):
    text = f'/* CTF 1.8 */\ntrace {{\n    major = 1;\n    uuid = "{UUID}";\n}};\n'
    text += "event {\n    name = init;\n    id = 0;\n    stream_id = 0;\n};\n"
    for name, (number, fields) in events.items():
        text += f"event {{\n    name = {name};\n    id = {number};\n    stream_id = 0;\n"
        text += "    fields := struct {\n"
        text += "".join(f"        {_TSDL_TYPES[code]} {key};\n" for key, code in _fields(fields))
        text += "    };\n};\n\n"
    return text


def datastream(records, events=EVENTS):
    """A record is its time in nanoseconds, its thread, its name, and its values."""
    parts = [STREAM_START]
    for ts, _, name, *values in records:
        number, fields = events[name]
        parts.append(struct.pack("<HI", number, ts // 1000 % 2**32))
        for (_, code), value in zip(_fields(fields), values, strict=True):
            parts.append(value.encode() + b"\0" if code == "s" else struct.pack(f"<{code}", value))
    return b"".join(parts)


def write_ctf(folder, records, events=EVENTS, graph=None):
    (folder / "graphic").mkdir(parents=True, exist_ok=True)
    (folder / "metadata").write_text(metadata(events))
    (folder / "datastream").write_bytes(datastream(records, events))
    if graph:
        (folder / "graphic" / "pipeline0.dot").write_text(graph)
    return folder


def clock(ns):
    if ns == NONE:
        return "99:99:99.999999999"
    seconds, fraction = divmod(ns, SECOND)
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}.{fraction:09}"


def line(ts, thread, record):
    return f"{clock(ts)}  4242 {thread:#14x} TRACE             GST_TRACER :0:: {record};\n"


def _shark_field(key, value):
    key = {"_bps": "bitrate"}.get(key, key.lstrip("_"))
    if key.endswith(("time", "ts", "duration")):
        value = clock(value)
    elif key == "flags":
        names = {64: "GST_BUFFER_FLAG_DISCONT", 8192: "GST_BUFFER_FLAG_DELTA_UNIT"}
        value = "+".join(name for bit, name in names.items() if value & bit) or "0"
    return f"{key}=({'string' if isinstance(value, str) else 'guint64'}){value}"


def shark_log(records):
    lines = []
    for ts, thread, name, *values in records:
        if name == "cpuusage":
            texts = [f"{name}, number=(uint){i}, load=(double){v:f}" for i, v in enumerate(values)]
        else:
            keys = [key for key, _ in _fields(EVENTS[name][1])]
            written = name.replace("scheduling", "scheduletime")
            texts = [", ".join([written, *map(_shark_field, keys, values)])]
        lines += [line(ts, thread, text) for text in texts]
    return "".join(lines)


def shark_records(run):
    records = [(ts, 1, "cpuusage", 5, 10, 20) for ts in range(SECOND, run.end, SECOND)]
    for ts, thread, node, to, pts, born, _, last_entry, level in run.pushes:
        pad = node.pad(to)
        own = [("buffer", f"{node.name}:{pad}", pts, NONE, run.period, 0, 0, 100, 0, 1)]
        if node.limit:
            own.append(("queuelevel", node.name, level * 100, 0, level, node.limit, 0, 0))
        if node is not run.source:
            own.append(("interlatency", "cam_src", f"{node.name}_{pad}", ts - born))
            if not to.followers:
                own.append(("interlatency", "cam_src", f"{to.name}_sink", ts - born))
            if node.type != "GstTee":
                own.append(("proctime", node.name, ts - last_entry))
        records += [(ts + 7000 * i, thread, *record) for i, record in enumerate(own, 1)]
    return sorted(records, key=lambda record: record[0])


def dot(run):
    text = 'digraph pipeline {\n  label="<GstPipeline>\\npipeline0";\n'
    for i, node in enumerate(run.nodes):
        leaky = "\\nleaky=downstream" * node.is_leaky
        text += f'subgraph cluster_{i} {{\nlabel="{node.type}\\n{node.name}\\n[>]{leaky}";\n'
        for pad in ["sink", *map(node.pad, node.followers)]:
            text += f'subgraph cluster_{i}_{pad} {{\nlabel="";\n'
            text += f'n{i}_{pad} [color=black, label="{pad}\\n[>][bfb]"];\n}}\n'
        text += "}\n"
        for to in node.followers:
            text += f'n{i}_{node.pad(to)} -> n{run.nodes.index(to)}_sink [label="video/x-raw\\l"]\n'
    return text + "}\n"


def latency_log(run):
    lines = []
    for ts, thread, node, to, _, born, entered, *_ in run.pushes:
        if node is not run.source:
            record = f"element-latency, element=(string){node.name}, src=(string){node.pad(to)}"
            lines.append(line(ts, thread, f"{record}, time=(guint64){ts - entered}"))
        if not to.followers:
            record = "latency, src-element=(string)cam, src=(string)src, "
            record += f"sink-element=(string){to.name}, sink=(string)sink"
            lines.append(line(ts, thread, f"{record}, time=(guint64){ts - born}"))
    return "".join(lines)


def stats_log(run):
    """Element N has the sink pad 2N, and the pad that feeds it is 2N + 1."""
    records = []
    for i, node in enumerate(run.nodes):
        names = f"name=(string){node.name}, type=(string){node.type}"
        records.append(f"new-element, ix=(uint){i}, {names}, is-bin=(boolean)0")
        pads = [(2 * run.nodes.index(to) + 1, node.pad(to), 1) for to in node.followers]
        records += [
            f"new-pad, ix=(uint){ix}, name=(string){name}, pad-direction=(GstPadDirection){way}"
            for ix, name, way in [(2 * i, "sink", 2), *pads]
        ]
    lines = [line(0, 1, record) for record in records]
    for ts, thread, node, to, pts, *_ in run.pushes:
        own, peer = run.nodes.index(node), run.nodes.index(to)
        record = (
            f"buffer, pad-ix=(uint){2 * peer + 1}, element-ix=(uint){own}, "
            f"peer-pad-ix=(uint){2 * peer}, peer-element-ix=(uint){peer}, buffer-size=(uint)100, "
            f"buffer-pts=(guint64){pts}, buffer-duration=(guint64){run.period}, "
            "buffer-flags=(GstBufferFlags)0"
        )
        lines.append(line(ts, thread, record))
    return "".join(lines)


def write_run(run, form, folder):
    if form.startswith("ctf"):
        return write_ctf(folder, shark_records(run), graph=dot(run) if form == "ctf+dot" else None)
    if form in ("latency", "stats"):
        text = latency_log(run) if form == "latency" else stats_log(run)
    else:
        text = shark_log(r for r in shark_records(run) if form in ("log", r[2]))
    (path := folder / "trace.log").write_text(text)
    return path
