"""What a real GStreamer writes, with its own tracers."""

import os
import shutil
import subprocess

import pytest
from support import problems

import traceglass as tg
from gstreamer.writers import write_ctf

# Buffers of 100 bytes at 3000 bytes a second are stamped for 30 a second.
PIPELINE = (
    "fakesrc name=cam num-buffers=16 sizetype=fixed sizemax=100 datarate=3000 format=time "
    "! queue name=before max-size-buffers=3 ! detect. "
    "bin.( name=inner identity name=detect sleep-time=120000 ! queue name=after ) "
    "after. ! fakesink name=out"
)
LINKS = [("after", "out"), ("before", "detect"), ("cam", "before"), ("detect", "after")]
LINKS_SQL = "SELECT from_element, to_element FROM gst_links ORDER BY ALL"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not shutil.which("gst-launch-1.0"):
        pytest.skip("gstreamer1.0-tools is not installed")
    folder = tmp_path_factory.mktemp("real")
    settings = {
        "GST_TRACERS": "latency(flags=pipeline+element);stats;rusage",
        "GST_DEBUG": "GST_TRACER:7",
        "GST_DEBUG_DUMP_DOT_DIR": str(folder),
    }
    with (folder / "log").open("wb") as log:
        command = ["gst-launch-1.0", *PIPELINE.split()]
        subprocess.run(command, env=os.environ | settings, stdout=log, stderr=log, check=True)
    return folder


def test_the_log(folder):
    with tg.open(folder / "log") as trace:

        def one(sql):
            return trace.query(sql).rows()[0]

        assert problems(trace) == {}
        assert trace.query(LINKS_SQL).rows() == LINKS
        assert one("SELECT count(*), min(size) FROM gst_buffer WHERE pad = 'cam:src'") == (16, 100)
        assert one("SELECT min(time_ns) >= 12e7 FROM gst_element_latency WHERE element = 'detect'")[
            0
        ]
        assert one(
            "SELECT count(DISTINCT thread) >= 3, count(*) > count(thread) FROM gst_rusage"
        ) == (True, True)
        assert one("SELECT count(*) > 0 FROM events WHERE name = 'eos' AND category = 'event'")[0]
        worst = trace.diagnose()[0]
        assert (worst.kind, worst.subject) == ("bottleneck", "detect")


def test_the_graph_follows_links_through_bins(folder, tmp_path):
    graph = next(folder.glob("*PAUSED_PLAYING.dot")).read_text()
    with tg.open(write_ctf(tmp_path / "whole", [], graph=graph)) as trace:
        assert trace.query(LINKS_SQL).rows() == LINKS
        assert trace.query("SELECT element FROM gst_elements WHERE is_bin").rows() == [("inner",)]
        sql = "SELECT type, properties->>'sleep-time' FROM gst_elements WHERE element = 'detect'"
        assert trace.query(sql).rows() == [("GstIdentity", "120000")]
    assert "bad_graph" in problems(tg.open(write_ctf(tmp_path / "cut", [], graph=graph[:3000])))
