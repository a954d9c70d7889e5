import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import event, run, span, write

import traceglass as tg
from traceglass.plots import Box, EventPlot, Events, IntervalPlot, Label, Mark, MaxPlot, MinPlot

ROOT = Path(__file__).parents[2]


def instant(name, ts, tid=1, pid=1, **args):
    return event("i", name, ts / 1000, tid=tid, pid=pid, args=args)


@pytest.fixture
def opened(tmp_path):
    return lambda *events: tg.open(write(tmp_path / "trace.json", list(events)))


@pytest.fixture(scope="module")
def one_malloc(tmp_path_factory):
    events = [instant("malloc", 1, size=3, kind="big", **{'a "b"': 1})]
    with tg.open(write(tmp_path_factory.mktemp("malloc") / "trace.json", events)) as trace:
        yield trace


def times(plot, trace, *view, bins=1000):
    return [(hit.ts, hit.end) for hit in plot.prepare(trace).draw(*view, bins=bins).hits]


def test_field_plots_compare_values(opened):
    trace = opened(*(instant("e", ts, n=n) for ts, n in enumerate([50, 999, 1, 40])))
    for kind, value in ((MaxPlot, 999), (MinPlot, 1)):
        (hit,) = kind("p", "e", "n").prepare(trace).draw(bins=1).hits
        assert (hit.value, hit.count) == (value, 4)


def test_intervals_keep_their_pairs_and_their_width_at_any_zoom(opened):
    trace = opened(instant("a", 100), instant("b", 302), instant("a", 305), instant("b", 308))
    plot = IntervalPlot("p", "a", "b")
    assert times(plot, trace, 0, 1000, bins=100) == [(100, 302)]
    assert times(plot, trace, 0, 1000, bins=2000) == [(100, 302), (305, 308)]
    assert times(plot, trace, 200, 210) == [(100, 302)]  # both ends are out of view


def test_an_event_can_end_one_interval_and_start_the_next(opened):
    trace = opened(*(instant("tick", ts) for ts in (0, 10, 30)))
    assert times(IntervalPlot("p", "tick", "tick"), trace) == [(0, 10), (10, 30)]


def test_fields_of_every_kind(opened):
    trace = opened(
        instant("e", 1, address=2**64 - 1, data={"size": 3}, mixed=1, text="0x10", **{"a b": 2}),
        instant("e", 2, address=2**64 - 2, data={"size": 2.5}, mixed=1.5, text="none"),
        span("s", 1, 2),
        event("C", "depth", 0, args={"value": 7}),
    )
    cases = [
        ("e", "address", (2**64 - 2, 2**64 - 1)),
        ("e", "data.size", (2.5, 3)),
        ("e", '"data.size" + "a b"', (5, 5)),
        ("e", "mixed * 2", (2, 3)),
        ("e", "text", (16, 16)),
        ("e", "(args->>'mixed')::DOUBLE", (1, 1.5)),
        (Events("e", "address & 0x1 = 1"), "ts", (1, 1)),
        ("s", "dur", (2000, 2000)),
        ("depth", "value", (7, 7)),
        (Events(table="counters"), "value", (7, 7)),
    ]
    for events, value, expected in cases:
        assert MaxPlot("p", events, value).prepare(trace).value_range == expected, value


def test_where_plots_go(opened):
    trace = opened(instant("e", 1, 7, 1, to=8), instant("e", 2, 7, 2, to=9), instant("f", 3, 8))
    first, other, second = (
        track
        for (track,) in trace.query("SELECT id FROM tracks WHERE tid > 0 ORDER BY pid, tid").rows()
    )
    for on, task, expected in [
        ("own", None, {None: 2}),
        ("task", None, {first: 1, second: 1}),
        (("cpu", "task", "track"), None, {first: 1, second: 1}),
        (("own", "track"), None, {None: 2, first: 1, second: 1}),
        ("cpu", None, {None: 2}),
        ("task", '"to"', {other: 1, None: 1}),
    ]:
        assert EventPlot("p", Events("e", task=task), on=on).prepare(trace).counts == expected, on


