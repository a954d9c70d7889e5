"""What a file leaves out, and what it never does."""

import random
import re

import pytest
from playwright.sync_api import expect
from support import event, span, write

import traceglass as tg

from .files import all_bytes, report, size_with

SPANS, VALUES, ROOM = 30_000, 10_000, 80_000


@pytest.fixture(scope="module")
def budget(tmp_path_factory):
    return size_with(ROOM, tmp_path_factory)


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    chance = random.Random(2)
    names = {1: "busy", 2: "quiet"}
    events = [event("M", "thread_name", tid=tid, args={"name": n}) for tid, n in names.items()]
    for n in range(SPANS):
        name, dur = {7001: ("work", 99), 9002: ("rare", 1)}.get(n, ("work", chance.uniform(2, 9)))
        events.append(span(name, 100 * n + chance.random(), dur, args={"n": n}))
    for n in range(VALUES):
        events.append(
            event("C", "load", 300 * n, args={"n": 500 if n == 5000 else chance.random()})
        )
    events += [span("secret" if n else "early", 100_000 * n, 50, tid=2) for n in range(30)]
    return write(tmp_path_factory.mktemp("dense") / "dense.json", events)


def test_a_thinned_file_keeps_what_stands_out_and_says_what_it_lacks(show, dense, budget, tmp_path):
    path = tmp_path / "report.html"
    notes = report(dense, path, budget)
    assert budget - ROOM * 0.7 < path.stat().st_size <= budget
    missing = re.search(r"([\d,]+) of 30,030 spans, on 1 track,", "\n".join(notes))[1]
    assert any("of 10,000 values" in note for note in notes)

    viewer = show(path)
    expect(viewer.rows().filter(has_text="work")).to_contain_text("29,999")
    load = viewer.track("load.n").bounding_box()
    spikes = viewer.coloured(
        viewer.x(0.2), load["y"] + load["height"] / 2, viewer.x(0.7) - viewer.x(0)
    )
    assert spikes
    assert all(viewer.x(0.2) + at == pytest.approx(viewer.x(0.5), abs=6) for at in spikes)
    viewer.button("Detail left out").click()
    expect(viewer.panel.get_by_role("listitem")).to_have_text(notes)

    matches = viewer.page.get_by_role("search")
    viewer.search("secret")
    expect(matches).to_contain_text("1 of 29")
    viewer.search("work")
    kept = SPANS - int(missing.replace(",", "")) - 1
    expect(matches).to_contain_text(f"of {kept:,} in this file")
    viewer.search("rare")
    viewer.open_panel("Selection")
    expect(viewer.fact("n")).to_have_text("9002")

    viewer.page.keyboard.press("f")
    viewer.hover(viewer.x(0.02), viewer.y("busy"))
    expect(viewer.tooltip).to_contain_text("Left out of this file")
    viewer.button("Show the whole trace").click()
    viewer.drag((viewer.x(0.1), viewer.y("busy")), (viewer.x(0.5), viewer.y("busy")), "right")
    expect(viewer.open_panel("Summary")).to_contain_text("cannot add up an area exactly")
    viewer.button("Clear the area").click()
    viewer.page.goto(path.as_uri() + "#v=1&item=" + str(longest_id(dense)))
    viewer.open_panel("Selection")
    expect(viewer.fact("n")).to_have_text("7001")


def longest_id(trace):
    with tg.open(trace) as opened:
        return opened.query("SELECT arg_max(id, dur) FROM spans").rows()[0][0]


@pytest.mark.parametrize("selection", [{"end": "50ms"}, {"tracks": ("busy",), "end": "200ms"}])
def test_nothing_outside_the_selection_is_in_the_file(dense, tmp_path, selection):
    assert report(dense, tmp_path / "part.html", **selection) == []
    content = all_bytes(tmp_path / "part.html")
    assert b'{"n":499}' in content.replace(b" ", b"")
    assert b'{"n":2001}' not in content.replace(b" ", b"")
    assert b"secret" not in content


def test_long_arguments_go_before_any_span_does(budget, tmp_path):
    noise = random.Random(3).randbytes(ROOM).hex()
    trace = write(tmp_path / "trace.json", [span("a", 0, 1, args={"x": noise}), span("b", 2, 1)])
    notes = report(trace, tmp_path / "report.html", budget)
    assert re.fullmatch(
        r"Names or arguments of over [\d,]+ characters are cut, in 1 place.", notes[0]
    )
    assert (tmp_path / "report.html").stat().st_size <= budget


@pytest.mark.parametrize(
    ("size", "why"), [("big", "no size"), ("50kB", "viewer alone"), ("1GB", "200MB or less")]
)
def test_a_bad_size_is_refused(dense, tmp_path, size, why):
    with pytest.raises(tg.UsageError, match=why):
        report(dense, tmp_path / "report.html", size)
    assert list(tmp_path.iterdir()) == []


def test_more_tracks_than_fit_are_refused(budget, tmp_path):
    chance = random.Random(4)
    events = [
        event("M", "thread_name", tid=n, args={"name": chance.randbytes(100).hex()})
        for n in range(1000)
    ]
    trace = write(tmp_path / "trace.json", events + [span("a", 0, 1, tid=n) for n in range(1000)])
    with pytest.raises(tg.UsageError, match=r"too small for 1,001 tracks.*--track"):
        report(trace, tmp_path / "report.html", budget)


@pytest.mark.parametrize("seed", range(2))
def test_any_budget_and_any_stretch_of_time_give_a_file_that_fits(dense, budget, tmp_path, seed):
    chance = random.Random(seed)
    size, start = budget - chance.randrange(ROOM * 3 // 4), chance.randrange(1000)
    notes = report(dense, tmp_path / "report.html", size, start=f"{start}ms", end="2900ms")
    assert (tmp_path / "report.html").stat().st_size <= size
    busy, quiet = 10 * (2900 - start), len([n for n in range(29) if 100 * n >= start])
    assert any(f" of {busy + quiet:,} spans" in note for note in notes)


def test_the_folder_of_a_skipped_file_stays_private(tmp_path):
    folder = tmp_path / "my private runs" / "10:20:37"
    folder.mkdir(parents=True)
    write(folder / "trace.json", [span("a", 0, 1)])
    write(folder / "other.json", {"no": "events"})
    report(folder, tmp_path / "report.html")
    content = all_bytes(tmp_path / "report.html")
    assert b"other.json" in content
    assert b"private runs" not in content
