"""The analyses of a `Trace` take the same times as `open`."""

from support import span, write

import traceglass as tg


def test_an_analysis_finds_a_call_whatever_the_window(tmp_path):
    calls = [[span("f", 10 * n, 8), span(f"in{n}", 10 * n + 1, 2)] for n in (1, 2, 3)]
    path = write(tmp_path / "t.json", [event for call in calls for event in call])
    for start in (None, "9us"):
        with tg.open(path, start=start) as trace:
            tree = trace.tree("flat", start="enter:f#2", end="leave:f#2").arrow()
            assert set(tree["name"].to_pylist()) == {"f", "in2"}
