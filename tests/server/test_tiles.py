"""Tiles agree with the rows that they stand for, at random places and zooms."""

import math
import random
from collections import Counter

import pytest
from http_client import Client
from support import event, span, write

import traceglass as tg


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    rng, now = random.Random(4), 0
    events = [event("B", "never ends", 0)]
    for step in range(30_000):
        length = rng.choice([2, 3, 5, 8]) * (3000 if step % 5000 == 1 else 1)
        events += [
            span(f"outer{step % 3}", now, length),
            span("inner", now + 0.5, 1),
            span("leaf", now + 1, 0.001),
        ]
        events.append(
            event("C", "load", now, args={"value": 1e9 if step == 12_345 else rng.randrange(100)})
        )
        now += length + (10**6 if step == 20_000 else 1)
    events.append(span("minutes", 0, 250_000))
    with tg.open(write(tmp_path_factory.mktemp("tiles") / "trace", events)) as opened:
        yield opened


@pytest.fixture(scope="module")
def client(trace):
    return Client(trace.view(port=0, browser=False).url)


def random_tiles(times):
    rng = random.Random(8)
    for level in [*range(24), 40, 54] * 2:
        index = rng.choice(times) >> level + 9
        yield level, index, index << level + 9, index + 1 << level + 9


def test_marks_account_for_every_span(trace, client):
    spans = trace.query(
        "SELECT s.id, s.ts, s.dur, s.name, s.depth + extra_rows "
        "FROM spans s JOIN stored.spans USING (id)"
    ).rows()
    by_id = {each[0]: each for each in spans}
    track = client.track_with("spans")
    for level, index, start, end in random_tiles([each[1] for each in spans]):
        marks = client.marks(track, "spans", level, index)
        assert len(marks) <= 2 * 512 * 6
        counted = Counter()
        for mark in marks:
            _, ts, dur, name, row = by_id[mark.id]
            assert (mark.name, mark.row, mark.flags) == (name, row, dur is None)
            if mark.count == 1:
                assert (start + mark.start, mark.end - mark.start) == (
                    ts,
                    math.inf if dur is None else dur,
                )
            else:
                assert mark.start <= ts - start < mark.end and mark.end - mark.start == 2**level
                assert 0 < mark.share <= 1
            counted[row, int(mark.start) >> level] += mark.count if mark.start >= 0 else 0
        inside = [each for each in spans if start <= each[1] < end]
        assert +counted == Counter((row, ts - start >> level) for _, ts, _, _, row in inside)
        must_be_exact = {
            i for i, ts, dur, _, _ in spans
            if ts < end and (dur is None or (dur >= 2**level and ts + dur > start))
        }  # fmt: skip
        assert must_be_exact <= {mark.id for mark in marks if mark.count == 1}


def test_value_buckets_keep_the_extremes(trace, client):
    values = trace.query("SELECT ts, value FROM counters ORDER BY ts").rows()
    track = client.track_with("counters")
    for level, index, start, end in random_tiles([ts for ts, _ in values]):
        expected = {}
        for ts, value in values:
            if start <= ts < end:
                expected.setdefault(ts - start >> level, []).append(value)
        buckets = client.buckets(track, "counters", level, index)
        before = [value for ts, value in values if ts < start][-1:]
        assert [each.value for each in buckets if each.first < 0] == before
        assert {
            int(each.first) >> level: (each.min, each.max, each.value, each.count)
            for each in buckets[len(before) :]
        } == {at: (min(v), max(v), v[-1], len(v)) for at, v in expected.items()}


def test_the_overview_counts_every_row(client):
    counts = client.get("overview", bins=50)["counts"]
    assert (len(counts), round(sum(counts))) == (50, 120_002)
    assert counts[25] == 0  # the long pause


def test_deep_stacks_come_in_bands_and_epoch_times_stay_exact(tmp_path):
    nested = [
        f'{{"ph":"X","name":"f{i}","ts":1750000000000000.{i:03},"dur":{100 - i}}}'
        for i in range(70)
    ]
    with tg.open(write(tmp_path / "trace", f"[{','.join(nested)}]")) as trace:
        client = Client(trace.view(port=0, browser=False).url)
        marks = client.marks(client.track_with("spans"), "spans", 0, 1750 * 10**15 >> 9, 1)
    assert [(m.name, m.row, m.start) for m in marks] == [(f"f{i}", i, i) for i in range(64, 70)]


def test_a_fine_clock_with_an_offset_and_a_typed_table(tmp_path):
    log = "toy\n1100 1 span a 300\n1400 1 span b 250\n1000 1 level q 4\n1000 1 level q 9\ndone\n"
    with tg.open(write(tmp_path / "log", log), offsets={0: 10}) as trace:
        client = Client(trace.view(port=0, browser=False).url)
        assert client.get("trace")["finest_level"] == -9
        track = client.track_with("spans")
        marks = client.marks(track, "spans", -9, 11)
        assert [(m.name, round(m.start, 3), round(m.end, 3)) for m in marks] == [
            ("a", 0.1, 0.4),
            ("b", 0.4, 0.65),
        ]
        (bucket,) = client.buckets(track, "levels.depth", 0, 0)
        assert trace.query(
            "SELECT depth FROM levels WHERE id = ?", [int(bucket.max_id)]
        ).rows() == [(9,)]
