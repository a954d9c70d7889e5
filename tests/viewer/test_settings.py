from playwright.sync_api import expect
from support import event, span

from viewer.events import threads

TRACE = [
    *threads("main", "signals"),
    event("M", "thread_name", 0, tid=255, args={"name": "worker"}),
    span("outer", 0, 1000),
    span("middle", 100, 400),
    span("inner", 200, 200),
    span("sliver", 800, 3),
    span("job", 0, 500, tid=255),
    event("i", "vsync", 300, tid=2, s="t"),
]


def test_thread_ids_and_drawing_less_are_kept_and_change_no_figure(view):
    viewer = view(TRACE)
    page = viewer.page

    def shades_of_outer():
        return len(set(viewer.pixels(viewer.x(0.005), viewer.y("main"), 30)))

    def sliver():
        return viewer.coloured(viewer.x(0.79), viewer.y("main", 1), 30)

    expect(viewer.track("worker")).to_contain_text("255")
    assert shades_of_outer() > 1 and sliver()

    page.keyboard.press("Control+,")
    viewer.button("Hexadecimal").click()
    page.get_by_label("Depth of a track").select_option(label="2 rows")
    page.get_by_label("Hide spans narrower than").select_option(label="8 px")
    page.get_by_label("Labels").uncheck()
    page.get_by_label("Instants").uncheck()
    page.reload()
    viewer.ready()

    expect(viewer.track("worker")).to_contain_text("0xff")
    expect(viewer.track("main")).to_contain_text("Show 1 more row")
    expect(viewer.track("signals")).to_have_count(0)
    assert shades_of_outer() == 1 and not sliver()
    assert viewer.coloured(viewer.x(0.3), viewer.y("main", 1))
    expect(viewer.rows().filter(has_text="sliver")).to_contain_text("3 µs")
    viewer.open_panel("Hierarchy").get_by_label("By thread").check()
    expect(viewer.panel).to_contain_text("worker 0xff")

    viewer.button("Not drawn: spans under 8 px, labels, instants").click()
    viewer.button("Draw everything").click()
    page.keyboard.press("Escape")
    expect(viewer.button("Not drawn")).to_have_count(0)
    expect(viewer.track("signals")).to_be_visible()
    assert shades_of_outer() > 1 and sliver()
    page.get_by_label("Filter tracks").fill("0xff")
    expect(viewer.track_names).to_have_text(["app", "worker"])
