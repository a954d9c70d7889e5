"""Saving the selection in another tool's format."""

from playwright.sync_api import expect
from support import rows, span


def test_the_selection_is_saved_as_a_prof_and_what_was_left_out_is_shown(view):
    names = {"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "main"}}
    viewer = view([names, span("early", 0, 100), span("late", 700, 300, args={"n": 1})])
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
