import pytest
from playwright.sync_api import expect
from support import event, span

from .events import APP, threads


def test_spans_are_drawn_at_their_times_and_depths(view):
    viewer = view(APP)
    shares = [0.05, 0.25, 0.35, 0.55, 0.75, 0.88]

    def drawn(track, row):
        y = viewer.y(track, row) - 6  # above the labels
        return [share for share in shares if viewer.coloured(viewer.x(share), y)]

    assert drawn("main", 0) == [0.05, 0.25, 0.35, 0.75, 0.88]
    assert drawn("main", 1) == [0.25, 0.88]
    assert drawn("worker", 0) == [0.55]


def test_a_span_has_its_name_written_on_it_and_keeps_its_colour(view):
    viewer = view([*APP, span("frame", 0, 400, tid=7, cname="terrible")])
    y = viewer.y("main")
    assert len(set(viewer.pixels(viewer.x(0) + 4, y, 30, 4))) > 5
    first, second = (viewer.pixels(viewer.x(share), y) for share in (0.35, 0.95))
    assert first == second != viewer.pixels(viewer.x(0.28), viewer.y("main", 1))

    last = viewer.page.locator(".track", has_text="7").bounding_box()
    coloured = viewer.x(0.35), last["y"] + 10
    assert viewer.pixels(*coloured) != first
    viewer.page.keyboard.press("Control+,")
    viewer.button("Colour-blind-safe").click()
    viewer.page.keyboard.press("Escape")
    assert viewer.pixels(*coloured) == first


def test_first_paint_takes_one_request_for_tiles_and_comes_before_the_rest(view):
    viewer = view(APP)
    expect(viewer.panel).to_contain_text("decode")
    before = viewer.page.evaluate("""() => {
        const [mark] = performance.getEntriesByName("traceglass:first-paint");
        return performance.getEntriesByType("resource")
            .filter(({name, startTime}) => name.includes("/api/") && startTime < mark.startTime)
            .map(({name}) => name.split("/api/")[1]);
    }""")
    not_awaited = ("program", "compared")  # they choose the panel that opens, and read no span
    assert [name for name in before if name not in not_awaited] == ["trace", "saved-view", "tiles"]


def test_a_counter_steps_to_each_value(view):
    viewer = view(APP)
    box = viewer.track("queue").bounding_box()

    def height(share):
        return box["height"] - viewer.coloured(viewer.x(share), box["y"], 1, box["height"])[0]

    two, eight, four = height(0.25), height(0.75), height(0.95)
    assert (four - two) / (eight - two) == pytest.approx(1 / 3, abs=0.06)
    viewer.hover(viewer.x(0.75), box["y"] + 20)
    expect(viewer.tooltip).to_contain_text("queue8")


def test_one_nanosecond_shows_in_a_long_trace(view):
    values = [(ts * 1000, 1) for ts in range(10_001)] + [(5_000_100, 99), (5_000_100.001, 1)]
    viewer = view(
        [
            *threads("main"),
            span("lone", 2_500_000, 0.001),
            *(span("crowd", 7_500_000 + step, 0.001) for step in range(50)),
            *(event("C", "level", ts, args={"value": value}) for ts, value in values),
        ]
    )
    y = viewer.y("main")
    assert viewer.coloured(viewer.x(0.25) - 2, y, 5)
    assert viewer.coloured(viewer.x(0.75) - 2, y, 5)
    assert not viewer.coloured(viewer.x(0.3), y, 300)
    top = viewer.y("level")
    assert viewer.coloured(viewer.x(0.5) - 2, top, 5)
    assert not viewer.coloured(viewer.x(0.6), top, 300)
    viewer.hover(viewer.x(0.75), y)
    expect(viewer.tooltip).to_contain_text("one of 50 spans")


def test_an_unfinished_span_is_hatched_to_the_edge_and_says_so(view):
    viewer = view([*threads("main", "hung"), span("wait", 0, 100), event("B", "wait", 50, tid=2)])
    solid, hatched = (viewer.pixels(viewer.x(0.9), viewer.y(name), 30) for name in ("main", "hung"))
    assert len(set(solid)) == 1
    assert len(set(hatched)) > 1
    assert solid[0] in hatched
    viewer.click(viewer.x(0.9), viewer.y("hung"))
    expect(viewer.fact("Duration")).to_contain_text("Unfinished")


def test_a_loss_is_red_however_short(view):
    viewer = view([*threads("main", "lossy"), span("all", 0, 1e7), span("gap", 5e6, 0.001, tid=2)])

    def as_loss(description):
        (track,) = (track for track in description["tracks"] if track["name"] == "lossy")
        track["layers"][0]["kind"] = "losses"

    viewer.rewrite_description(as_loss)
    pixels = viewer.pixels(viewer.x(0.5) - 5, viewer.y("lossy"), 10)
    assert sum(red > 180 and green < 80 for red, green, *_ in pixels) == 3


def test_flow_arrows_can_be_turned_off_except_for_the_selection(view):
    viewer = view(APP)
    any_arrow = """document.querySelector(".overlay").getContext("2d")
        .getImageData(400, 0, 1, 200).data.some(Boolean)"""
    viewer.until(any_arrow)
    viewer.button("Flows").click()
    viewer.until(f"!{any_arrow}")
    viewer.page.keyboard.press("Control+,")
    viewer.page.get_by_role("checkbox", name="Flows").check()
    viewer.until(any_arrow)
    viewer.page.get_by_role("checkbox", name="Flows").uncheck()
    viewer.until(f"!{any_arrow}")
    viewer.page.keyboard.press("Escape")
    viewer.click(viewer.x(0.55), viewer.y("worker"))
    viewer.until(any_arrow)


def test_the_theme_follows_the_system_until_it_is_chosen(view):
    viewer = view(APP, color_scheme="dark")

    def is_dark():
        return max(viewer.pixels(viewer.x(0.65), viewer.y("main"))[0][:3]) < 60

    assert is_dark()
    viewer.page.emulate_media(color_scheme="light")
    expect(viewer.button("Use the dark theme")).to_be_visible()
    assert not is_dark()
    viewer.button("Use the dark theme").click()
    assert is_dark()
    viewer.page.reload()
    assert is_dark()


def test_edges_are_sharp_on_a_dense_screen(view):
    viewer = view(APP, device_scale_factor=2)
    assert viewer.page.locator(".scene").evaluate("c => c.width") == 2 * viewer.box()["width"]
    across_an_edge = viewer.pixels(viewer.x(0.9) - 5, viewer.y("main", 1), 4 + 5)
    assert len(set(across_an_edge)) <= 3  # the span, the grid line and the backdrop


def test_cached_tiles_stand_in_while_the_server_is_slow(view):
    viewer = view(APP)
    held = []
    viewer.page.route("**/api/tiles", lambda route: held.append(route))
    viewer.hover(viewer.x(0.2), viewer.y("main", 1))
    with viewer.page.expect_request("**/api/tiles"):
        viewer.wheel(0, -960)
    expect(viewer.page.locator("html")).to_have_attribute("data-state", "loading")
    row = """[...document.querySelector(".scene").getContext("2d")
        .getImageData(0, 47, 1000, 1).data].join()"""
    stand_in = viewer.page.evaluate(row)
    for route in held:
        route.continue_()
    assert len(viewer.coloured_across(viewer.y("main", 1) - 6)) == viewer.box()["width"]
    assert viewer.page.evaluate(row) == stand_in
