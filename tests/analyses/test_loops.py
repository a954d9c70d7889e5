import json
import random
from collections import Counter

import pytest
from support import write

from analyses.traces import US, calls, dicts, outline, random_calls


def folded(result):
    """As "3a(b) 2[c d]": the repeat counts, with groups in square brackets."""
    rows = dicts(result)

    def text(index):
        row = rows[index]
        below = " ".join(text(i) for i, each in enumerate(rows) if each["parent"] == index)
        low, high = row["min_repeats"], row["max_repeats"]
        repeats = "" if high in (1, None) else str(low) if low == high else f"{low}-{high}"
        if row["kind"] == "group":
            return f"{repeats}[{below}]"
        return (
            below if row["kind"] == "thread" else repeats + row["name"] + f"({below})" * bool(below)
        )

    return text(0)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("a b c", "a b c"),
        ("x a a a y", "x 3a y"),
        ("a(b) a(b) a(c) a", "2a(b) a(c) a"),
        ("x a b a b a b a", "x 3[a b] a"),
        ("a a b a a a b", "2[2-3a b]"),
        ("a b a b c a b a b c", "2[a b a b c]"),
        ("f(a b a b) f(a b a b a b) f(a b)", "2f(2-3[a b]) f(a b)"),
        ("a b c " * 500 + "d " + "e f " * 300, "500[a b c] d 300[e f]"),
    ],
)
def test_what_folds(opened, written, expected):
    assert folded(opened(calls(written)).loops()) == expected


def test_an_iteration_has_figures_and_outliers(opened):
    trace = opened(calls("get:2 put:3 " * 6 + "get:2 put:50 " + "get:2 put:3 " * 3))
    result = trace.loops()
    assert outline(result, "count", "total", "median", "max", "outliers")[1:] == [
        (".get, put", 10, 97 * US, 5 * US, 52 * US, 1),
        ("..get", 10, 20 * US, 2 * US, 2 * US, 0),
        ("..put", 10, 77 * US, 3 * US, 50 * US, 1),
    ]
    ((slow_id,),) = trace.query("SELECT id FROM spans WHERE dur = 50000").rows()
    assert [row["slowest"] for row in dicts(result)[1:]] == [
        [{"iteration": 6, "id": slow_id - 1, "ts": 30 * US, "dur": 52 * US}],
        [],
        [{"iteration": 6, "id": slow_id, "ts": 32 * US, "dur": 50 * US}],
    ]


def test_a_range(opened):
    trace = opened(calls("main(" + "a:10 " * 9 + ")"))
    assert folded(trace.loops(start="15us", end="55us")) == "main(5a)"
    assert folded(trace.loops(start="15us", end="55us", strict=True)) == "main(3a)"


@pytest.mark.parametrize("seed", range(6))
def test_no_call_and_no_time_is_dropped(opened, seed):
    trace = opened(random_calls(random.Random(seed), names="ab", roots=150))
    for scope in (
        {},
        {"start": "300us", "end": "-300us", "strict": seed % 2, "clip": not seed % 2},
    ):
        flat = dicts(trace.tree("flat", **scope))
        rows = dicts(trace.loops(**scope))
        assert any(row["kind"] == "loop" for row in rows)
        for figure in ("count", "self", "unfinished"):
            sums = Counter()
            for row in rows:
                sums[row["name"]] += row[figure] if row["kind"] in ("call", "loop") else 0
            assert +sums == +Counter({row["name"]: row[figure] for row in flat})
        few = dicts(trace.loops(limit=40, **scope))
        assert len(few) < 80 and any(row["kind"] == "others" for row in few)
        assert sum(row["self"] or 0 for row in few) == sum(row["self"] for row in flat)


def test_the_command_line(tmp_path, printed):
    path = write(tmp_path / "t.json", calls("a b " * 5 + "a b:90"))
    shown = printed("loops", path)
    assert "6 x [a, b]" in shown and "#5 took 91.0 µs at 10.0 µs" in shown
    assert json.loads(printed("loops", path, "--format", "json"))[1]["max_repeats"] == 6
