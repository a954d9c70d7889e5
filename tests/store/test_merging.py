"""A followed source keeps few segments, and reads like one that was imported whole."""

import random

import pytest
from http_client import Client
from support import write

import traceglass as tg
from traceglass.store import merging

SPANS = """
    SELECT t.tid, s.ts, s.dur, s.self_dur, s.depth, s.name, p.name
    FROM spans s JOIN tracks t ON t.id = s.track_id LEFT JOIN spans p ON p.id = s.parent_id
    ORDER BY ALL"""


def contents(trace):
    client = Client(trace.view(port=0, browser=False).url)
    marks = client.marks(client.track_with("spans"), "spans", 0, 0)
    return (
        trace.query(SPANS).rows(),
        trace.query("SELECT ts, name, queue, depth FROM levels ORDER BY ALL").rows(),
        trace.tree().arrow().select(["name", "count", "total", "self"]).to_pylist(),
        sorted((mark.start, mark.end, mark.name, mark.row) for mark in marks),
    )


@pytest.mark.parametrize(("late", "segments"), [(False, 3), (True, 7)])
def test_segments_are_merged(tmp_path, monkeypatch, late, segments):
    monkeypatch.setattr(merging, "_AT_ONCE", 3)
    monkeypatch.setattr(merging, "_GROUP_ROWS", 7)
    monkeypatch.setattr(merging, "_OLD_SEGMENT_SECONDS", -1)
    rng = random.Random(1)
    lines = ["toy", "0 1 begin main"]
    with tg.open(write(log := tmp_path / "log", "toy\n0 1 begin main\n"), follow=True) as trace:
        for step in range(9):
            for thread in (1, 2):
                start = 50_000 * step + 1000 * rng.randrange(1, 5)
                lines += [
                    f"{start} {thread} begin outer{step}",
                    f"{start + 3000} {thread} span a 9000",
                ]
                lines += [
                    f"{start + 20_000} {thread} level q {step}",
                    f"{start + 30_000} {thread} end",
                ]
            lines += ["1 1 level late 0"] * (late and step == 1)
            lines += ["499000 1 end", "done"] * (step == 8)
            write(log, "\n".join(lines) + "\n")
            trace.refresh()
        assert len(trace._timeline.sources[0].segments) <= segments
        trace.save(tmp_path / "saved.tg")
        with tg.open(log) as whole, tg.open(tmp_path / "saved.tg") as saved:
            assert contents(trace) == contents(saved) == contents(whole)