def test_shapes(opened):
    trace = opened(instant("e", 1, n=1, who="é'"), instant("e", 2, n=2), instant("e", 3, n=3))

    def shape(hit, who):
        return None if hit.value == 2 else [Mark(size=hit.level), Label(who or "?", color="#123")]

    def drawn(plot):
        return plot.prepare(trace).draw().shapes

    assert drawn(MaxPlot("p", "e", "n", shape=shape)) == [
        (Mark(size=0), Label("é'", color="#123")),
        (),
        (Mark(size=1), Label("?", color="#123")),
    ]
    assert drawn(IntervalPlot("p", "e", "e", color="red")) == [(Box(color="red"),)] * 2
    ticks = [line for (line,) in drawn(MaxPlot("p", "e", "n"))]
    assert ticks[0].points[1][1] < ticks[1].points[1][1] < ticks[2].points[1][1] == 1
    assert len({tick.color for tick in ticks}) == 3


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: EventPlot("p", "alloc"), "no event called 'alloc'. It has 'malloc'"),
        (lambda: MaxPlot("p", "malloc", "sise"), "field 'sise'. There are 'size'"),
        (lambda: MaxPlot("p", "malloc", '"a b"'), """There are 'a "b"'"""),
        (lambda: MaxPlot("p", "malloc", "kind"), "kind is not a number"),
        (lambda: EventPlot("p", Events(table="evens")), "no table 'evens'. It has 'events'"),
        (lambda: EventPlot("p", Events(table="flows")), "has no column ts"),
        (lambda: EventPlot("p", Events("malloc", "size >")), r"in \(size >\): syntax error"),
        (lambda: EventPlot("p", Events("malloc", lambda size: size)), "a boolean for each"),
        (lambda: EventPlot("p", "malloc", on="gpu"), "`on` is 'gpu'"),
        (lambda: EventPlot("p", "malloc", color="reed"), "'reed' is no colour"),
        (lambda: EventPlot("p", "malloc", shape=lambda hit: "box"), "'box' is not a Mark"),
        (lambda: EventPlot("p", Events([])), "list of names is empty"),
        (lambda: EventPlot("p", Events(iter(["malloc"]))), "a list of texts"),
        (lambda: EventPlot("p", lambda size: size > 1), "give a predicate as Events"),
        (lambda: MaxPlot("p", "malloc", lambda size: size), "`value` is <function"),
        (lambda: EventPlot("p", Events("malloc", cpu=0)), "`cpu` is 0; give text"),
        (lambda: IntervalPlot("p", Events("a", key="x"), "b"), "keys of the same length"),
    ],
)
def test_mistakes_are_explained(one_malloc, make, message):
    with pytest.raises((tg.TraceglassError, TypeError, ValueError), match=message):
        make().prepare(one_malloc).draw()


def test_an_empty_plot_draws_nothing(opened):
    trace = opened(instant("e", 1, n=1))
    for events in (Events("e", "n > 1"), Events("e", lambda n: n > 1)):
        for plot in (MaxPlot("p", events, "n"), IntervalPlot("p", events, events)):
            assert times(plot, trace) == []


def test_a_table_without_names(tmp_path):
    log = """\
Time Cycle PC Instr Mnemonic
10000 1 00000080 00c12083 lw x1, 12(x2) x1=00000005 x2:00001000 PA:0000100c
20000 2 00000084 00108093 addi x1, x1, 1 x1=00000006 x1:00000005
30000 3 00000088 01012083 lw x1, 16(x2) x1=00000009 x2:00001000 PA:00001010
"""
    with tg.open(write(tmp_path / "trace_core_00_0.log", log)) as trace:
        loads = Events(table="instructions", where="mnemonic = 'lw'")
        hits = MaxPlot("p", loads, "address", on="track").prepare(trace).draw().hits
        sql = "SELECT track_id, address, id FROM instructions WHERE class = 'load' ORDER BY ts"
        assert [(hit.track_id, hit.value, *hit.ids) for hit in hits] == trace.query(sql).rows()
        assert [hit.value for hit in hits] == [0x100C, 0x1010]


def test_the_tutorial(demo_of):
    game, example = demo_of("chrome"), ROOT / "examples/plots/game.py"
    page = (ROOT / "docs/plots.md").read_text()
    *steps, script = re.findall("```python\n(.*?)```", page, re.DOTALL)
    assert steps and all(step in example.read_text() for step in steps)

    lines = run("plot", game, "--plugin", example, "--format", "csv").stdout.splitlines()
    drawn = [line.split(",") for line in lines[1:]]
    with tg.open(game) as trace:
        ((slow,), (most,)) = trace.query("""
            SELECT count(*) FROM spans WHERE name = 'Frame' AND dur > 16667000 UNION ALL
            SELECT max((args->>'triangles')::INT) FROM spans ORDER BY 1""").rows()
    assert {row[0] for row in drawn} == {
        "Triangles",
        "Slow frames",
        "Crowded physics",
        "Input to submit",
    }
    assert sum(row[0] == "Slow frames" for row in drawn) == slow
    assert max(int(row[5]) for row in drawn if row[0] == "Triangles") == most
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=game.parent, text=True)
    assert len(printed.splitlines()) == 4
