"""The reports in a terminal of 80 columns."""

import pytest
from support import span, write

from analyses.traces import calls, game, parallel_loop, write_opencv

DEEP = [
    span(f"torch/nn/modules/container.py(250): forward_{depth}", depth, 90_000 - 2 * depth)
    for depth in range(30)
]


@pytest.mark.parametrize("verb", ["tree", "frames", "loops", "diagnose"])
def test_no_line_is_too_long(tmp_path, printed, verb):
    path = write(tmp_path / "t.json", [*game(), *(each | {"tid": 3} for each in DEEP)])
    lines = printed(verb, path, width=80).splitlines()
    assert len(lines) > 4 and max(map(len, lines)) <= 80


def test_a_parallel_region_keeps_its_name(tmp_path, printed):
    path = write_opencv(tmp_path, [parallel_loop(0, 1000, [1000, 500])])
    lines = printed("parallel", path, width=80).splitlines()
    assert lines[1].endswith("  parallel_for") and max(map(len, lines)) <= 80


def test_deep_rows_can_be_told_apart(tmp_path, printed):
    path = write(tmp_path / "t.json", DEEP)
    lines = printed("tree", path, "--depth", 29, width=80).splitlines()
    assert all(f"forward_{depth}" in line for depth, line in enumerate(lines[1:29]))
    assert "[28] " in lines[29] and lines[29].endswith("_28  (+1)")
    assert lines[30] == "A wider terminal also shows median, p99, max."
    assert "p99" in printed("tree", path, "--columns", "all", width=80).splitlines()[0]


def test_short_names_cost_no_column(tmp_path, printed):
    path = write(tmp_path / "t.json", calls("main(a(b(c)))"))
    assert printed("tree", path, width=80) == printed("tree", path)
