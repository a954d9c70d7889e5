"""A small trace's file behaves as the served viewer does."""

import random
from functools import partial
from hashlib import sha256

import pytest
from playwright.sync_api import expect
from support import event, span, write

import traceglass as tg
from traceglass.cli import _run

from .files import all_bytes, report

HOSTILE = "</script><!--<img src=x onerror=window.broken=1> <script>"
EPOCH_US = 1_700_000_000_000_000


def mixed_trace():
    chance, events = random.Random(1), []
    for tid, name in ((1, "main"), (2, HOSTILE)):
        events.append(event("M", "thread_name", tid=tid, args={"name": name}))
        for frame in range(40):
            ts, dur = 1000 * frame, chance.randrange(300, 900)
            args = {"n": frame, "big": 2**63 + 1, "deep": {"list": [1, "a"], "of": [{"x": None}]}}
            events.append(span("frame", ts, dur, tid=tid, args=args, cat="game"))
            for step in range(chance.randrange(1, 12)):
                events.append(
                    span(f"step {step % 3}", ts + 20 * step, chance.randrange(19), tid=tid)
                )
            events.append(span("frame", ts + 250, 40, tid=tid))  # recursion
            events.append(event("i", "tick", ts + 950, tid=tid))
            events.append(event("C", "queue", ts, args={"n": chance.uniform(-5, 50)}))
    events += [
        span(HOSTILE, 41_000, 3000, args={HOSTILE: HOSTILE}),
        event("B", "stuck", 42_000, tid=2),
        event("s", "hand over", 20_001, id=1, cat="flow"),
        event("f", "hand over", 21_001, id=1, cat="flow", tid=2, bp="e"),
    ]
    return [each | {"ts": each["ts"] + EPOCH_US} for each in events]


def picture(viewer):
    viewer.ready()
    viewer.page.evaluate("new Promise(requestAnimationFrame)")
    drawn = viewer.page.locator(".scene").evaluate("canvas => canvas.toDataURL()")
    return sha256(drawn.encode()).hexdigest()


def settled_text(viewer, panel):
    shown = viewer.open_panel(panel)
    expect(shown.get_by_text("Working it out")).to_have_count(0)
    expect(shown.locator("[aria-busy=true]")).to_have_count(0)
    return shown.inner_text()


def assert_same(served, file, read):
    """Either page may be yet to settle."""
    for _ in range(50):
        if (wanted := read(served)) == (found := read(file)):
            break
        file.page.wait_for_timeout(100)
    assert found == wanted


def assert_alike(served, file, *panels):
    for panel in panels:
        assert_same(served, file, partial(settled_text, panel=panel))


def test_a_small_trace_is_whole_and_its_text_stays_text(show, tmp_path, capfd):
    trace, path = write(tmp_path / "<b>&.json", mixed_trace()), tmp_path / "report.html"
    assert _run(["report", str(trace), "-o", str(path), "--title", HOSTILE]) == 0
    assert "note:" not in capfd.readouterr().err
    assert path.read_text().startswith("<!doctype html>")
    assert str(tmp_path.parent).encode() not in all_bytes(path)
    with tg.open(trace) as opened, opened.view(port=0, browser=False) as server:
        both = served, file = show(server.url), show(path)
        expect(file.page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
        expect(file.panel.get_by_label("Findings")).to_contain_text("stuck")
        assert_same(served, file, picture)
        assert_alike(served, file, "Summary", "Hierarchy", "Frames")

        for viewer in both:
            viewer.open_panel("Summary")
            start, end = (viewer.x(0.11), viewer.y("main")), (viewer.x(0.5), viewer.y(HOSTILE))
            viewer.drag(start, end, button="right")
        assert_alike(served, file, "Selection")
        for viewer in both:
            viewer.open_panel("Summary")
        expect(file.panel).to_contain_text("Where the selected time went")
        assert_same(served, file, lambda viewer: viewer.rows().all_text_contents())
        for viewer in both:
            viewer.button("intersecting").click()
        assert_same(served, file, lambda viewer: viewer.rows().all_text_contents())
        expect(file.panel.get_by_label("Findings")).to_contain_text("only for the whole trace")
        for viewer in both:
            viewer.button("Clear the area").click()
            viewer.search("FRAME")
            expect(viewer.page.get_by_role("search")).to_contain_text("1 of 160")
        assert_alike(served, file, "Selection")
        expect(file.fact("big")).to_have_text(str(2**63 + 1))
        for viewer in both:
            viewer.page.keyboard.press("]")
            expect(viewer.title).to_contain_text("step")
            viewer.page.keyboard.press("f")
        assert_alike(served, file, "Selection")
        assert_same(served, file, picture)
        served.page.goto("about:blank")  # or it may yet call a server that has stopped

    file.search("onerror")
    expect(file.title).to_have_text(HOSTILE)
    expect(file.fact(HOSTILE)).to_have_text(HOSTILE)
    assert file.page.evaluate("[window.broken, document.images.length]") == [None, 0]
    expect(file.open_panel("SQL")).to_contain_text("traceglass view")
    expect(file.open_panel("This file")).to_contain_text("Nothing was left out")

    file.page.evaluate("""() => document.head.append(
        Object.assign(document.createElement("script"), {textContent: "window.broken = 1"}))""")
    assert file.page.evaluate("window.broken") is None
    assert "Content Security Policy" in file.errors.pop()


@pytest.mark.parametrize(
    ("family", "name", "panel", "track"),
    [("kernel", "sched_switch", "Events", "audio"), ("riscv", "addi", "Instructions", "")],
)
def test_typed_tables_and_plots_are_drawn_and_explained(
    show, demo_of, tmp_path, family, name, panel, track
):
    trace, path = demo_of(family), tmp_path / "report.html"
    with tg.open(trace) as opened:
        start, end = opened.query("SELECT min(ts), max(ts) FROM spans").rows()[0]
    cut = {"start": f"@{start}", "end": f"@{start + (end - start) // 20}"}
    assert report(trace, path, **cut) == []
    with tg.open(trace, **cut) as opened, opened.view(port=0, browser=False) as server:
        both = served, file = show(server.url), show(path)
        assert_alike(served, file, panel)
        assert_alike(served, file, "Plots")
        for viewer in both:
            viewer.search(name)
            expect(viewer.title).to_contain_text(name)
        assert_alike(served, file, "Selection")
        for viewer in both:
            viewer.page.get_by_label("Filter tracks").fill(track)
            viewer.button("Clear the search").click()
            viewer.page.keyboard.press("f")
        assert_same(served, file, picture)
        served.page.goto("about:blank")  # or a late request finds the server gone


def test_a_file_that_is_cut_short_says_so(chromium, tmp_path):
    path = tmp_path / "report.html"
    report(write(tmp_path / "trace.json", [span("a", 0, 1)]), path)
    path.write_bytes(path.read_bytes()[:-200])
    page = chromium.new_page(offline=True)
    page.goto(path.as_uri())
    expect(page.get_by_role("alert")).to_contain_text("damaged or cut short")
    page.close()
