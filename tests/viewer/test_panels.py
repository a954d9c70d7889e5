import json
from unittest.mock import Mock

from playwright.sync_api import expect
from support import event, span, write

from traceglass.analysis.tree import TooManyPathsError

from .contrast import TEXT_CONTRASTS
from .events import APP, threads


def test_hover_and_click_describe_a_span(view):
    viewer = view(APP)
    viewer.hover(viewer.x(0.25), viewer.y("main", 1))
    expect(viewer.tooltip).to_have_text(
        "parse200 µsat 100.000 µsself time 200 µs50% of its parent50% of frame 0"
        "29% of its track’s time in spans"  # noqa: RUF001
    )
    viewer.track("main").get_by_text("main").hover()
    expect(viewer.tooltip).to_contain_text("2 frames")
    viewer.hover(viewer.x(0.75), viewer.y("main"))
    expect(viewer.tooltip).to_contain_text("time in spans2 calls in all: mean 350 µs")
    viewer.click(viewer.x(0.25), viewer.y("main", 1))
    facts = {
        "Duration": "200 µs",
        "Track": "app › main",  # noqa: RUF001
        "Category": "io",
        "file": "a.txt",
        "data.bytes": "7",
    }
    for term, text in facts.items():
        expect(viewer.fact(term)).to_have_text(text)
    viewer.page.keyboard.press("f")
    expect(viewer.in_view).to_have_text("222.2 µs in view")


def test_parents_and_flows_are_links(view):
    viewer = view(APP)
    title = viewer.title
    viewer.click(viewer.x(0.55), viewer.y("worker"))
    viewer.fact("From").get_by_role("button").click()
    expect(title).to_have_text("parse")
    viewer.fact("Parent").get_by_role("button").click()
    expect(title).to_have_text("frame")
    expect(viewer.fact("Self time")).to_have_text("200 µs 50%")


def test_an_instant_is_selected_and_empty_space_returns_to_the_summary(view):
    viewer = view(APP)
    viewer.click(viewer.x(0.3), viewer.y("signals"))
    expect(viewer.title).to_have_text("vsync")
    viewer.click(viewer.x(0.8), viewer.y("signals"))
    expect(viewer.panel).to_have_accessible_name("Summary")


def test_search_counts_dims_the_rest_and_steps_both_ways(view):
    viewer = view(APP)
    keyboard, count = viewer.page.keyboard, viewer.page.locator(".search output")
    keyboard.press("/")
    keyboard.type("pars")
    expect(count).to_have_text("2 matches")
    assert viewer.coloured(viewer.x(0.28), viewer.y("main", 1))
    assert not viewer.coloured(viewer.x(0.28), viewer.y("main", 0))
    for key, position, ts in [("Enter", 1, 100), ("Enter", 2, 800), ("Enter", 1, 100)]:
        keyboard.press(key)
        expect(count).to_have_text(f"{position} of 2")
        expect(viewer.fact("Timestamp")).to_have_text(f"{ts}000 ns")
    viewer.button("Previous match").click()
    expect(count).to_have_text("2 of 2")
    viewer.search("absent")
    expect(count).to_have_text("No matches")


def test_the_summary_leads_with_the_largest_self_time_and_finds_a_name(view):
    viewer = view(APP)
    cells = viewer.rows().first.get_by_role("gridcell")
    expect(cells).to_have_text(["frame", "50.0%", "400 µs", "700 µs", "2"])
    viewer.rows().filter(has_text="decode").click()
    expect(viewer.page.get_by_label("Search names")).to_have_value("decode")
    expect(viewer.fact("Duration")).to_have_text("100 µs")
    viewer.open_panel("Summary")
    viewer.button("The bottom-up hierarchy").click()
    expect(viewer.panel).to_have_accessible_name("Hierarchy")


def test_damage_raises_a_badge_and_all_text_has_contrast_in_both_themes(view):
    expect(view(APP).page.locator(".toolbar .badge.warning")).to_be_hidden()
    viewer = view(json.dumps(APP)[:-20])
    viewer.button("warning").click()
    expect(viewer.panel).to_contain_text("cut_off")

    viewer.click(viewer.x(0.25), viewer.y("main", 1))
    for theme in ("dark", "light"):
        viewer.page.emulate_media(color_scheme=theme)
        expect(viewer.page.locator("html")).to_have_attribute("data-theme", theme)
        for title in viewer.page.get_by_role("tab").all_inner_texts():
            viewer.open_panel(title)
            expect(viewer.page.locator("[aria-busy=true]:visible")).to_have_count(0)
            ratios = dict(viewer.page.evaluate(TEXT_CONTRASTS))
            assert "Summary" in ratios
            assert {text: r for text, r in ratios.items() if r < 4.5} == {}, (theme, title)


