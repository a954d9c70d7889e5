from playwright.sync_api import expect

from .events import APP


def run(viewer, sql):
    viewer.open_panel("SQL")
    editor = viewer.page.get_by_label("SQL query")
    editor.fill(sql)
    editor.press("Control+Enter")


def test_rows_are_exact_and_errors_are_shown(view):
    viewer = view(APP)
    run(viewer, "SELECT name, 9007199254740993, NULL FROM spans WHERE dur = 400000")
    expect(viewer.panel.get_by_role("gridcell")).to_have_text(["frame", "9007199254740993", "NULL"])
    run(viewer, "SELECT no_such_column FROM spans")
    expect(viewer.panel.get_by_role("alert")).to_contain_text("no_such_column")
    viewer.forgive_failed_requests()


def test_examples_suit_the_trace_and_their_rows_lead_to_the_timeline(view):
    viewer = view(APP)
    viewer.open_panel("SQL")
    viewer.button("Examples").click()
    examples = viewer.page.get_by_role("menuitem")
    expect(examples.filter(has_text="counter")).to_be_visible()
    expect(examples.filter(has_text="sampled")).to_have_count(0)
    examples.filter(has_text="slowest calls").click()
    viewer.rows().filter(has_text="decode").click()
    expect(viewer.title).to_have_text("decode")


def test_a_slow_query_blocks_nothing_and_can_be_cancelled(view):
    viewer = view(APP)
    run(viewer, "SELECT sum(hash(range)) FROM range(10_000_000_000_000)")
    viewer.page.mouse.dblclick(viewer.x(0.55), viewer.y("worker"))
    viewer.hover(viewer.middle(), viewer.y("worker"))
    expect(viewer.tooltip).to_contain_text("decode")
    with viewer.page.expect_event("requestfailed", lambda request: request.url.endswith("query")):
        viewer.button("Cancel").click()
    run(viewer, "SELECT range FROM range(20000)")
    viewer.panel.get_by_role("grid").press("End")
    expect(viewer.rows().last).to_have_text("9999")
    assert len(viewer.saved(viewer.button("Save as CSV")).splitlines()) == 20_001


def test_a_result_becomes_a_track_that_outlasts_a_reload(view):
    viewer = view(APP)
    run(viewer, "SELECT ts, dur, upper(name) AS name FROM spans WHERE depth = 1")
    viewer.button("Add as a track").click()
    viewer.until("location.hash.includes('sql.tracks')")
    viewer.page.reload()
    viewer.hover(viewer.x(0.2), viewer.y("Query 1"))
    expect(viewer.tooltip).to_have_text("PARSE200 µs")
    assert viewer.coloured(viewer.x(0.29), viewer.y("Query 1"))
    assert not viewer.coloured(viewer.x(0.5), viewer.y("Query 1"))
    viewer.track_option("Query 1", "Remove")
    expect(viewer.track("Query 1")).to_have_count(0)


def test_the_area_narrows_the_tables_and_the_bookmarks(view):
    viewer = view(APP)
    cells, y = viewer.panel.get_by_role("gridcell"), viewer.y("main")
    run(viewer, "SELECT s.name FROM Spans s JOIN tracks t ON t.id = s.track_id ORDER BY s.ts")
    expect(cells).to_have_count(5)
    viewer.drag((viewer.x(0.05), y), (viewer.x(0.65), y), button="right")
    viewer.open_panel("SQL")
    expect(cells).to_have_text(["frame", "parse"])
    viewer.page.keyboard.press("q")
    expect(cells).to_have_text(["parse"])
    viewer.page.get_by_label("In the area").uncheck()
    expect(cells).to_have_count(5)

    viewer.page.mouse.dblclick(viewer.x(0.9), viewer.box(".axis")["y"] + 12)
    viewer.page.get_by_role("textbox", name="Note").press("Enter")
    viewer.drag((viewer.x(0.05), y), (viewer.x(0.65), y), button="right")
    expect(viewer.open_panel("Bookmarks")).to_contain_text("1 more outside the selected time")
    expect(viewer.rows()).to_have_count(0)
