import pytest
from playwright.sync_api import expect
from support import event, span, write

HEAD = "from traceglass.plots import *\n"
TRACE = [
    event("M", "thread_name", args={"name": "main"}),
    event("M", "thread_name", tid=2, args={"name": "worker"}),
    span("whole", 0, 10_000),
    event("i", "send", 2000, args={"job": 1, "size": 10}),
    event("i", "send", 5000, args={"job": 2, "size": 999}),
    event("i", "send", 5000.001, args={"job": 3, "size": 40}),
    event("i", "done", 4000, tid=2, args={"job": 1}),
    *(event("i", "tick", 6000 + n, tid=2, args={"n": n}) for n in range(3000)),
]


@pytest.fixture
def plugin(tmp_path):
    return write(
        tmp_path / "mine.py", f"{HEAD}jobs = IntervalPlot('Jobs', 'send', 'done', key='job')"
    )


def test_clicking_selects_and_double_clicking_measures(view, plugin):
    viewer = view(TRACE, arguments=["--plugin", plugin])
    expect(viewer.open_panel("Plots").get_by_text("on 1 track")).to_be_visible()
    y = viewer.y("Jobs")
    drawn = viewer.coloured_across(y)
    left = viewer.box()["x"]
    assert [left + drawn[0], left + drawn[-1]] == pytest.approx(
        [viewer.x(0.2), viewer.x(0.4)], abs=2
    )

    viewer.open_panel("Selection")
    viewer.click(viewer.x(0.3), y)
    expect(viewer.fact("From")).to_have_text("send at 2.000 000 ms")
    expect(viewer.fact("To")).to_have_text("done at 4.000 000 ms")
    viewer.page.mouse.dblclick(viewer.x(0.3), y)
    expect(viewer.page.get_by_role("group", name="Markers")).to_contain_text("2 ms")
    marked = viewer.open_panel("Events").get_by_role("button", pressed=True)
    viewer.panel.get_by_role("grid").press("Home")
    expect(marked).to_have_text(["A", "B"])

    y = viewer.y("main")
    for start, end, status in [
        (0.3, 0.7, "1 in the selected area, on 1 track"),
        (0.7, 0.3, "nothing in the selected area"),  # strict
        (0.7, 0.1, "1 in the selected area, on 1 track"),
        (0.45, 0.7, "nothing in the selected area"),
    ]:
        viewer.drag((viewer.x(start), y), (viewer.x(end), y), button="right")
        expect(viewer.open_panel("Plots")).to_contain_text(status)


def test_an_error_shows_on_its_own_track_until_the_file_is_mended(view, plugin):
    source = plugin.read_text() + "\nsizes = MaxPlot('Sizes', 'send', 'size', shape=lambda hit: {})"
    write(plugin, source.format("hit.sise"))
    viewer = view(TRACE, arguments=["--plugin", plugin])
    expect(viewer.open_panel("Plots").get_by_role("alert")).to_contain_text("mine.py, line 3")
    viewer.hover(viewer.middle(), viewer.y("Sizes"))
    expect(viewer.tooltip).to_contain_text("AttributeError")
    assert viewer.coloured_across(viewer.y("Jobs"))

    write(plugin, source.format("Mark(color='#ff0000', size=12)"))
    expect(viewer.panel.get_by_text("on 1 track")).to_have_count(2)
    middle = viewer.track("Sizes").bounding_box()["y"] + 20
    assert viewer.pixels(viewer.x(0.5), middle) == [(255, 0, 0, 255)]


def test_choosing_a_field_plot(view):
    viewer = view(TRACE)
    viewer.open_panel("Plots").get_by_role("button", name="Add a plot").click()
    dialog = viewer.page.get_by_role("dialog")
    dialog.get_by_label("Event").fill("send")
    dialog.get_by_label("Field").select_option(label="size")
    dialog.get_by_role("button", name="Add").click()
    expect(viewer.panel.get_by_text("on 1 track")).to_be_visible()
    viewer.hover(viewer.x(0.5), viewer.y("Max send:size"))
    expect(viewer.tooltip).to_contain_text("999")
    viewer.until("location.hash.includes('plots.chosen')")
    viewer.panel.get_by_role("button", name="Remove").click()
    expect(viewer.track("Max send:size")).to_have_count(0)
    viewer.until("!location.hash.includes('plots.chosen')")
    viewer.page.go_back()  # only the address knows of it now
    expect(viewer.track("Max send:size")).to_be_visible()

    viewer.button("Add a plot").click()
    dialog.get_by_role("button", name="Latency").click()
    dialog.get_by_label("Event A").fill("send")
    dialog.get_by_label("Field A").select_option(label="job")
    dialog.get_by_label("Event B").fill("done")
    dialog.get_by_label("Field B").select_option(label="job")
    dialog.get_by_role("button", name="Add").click()
    expect(viewer.panel.get_by_text("on 1 track")).to_have_count(2)
    viewer.hover(viewer.x(0.4), viewer.y("Latency send:job → done:job"))
    expect(viewer.tooltip).to_contain_text("2 ms")
    viewer.page.keyboard.press("Control+k")
    viewer.page.keyboard.type("Reset the view")
    viewer.page.keyboard.press("Enter")
    expect(viewer.open_panel("Plots")).to_contain_text("No plots yet")


