"""GstShark folders and tracer logs, whole and damaged."""

import gzip
import random
import shutil

import pytest
from support import problems, rows, write

import traceglass as tg
from gstreamer.writers import EVENTS, NONE, datastream, line, metadata, shark_log, write_ctf

RECORDS = [
    (1000, 7, "buffer", "my-tee:src_0", 5, NONE, 33, 1, 2, 100, 64 | 8192, 1),
    (2000, 7, "proctime", "my_filter", 141_500),
    (3000, 7, "cpuusage", 12.5, 0.0, 100.0),
    (4000, 7, "interlatency", "cam_src", "my_filter_src", 3_700_000_000_123),
    (5000, 7, "queuelevel", "q", 200, 1000, 2, 8, 66, 0),
    (6000, 7, "framerate", "my_tee_src_0", 30),
    (7000, 7, "scheduling", "my-tee_src_0", 33),
    (8000, 7, "bitrate", "my_filter_src", 2**33),
]
# The columns that each view starts with, and its rows.
VIEWS = {
    "buffer": (
        "ts pad pts dts duration size flags",
        [(1000, "my-tee:src_0", 5, None, 33, 100, 8256)],
    ),
    "proctime": ("ts element time_ns", [(2000, "my_filter", 141_500)]),
    "cpuusage": ("ts cpu element load", [(3000, i, None, v) for i, v in enumerate([12.5, 0, 100])]),
    "interlatency": (
        "ts from_pad to_pad time_ns",
        [(4000, "cam_src", "my_filter_src", 3_700_000_000_123)],
    ),
    "queuelevel": (
        "ts queue buffers max_buffers bytes max_bytes time_ns max_time_ns",
        [(5000, "q", 2, 8, 200, 1000, 66, 0)],
    ),
    "framerate": ("ts pad fps", [(6000, "my_tee_src_0", 30)]),
    "scheduletime": ("ts pad time_ns", [(7000, "my-tee_src_0", 33)]),
    "bitrate": ("ts pad bps", [(8000, "my_filter_src", 2**33)]),
    "element_latency": ("ts element time_ns", []),
}
LOG = shark_log(RECORDS)


def check_whole(path, expected_problems=None):
    with tg.open(path) as trace:
        for view, (names, expected) in VIEWS.items():
            result, count = trace.query(f"FROM gst_{view} ORDER BY ALL"), len(names.split())
            assert result.columns[:count] == names.split()
            assert [row[:count] for row in result.rows()] == expected
        assert problems(trace) == (expected_problems or {})


def timed(*microseconds):
    return [(us * 1000, 1, "proctime", "filter", i) for i, us in enumerate(microseconds)]


def test_a_folder_its_datastream_and_its_archive(tmp_path):
    folder = write_ctf(tmp_path / "ctf", RECORDS)
    check_whole(folder)
    check_whole(folder / "datastream")
    check_whole(shutil.make_archive(tmp_path / "outer", "zip", tmp_path, "ctf"))
    with pytest.raises(tg.InputError, match="Give the folder"):
        tg.open(folder / "metadata")


@pytest.mark.parametrize("kept", [0, metadata().index("_cpu1")])
def test_cut_metadata_falls_back_on_known_layouts(kept, tmp_path):
    write(write_ctf(tmp_path, RECORDS) / "metadata", metadata()[:kept])
    check_whole(tmp_path, {"bad_metadata": 1})


@pytest.mark.parametrize("has_metadata", [True, False])
def test_old_releases(has_metadata, tmp_path):
    events = {
        "proc_time": EVENTS["proctime"],
        "framerate": (4, "cam_src:Q filter_src:Q"),
        "queuelevel": (6, "queue:s size_bytes:I size_buffers:I size_time:Q"),
    }
    records = [("framerate", 30, 20), ("queuelevel", "q", 9, 3, 70), ("proc_time", "filter", 5)]
    write_ctf(tmp_path, [(0, 1, *each) for each in records], events)
    if not has_metadata:
        write(tmp_path / "metadata", "")
    with tg.open(tmp_path) as trace:
        pads = ["cam_src", "filter_src"] if has_metadata else ["unknown_pad0", "unknown_pad1"]
        rates = trace.query("SELECT pad, fps FROM gst_framerate ORDER BY 1").rows()
        assert rates == list(zip(pads, [30, 20], strict=True))
        assert trace.query("FROM gst_queuelevel").rows()[0][1:7] == ("q", 3, None, 9, None, 70)
        assert trace.query("SELECT time_ns FROM gst_proctime").rows() == [(5,)]


def test_the_clock_wraps(tmp_path):
    times = [minutes * 60_000_000 for minutes in range(0, 200, 7)]
    folder = write_ctf(tmp_path, timed(*times))
    assert rows(folder, "SELECT ts // 1000 FROM gst_proctime ORDER BY time_ns") == [*zip(times)]


def test_damage_in_a_stream_costs_only_the_damaged_events(tmp_path):
    records = timed(*range(10), 3 * 10**9, *range(11, 30))
    stream = bytearray(datastream(records))
    start = len(datastream(records[:20]))
    stream[start : start + 4] = b"junk"
    write(write_ctf(tmp_path, []) / "datastream", bytes(stream[:-3]))
    with tg.open(tmp_path) as trace:
        found = trace.query("SELECT ts // 1000 FROM gst_proctime ORDER BY 1").rows()
        assert found == [(us,) for us in range(29) if us not in (10, 20)]
        assert problems(trace) == {"bad_time": 1, "bad_bytes": 21, "cut_off": 1}


def test_a_run_that_was_killed_before_anything_was_written(tmp_path):
    for name in ("metadata", "datastream"):
        write(tmp_path / name, "")
    assert problems(tg.open(tmp_path)) == {"bad_metadata": 1, "empty_stream": 1}


