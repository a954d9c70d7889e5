"""A followed source keeps few segments, and reads like one that was imported whole."""

import math
import random

import pytest
from http_client import Client
from support import write

import traceglass as tg
from traceglass.store import merging, retiring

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


def test_replaced_segments_last_as_long_as_their_readers(tmp_path, monkeypatch):
    monkeypatch.setattr(merging, "_AT_ONCE", 2)
    monkeypatch.setattr(retiring, "_COLLECTING_SECONDS", math.inf)
    lines = ["toy", "0 1 begin main"]
    with tg.open(write(log := tmp_path / "log", "toy\n0 1 begin main\n"), follow=True) as trace:

        def grow():
            lines.append(f"{10_000 * len(lines)} 1 span a 1000")
            write(log, "\n".join(lines) + "\n")
            trace.refresh()

        grow(), grow()
        folders = [segment.folder for segment in trace._timeline.sources[0].segments]
        with trace._timeline.database.cursor() as cursor:  # a query that takes its time
            for _ in range(6):
                grow()
            assert not {*folders} & {each.folder for each in trace._timeline.sources[0].segments}
            assert cursor.sql(
                "SELECT name FROM spans ORDER BY ts"
            ).to_arrow_table().to_pydict() == {"name": ["main", "a", "a"]}
        monkeypatch.setattr(retiring, "_COLLECTING_SECONDS", -1)
        grow()
        assert not any(folder.exists() for folder in folders)
