import re

import pytest
from playwright.sync_api import expect
from support import span

from .events import APP, threads

WHOLE = "1.02 ms in view"


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(view):
    viewer = view(APP)
    x, y = viewer.x(0.5), viewer.y("worker") - 6
    left = viewer.box()["x"]
    viewer.hover(x, y + 200)
    viewer.wheel(0, -240)
    expect(viewer.in_view).to_have_text("510.2 µs in view")
    decode = viewer.coloured_across(y)
    assert left + decode[0] == pytest.approx(x, abs=1.5)
    assert len(decode) == pytest.approx(2 * (viewer.x(0.6) - x), abs=2)
    viewer.drag((x, y + 200), (x - 150, y + 200))
    assert viewer.coloured_across(y)[0] == pytest.approx(decode[0] - 150, abs=1)
    viewer.page.keyboard.press("0")
    expect(viewer.in_view).to_have_text(WHOLE)


def test_the_wheel_can_be_made_to_scroll(view):
    viewer = view(APP)
    viewer.page.keyboard.press("?")
    viewer.page.get_by_role("dialog").get_by_role("button", name="Settings").click()
    viewer.button("Scrolls").click()
    viewer.page.keyboard.press("Escape")
    viewer.hover(viewer.middle(), 400)
    viewer.wheel(0, -240)
    viewer.page.keyboard.down("Control")
    viewer.wheel(0, -480)
    expect(viewer.in_view).to_have_text("255.1 µs in view")


def test_keys_zoom_and_pan_for_as_long_as_they_are_held(view):
    viewer = view(APP)
    keyboard, y = viewer.page.keyboard, viewer.y("worker") - 6
    keyboard.down("w")
    expect(viewer.in_view).to_contain_text(" ns in view")
    keyboard.up("w")
    keyboard.down("s")
    expect(viewer.in_view).to_have_text(WHOLE)
    keyboard.up("s")
    viewer.hover(viewer.x(0.55), y)
    viewer.wheel(0, -120)
    before = viewer.coloured_across(y)[0]
    keyboard.press("a")
    moved = viewer.coloured_across(y)[0]
    keyboard.press("d")
    assert before < moved > viewer.coloured_across(y)[0]


def test_one_nanosecond_is_exact_at_a_huge_timestamp(view):
    spans = [
        ("whole", "1749999990000000.000", "20000000"),
        ("first", "1750000000000000.001", "0.001"),
        ("second", "1750000000000000.002", "0.001"),
    ]
    line = '{"ph": "X", "pid": 1, "tid": 1, "name": "%s", "ts": %s, "dur": %s}'
    viewer = view("[" + ",".join(line % fields for fields in spans) + "]")
    viewer.search("first")
    expect(viewer.fact("Timestamp")).to_have_text("1750000000000000001 ns")
    expect(viewer.fact("Start")).to_have_text("10.000 000 001 s")
    expect(viewer.in_view).to_have_text("3.333 ns in view")
    box, y = viewer.box(), viewer.y("Thread 1", 1)
    first = viewer.coloured_across(y - 6)
    assert first[0] == pytest.approx(0.35 * box["width"], abs=1)
    assert len(first) == pytest.approx(0.3 * box["width"], abs=2)
    viewer.click(box["x"] + 0.8 * box["width"], y)
    expect(viewer.fact("Timestamp")).to_have_text("1750000000000000002 ns")
    viewer.wheel(0, -2000)
    expect(viewer.in_view).to_have_text("1 ns in view")


def test_the_overview_picks_moves_and_resizes_the_window(view):
    viewer = view(APP)
    y = viewer.box(".overview")["y"] + 15
    viewer.drag((viewer.x(0.1), y), (viewer.x(0.3), y))
    expect(viewer.in_view).to_have_text("200 µs in view")
    worker = viewer.y("worker") - 6
    assert not viewer.coloured_across(worker)
    viewer.drag((viewer.x(0.2), y), (viewer.x(0.6), y))
    assert viewer.coloured_across(worker)[-1] == pytest.approx(viewer.box()["width"] / 2, abs=6)
    viewer.drag((viewer.x(0.7), y), (viewer.x(0.9), y))
    expect(viewer.in_view).to_have_text("400 µs in view")


def test_measuring_on_the_axis_and_between_edges(view):
    viewer = view(APP)
    measured = viewer.button(re.compile("^Selected"))
    axis = viewer.box(".axis")["y"] + 10
    viewer.drag((viewer.x(0.6), axis), (viewer.x(0.2), axis))
    assert float(measured.inner_text().split()[1]) == pytest.approx(400, abs=1.5)
    viewer.page.keyboard.down("Shift")
    viewer.drag((viewer.x(0.3) - 2, viewer.y("main", 1)), (viewer.x(0.5) + 2, viewer.y("worker")))
    viewer.page.keyboard.up("Shift")
    expect(measured).to_have_text("Selected 200 µs")
    viewer.page.keyboard.press("f")
    expect(viewer.in_view).to_have_text("222.2 µs in view")
    viewer.page.keyboard.press("Escape")
    expect(measured).to_be_hidden()


def test_a_live_trace_is_followed_until_the_user_leaves(view):
    viewer = view([*threads("main"), *(span(f"step {n}", n * 100, 100) for n in range(10))])
    grown = {"live": True, "generation": 1, "end": "200000"}
    viewer.rewrite_description(lambda description: description.update(grown))

    def grow(end):
        grown.update(generation=grown["generation"] + 1, end=str(end * 1000))
        expect(viewer.page.get_by_role("banner")).to_contain_text(f"{end} µs")

    def expect_at_the_right(name):
        viewer.hover(viewer.x(0.98), viewer.y("main"))
        expect(viewer.tooltip).to_contain_text(name)

    grow(400)
    expect(viewer.in_view).to_have_text("408.2 µs in view")
    viewer.hover(viewer.x(0), 400)
    viewer.wheel(0, -480)
    with viewer.page.expect_request("**/api/tiles"):
        grow(600)
    expect_at_the_right("step 0")
    viewer.button("Follow live").click()
    expect_at_the_right("step 5")
    grow(900)
    expect_at_the_right("step 8")
    expect(viewer.in_view).to_have_text("102 µs in view")
