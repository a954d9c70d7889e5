"""What a format can do, shown by the one in tests/plugins: typed tables, clocks, following."""

import gzip
import random

import pytest
from support import rows, write

import traceglass as tg


def test_a_typed_table_has_real_columns_and_the_format_its_views(tmp_path):
    log = b"toy\n3000 1 level in 5\n1000 1 level in 9\nnonsense\n2000 2 level out 1\ndone\n"
    trace = tg.open(write(tmp_path / "log", gzip.compress(log)))
    levels = trace.query("SELECT ts, queue, depth FROM levels ORDER BY ts")
    assert levels.rows() == [(1, "in", 9), (2, "out", 1), (3, "in", 5)]
    assert list(map(str, levels.arrow().schema.types)) == ["int64", "string", "int64"]
    assert trace.query("FROM toy_deepest ORDER BY 1").rows() == [("in", 9), ("out", 1)]
    assert trace.diagnostics == [
        tg.Diagnostic("bad_line", "warning", 1, "A line was skipped (at line 4)")
    ]


def test_spans_shorter_than_a_nanosecond_keep_their_order_and_nesting(tmp_path):
    log = "toy\n1400 1 span second 300\n1100 1 span first 300\n1000 1 span all 2000\n"
    log += "-1 1 span zero 1\ndone\n"
    assert rows(
        write(tmp_path / "log", log), "SELECT name, ts, dur, depth FROM spans ORDER BY id"
    ) == [
        ("zero", -1, 1, 0),
        ("all", 1, 2, 0),
        ("first", 1, 0, 1),
        ("second", 1, 0, 1),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_following_gives_what_one_import_gives_and_keeps_its_ids(tmp_path, seed):
    rng, lines, depths = random.Random(seed), [], [0, 0]
    for step in range(400):
        thread = rng.randrange(2)
        action = rng.choice(["begin", "span", "level"] + ["end"] * min(depths[thread], 2))
        depths[thread] += {"begin": 1, "end": -1}.get(action, 0)
        lines.append(f"{step * 10_000} {thread} {action} n{step} 4000\n")
    content = "".join(["toy\n", *lines, "done\n"])
    spans = """SELECT s.name, s.ts, s.dur, s.self_dur, s.depth, p.name
               FROM spans s LEFT JOIN spans p ON p.id = s.parent_id ORDER BY s.ts"""

    path = write(tmp_path / "growing", content[:30])
    ids = {}
    with tg.open(path, follow=True) as trace:
        for size in [30, *sorted(rng.sample(range(30, len(content)), 6)), len(content)]:
            write(path, content[:size])
            assert trace.refresh() == (size < len(content))
            assert trace.query(spans).rows() == rows(
                write(tmp_path / f"{size}", content[:size]), spans
            )
            now = dict(trace.query("SELECT name, id FROM spans").rows())
            assert now.items() >= ids.items() and len(set(now.values())) == len(now)
            ids = now
        trace.save(tmp_path / "run.tg")
    assert len(ids) > 100
    for sql in (spans, "SELECT ts, queue, depth FROM levels ORDER BY ts"):
        assert rows(tmp_path / "run.tg", sql) == rows(path, sql)