def test_the_list_and_the_timeline_follow_each_other(view):
    viewer = view(TRACE)
    viewer.open_panel("Events")
    expect(viewer.rows().first).to_contain_text("whole")
    assert viewer.rows().count() < 30
    viewer.hover(viewer.x(0.75), viewer.y("worker"))
    viewer.wheel(0, -1200)
    expect(viewer.rows().first).to_contain_text('{"n":12')

    viewer.panel.get_by_role("grid").press("Home")
    viewer.rows().filter(has_text='"size":10').click()
    expect(viewer.page.locator(".grid-row.events-outside", has_text='"size":10')).to_have_count(0)
    viewer.open_panel("Selection")
    expect(viewer.fact("size")).to_have_text("10")

    viewer.open_panel("Events")
    viewer.page.keyboard.press("0")
    y = viewer.y("main")
    viewer.drag((viewer.x(0.3), y), (viewer.x(0.8), y), button="right")
    viewer.open_panel("Events")
    expect(viewer.rows()).to_contain_text(["whole", '"size":999', '"size":40'])
    expect(viewer.rows()).to_have_count(3)
    viewer.panel.get_by_role("button", name="Search").click()
    viewer.page.get_by_label("Column", exact=True).select_option(label="Fields")
    viewer.page.get_by_label("Text to look for").fill("999")
    viewer.page.keyboard.press("Enter")
    expect(viewer.rows()).to_have_count(1)

    viewer.panel.get_by_role("button", name="Search").click()
    for match, count in [("is exactly", 0), ("does not contain", 2), ("contains", 1)]:
        viewer.page.get_by_label("A row matches").select_option(label=match)
        expect(viewer.rows()).to_have_count(count)
    viewer.page.get_by_label("Text to look for").fill("size")
    viewer.page.get_by_label("Hide the other rows").uncheck()
    viewer.button("Done").click()
    expect(viewer.rows()).to_have_count(3)
    current = viewer.panel.locator("[role=row][aria-selected=true]")
    for way, size in [("Next", 999), ("Next", 40), ("Next", 999), ("Previous", 40)]:
        viewer.button(f"{way} matching row").click()
        expect(current).to_contain_text(f'"size":{size}')


def test_filters_apply_to_the_list_and_the_timeline(view):
    viewer = view(TRACE)
    panel = viewer.open_panel("Events")

    def is_drawn(share):
        return bool(viewer.coloured(viewer.x(share) - 2, viewer.y("worker"), 4))

    assert is_drawn(0.65) and is_drawn(0.85)
    panel.get_by_label("Filter by fields").fill("n >= 2000")
    viewer.page.keyboard.press("Enter")
    expect(panel.get_by_text("1,000 rows")).to_be_visible()
    expect(viewer.button("Filtered")).to_be_visible()
    assert not is_drawn(0.65) and is_drawn(0.85)

    panel.get_by_label("Filter the").select_option(label="list")
    expect(viewer.button("Filtered")).to_have_count(0)
    viewer.page.wait_for_timeout(50)
    assert is_drawn(0.65)
    panel.get_by_label("Filter the").select_option(label="list and timeline")
    panel.get_by_role("button", name="Clear").click()

    panel.get_by_role("button", name="Tasks").click()
    viewer.page.get_by_role("dialog").get_by_label("worker").check()
    viewer.button("Hide these").click()
    viewer.button("Done").click()
    expect(panel.get_by_text("4 rows")).to_be_visible()
    expect(viewer.track("worker")).to_have_count(0)

    panel.get_by_label("Filter by fields").fill("sise > 1")
    viewer.page.keyboard.press("Enter")
    expect(panel.get_by_role("alert")).to_contain_text("There are 'size'")
    viewer.forgive_failed_requests()