def test_diagnostics_follow_the_area_as_far_as_they_have_a_time(view):
    viewer = view(json.dumps([*APP, event("B", "stuck", 650, tid=2), span("cut", 0, 1)])[:-20])
    viewer.open_panel("Diagnostics")
    listed = viewer.page.get_by_role("grid", name="Diagnostics").get_by_role("row")
    places = viewer.page.get_by_role("grid", name="Places of damage")
    expect(places).to_contain_text("650.000 µsstuck never ended")

    def area(start, end, track):
        viewer.drag((viewer.x(start), viewer.y(track)), (viewer.x(end), viewer.y(track)), "right")

    for start, end, track in ((0.1, 0.45, "worker"), (0.65, 0.95, "main")):
        area(0.7, 0.9, "worker")
        expect(listed.filter(has_text="unfinished_spans")).to_contain_text("1 place")
        area(start, end, track)
        expect(viewer.panel).to_contain_text("1 more lies outside the area")
        expect(listed.filter(has_text="unfinished_spans")).to_have_count(0)
        expect(listed.filter(has_text="cut_off")).to_contain_text("has no time")
        expect(places).to_contain_text("no lost data and no unfinished span")
    viewer.button("Clear the area").click()
    places.get_by_text("stuck never ended").click()
    expect(viewer.title).to_have_text("stuck")


def test_a_loss_is_listed_only_in_an_area_that_touches_it(view, tmp_path):
    lines = [
        f"sh-7 [000] .... {ts}: alloc: size=1"
        for ts in ("1.000000", "1.400000", "1.600000", "2.000000")
    ]
    lines.insert(2, "CPU:0 [LOST 12 EVENTS]")
    viewer = view(write(tmp_path / "trace.txt", "# tracer: nop\n" + "\n".join(lines) + "\n"))
    viewer.button("warning").click()
    y = viewer.box(".axis")["y"] + 10
    viewer.drag((viewer.x(0.1), y), (viewer.x(0.3), y))
    expect(viewer.panel).to_contain_text("1 more lies outside the area")
    viewer.drag((viewer.x(0.45), y), (viewer.x(0.55), y))
    expect(viewer.rows().filter(has_text="lost_events")).to_contain_text("1 place")
    viewer.rows().filter(has_text="12 records lost").click()
    expect(viewer.page.get_by_role("group", name="Markers")).to_contain_text("A 200 ms")


def test_the_summary_counts_recursion_once_or_says_that_it_cannot(view, monkeypatch):
    viewer = view([span("walk", 0, 400), span("visit", 50, 300), span("walk", 100, 200)])
    cells = viewer.rows().first.get_by_role("gridcell")
    expect(cells).to_have_text(["walk", "75.0%", "300 µs", "400 µs", "2"])

    monkeypatch.setattr("traceglass.analysis.tree.call_tree", Mock(side_effect=TooManyPathsError))
    viewer.page.keyboard.press("e")
    expect(cells).to_have_text(["walk", "75.0%", "300 µs", "600 µs", "2"])
    expect(viewer.button("Sum of calls")).to_be_visible()
    viewer.page.goto("about:blank")
    viewer.forgive_failed_requests()


def test_names_stay_text(view):
    name = "<img src=x><b>bold</b> &amp; 日本語"
    viewer = view([*threads(name), span(name, 0, 10, cat=name, args={"note": name})])
    expect(viewer.panel).to_contain_text(name)
    viewer.click(viewer.middle(), viewer.y(name))
    expect(viewer.fact("note")).to_have_text(name)
    viewer.hover(viewer.middle() + 5, viewer.y(name))
    expect(viewer.tooltip).to_contain_text(name)
    expect(viewer.page.locator("img, b")).to_have_count(0)


def test_a_server_that_went_away_is_reported_and_the_picture_stays(view):
    viewer = view([*threads("main"), span("last words", 0, 10)])
    expect(viewer.panel).to_contain_text("last words")
    viewer.server.stop()
    viewer.click(viewer.middle(), viewer.y("main"))
    expect(viewer.page.locator(".problem")).to_contain_text("The server is not answering")
    viewer.hover(viewer.middle() + 5, viewer.y("main"))
    expect(viewer.tooltip).to_contain_text("last words")
    viewer.forgive_failed_requests()


def test_a_failed_request_can_be_tried_again(view):
    viewer = view(APP)
    viewer.page.route("**/api/tiles", lambda r: r.fulfill(status=500, json={"error": "no disk"}))
    viewer.hover(viewer.middle(), 400)
    viewer.wheel(0, -960)
    expect(viewer.page.locator(".problem")).to_contain_text("no disk")
    viewer.page.unroute("**/api/tiles")
    viewer.button("Try again").click()
    viewer.ready()
    expect(viewer.page.locator(".problem")).to_be_hidden()
    viewer.forgive_failed_requests()
