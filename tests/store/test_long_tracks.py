"""Spans are written while later ones are still being nested, and none may leave too early."""

import pytest
from support import event, rows, span, write

FIGURES = """
    SELECT s.name, p.name, s.depth, s.dur // 1000, s.self_dur // 1000, count(*)
    FROM spans s LEFT JOIN spans p ON p.id = s.parent_id GROUP BY ALL ORDER BY 1"""


@pytest.mark.parametrize("sort_bytes", [50_000, 64 << 20])
def test_parents_of_thousands_get_all_their_children(tmp_path, monkeypatch, sort_bytes):
    monkeypatch.setenv("TRACEGLASS_SORT_BYTES", str(sort_bytes))
    events = [span("whole", 0, 15_000), event("B", "paired", 15_000), event("E", "", 30_000)]
    for start, name in [(0, "in whole"), (15_000, "in paired"), (30_000, "alone")]:
        events += [span(name, start + 3 * step + 1, 1) for step in range(5000)]
    assert rows(write(tmp_path / "trace", events), FIGURES) == [
        ("alone", None, 0, 1, 1, 5000),
        ("in paired", "paired", 1, 1, 1, 5000),
        ("in whole", "whole", 1, 1, 1, 5000),
        ("paired", None, 0, 15_000, 10_000, 1),
        ("whole", None, 0, 15_000, 10_000, 1),
    ]


@pytest.mark.parametrize("at_once", [3000, 6000])
def test_thousands_of_operations_at_once_keep_their_steps(tmp_path, at_once):
    stages = enumerate([("b", "job"), ("b", "step"), ("e", "step"), ("e", "job")])
    events = [
        event(phase, name, stage * at_once + job, id=job)
        for stage, (phase, name) in stages
        for job in range(at_once)
    ]
    assert rows(write(tmp_path / "trace", events), FIGURES) == [
        ("job", None, 0, 3 * at_once, 2 * at_once, at_once),
        ("step", "job", 1, at_once, at_once, at_once),
    ]
