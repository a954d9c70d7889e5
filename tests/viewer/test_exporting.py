"""Saving the selection in another tool's format."""

from playwright.sync_api import expect
from support import rows, span

import traceglass as tg


def test_the_selection_is_saved_as_a_prof_and_what_was_left_out_is_shown(view):
    names = {"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "main"}}
    viewer = view([names, span("early", 0, 100), span("late", 700, 300, args={"n": 1})])
    axis = viewer.box(".axis")
    for share, note in ((0.2, "outside"), (0.8, "slow here")):
        viewer.page.mouse.dblclick(viewer.x(share), axis["y"] + axis["height"] / 2)
        viewer.page.get_by_label("Colour").select_option(label="Blue")
        viewer.page.get_by_role("textbox", name="Note").fill(note)
        viewer.page.keyboard.press("Enter")
    viewer.drag(
        (viewer.x(0.6), viewer.y("main")), (viewer.x(0.9), viewer.y("main")), button="right"
    )
    viewer.button("Keep and share").click()
    viewer.page.get_by_role("menuitem", name="for another tool").click()
    viewer.page.get_by_role("button", name="easy_profiler").click()
    dialog = viewer.page.get_by_role("dialog", name="Saved as easy_profiler")
    expect(dialog.get_by_role("listitem")).to_have_text(
        ["Arguments left out, of spans and instants: 1"]
    )
    path = dialog.locator("code").inner_text()
    assert path.endswith("-part1.prof")
    assert rows(path, "SELECT name, dur FROM spans") == [("late", 300_000)]
    marks = "SELECT name, category, color, ts // 10_000 IN (79, 80) FROM events"
    assert rows(path, marks) == [("slow here", "bookmark", 0xFF0072B2, True)]

    viewer.page.keyboard.press("Escape")
    viewer.button("Keep and share").click()
    viewer.page.get_by_role("menuitem", name="as a new trace").click()
    path = viewer.page.get_by_role("dialog", name="Saved as").locator("code").inner_text()
    with tg.open(path) as saved:
        assert saved.query(marks).rows() == [("slow here", "bookmark", 0xFF0072B2, True)]
        assert (saved.diagnostics, saved.summary().counts["spans"]) == ([], 1)