def test_events_of_other_tracers_are_stepped_over(tmp_path):
    events = EVENTS | {"gpu": (9, "unit:s load:I")}
    check_whole(
        write_ctf(tmp_path, [(0, 1, "gpu", "a", 1), *RECORDS], events), {"unknown_event": 1}
    )


def test_random_damage_gives_a_result_or_a_clear_error(tmp_path):
    chance = random.Random(1)
    records = [(ts + 9000 * i, *rest) for i in range(12) for ts, *rest in RECORDS]
    for number, whole in enumerate([datastream(records), shark_log(records).encode()] * 6):
        data = bytearray(whole)
        for _ in range(8):
            data[chance.randrange(200, len(data))] = chance.randrange(256)
        with tg.open(write(tmp_path / str(number), bytes(data))) as trace:
            assert 6 <= len(trace.query("FROM gst_proctime")) <= 12
            assert trace.diagnose()


def logcat(text):
    words = (each.split(None, 5) for each in text.splitlines())
    return "".join(
        f"03-01 10:20:32.123  4242  4250 V GStreamer+GST_TRACER: {w[0]} {w[2]} {w[5]}\n"
        for w in words
    )


LOGS = {
    "plain": LOG,
    "coloured": LOG.replace("4242", "\x1b[33m4242\x1b[00m").replace(
        "GST_TRACER :0::", "\x1b[00;34m GST_TRACER :0::\x1b[00m"
    ),
    "windows": LOG.replace("\n", "\r\n").encode("utf-16"),
    "decimal comma": LOG.replace("12.5", "12,5"),
    "logcat": logcat(LOG),
    "compressed": gzip.compress(LOG.encode()),
    "mixed": "[app] starting\n"
    + line(0, 1, 'proctime.class, element=(structure)"scope\\,\\ type\\=\\(type\\)gchararray\\;"')
    + LOG.replace("\n0:", "\nnews\n0:00:01.0 / 0:00:05.0\rframe=10:")
    + "0:00:00.000009000 1 0x1 DEBUG GST_TRACER a.c:1:f: new format string: proctime, time=%s;",
}


@pytest.mark.parametrize("form", LOGS)
def test_logs(form, tmp_path):
    check_whole(write(tmp_path / "log", LOGS[form]))


@pytest.mark.parametrize(
    ("written", "thread"),
    [
        ("0x55b3c37d2860", 0x55B3C37D2860),
        ("     16262", 16262),
        ("000001F2A3B4C5D0", 0x1F2A3B4C5D0),
    ],
)
def test_a_thread_goes_by_its_address_or_its_number(written, thread, tmp_path):
    record = "proctime, element=(string)a, time=(guint64)5;"
    log = f"0:00:00.000001000      16261 {written} TRACE             GST_TRACER :0:: {record}\n"
    assert rows(write(tmp_path / "log", log), "SELECT thread FROM gst_proctime") == [(thread,)]


def test_names_that_are_quoted_and_escaped(tmp_path):
    name = r'(string)"cam\303\251ra\ 1\,\\"'
    log = line(1, 1, f"proctime, element={name}, time=(guint64)5") + line(2, 1, f"x, name={name}")
    sql = "SELECT element, name, args->>'name' FROM gst_proctime, events"
    assert rows(write(tmp_path / "log", log), sql) == [("caméra 1,\\",) * 3]


def test_damaged_lines_are_counted(tmp_path):
    bad = line(1, 1, "proctime, element=(string)a, time=(string)soon") + line(1, 1, "bitrate")
    text = bad + "x" * 2**21 + "\n" + LOG + line(9000, 1, "proctime, element=(string)a")[:-4]
    check_whole(write(tmp_path / "log", text), {"bad_record": 2, "long_line": 1, "cut_off": 1})


def test_a_log_of_two_processes_is_flagged(tmp_path):
    path = write(tmp_path / "log", LOG + LOG.replace("4242", "4243"))
    assert problems(tg.open(path)) == {"several_runs": 1}


def test_a_log_without_tracers_says_how_to_get_one(tmp_path):
    path = write(tmp_path / "log", "0:00:00.000009000  1 0x55 WARN  basesrc a.c:1:f: late\n")
    with pytest.raises(tg.InputError, match="GST_DEBUG=GST_TRACER:7"):
        tg.open(path)


def test_each_metric_has_a_track_under_its_element_and_pad(tmp_path):
    sql = """
        SELECT e.name, p.name, m.name, m.unit FROM tracks m
        JOIN tracks p ON p.id = m.parent_id JOIN tracks e ON e.id = p.parent_id ORDER BY ALL"""
    assert rows(write_ctf(tmp_path, RECORDS), sql) == [
        ("my-tee", "src_0", "buffer size", "bytes"),
        ("my-tee", "src_0", "frame rate", "fps"),
        ("my-tee", "src_0", "time between buffers", "ns"),
        ("my_filter", "src", "bit rate", "bit/s"),
        ("my_filter", "src", "time since cam_src", "ns"),
    ]


def test_the_latency_tracer_old_and_new(tmp_path):
    old = "latency, src=(string)cam_src, sink=(string)out_sink, time=(guint64)5, ts=(guint64)10"
    new = (
        "latency, src-element=(string)cam, src=(string)src, sink-element=(string)out, "
        "sink=(string)sink, time=(guint64)6, ts=(guint64)20"
    )
    path = write(tmp_path / "log", line(99, 1, old) + line(99, 1, new))
    assert rows(path, "SELECT ts, from_pad, element, time_ns FROM gst_latency ORDER BY ts") == [
        (10, "cam_src", "out", 5),
        (20, "cam:src", "out", 6),
    ]
