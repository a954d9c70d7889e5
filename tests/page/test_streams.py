"""Several files on one timeline: appending, moving, removing, and what holds for one of them."""

import pytest
from kernel.traces import mark, switch, text_of
from playwright.sync_api import expect
from support import event, span, write
from viewer.test_sql import run

from page.steps import choose, drop, menu_item, program, title, told


def set_offset(viewer, name, text):
    viewer.panel.get_by_label(f"Offset of {name}").fill(text)
    viewer.page.keyboard.press("Enter")


def test_a_file_is_appended_moved_and_removed_and_the_view_stays(view, tmp_path):
    viewer = view(write(tmp_path / "cpu.json", program("main", 1)))
    page = viewer.page
    viewer.search("main work")
    expect(viewer.title).to_have_text("main work")  # clearing would cancel the search
    page.get_by_label("Clear the search").click()
    viewer.hover(viewer.middle(), viewer.y("main"))
    viewer.wheel(0, -600)
    viewer.until("location.hash.includes('view=')")
    zoom = viewer.in_view.inner_text()

    drop(viewer, {"gpu.json": program("queue", 2)}, on="Drop to append")
    told(viewer, "Appended gpu.json")
    expect(viewer.in_view).to_have_text(zoom)
    expect(viewer.title).to_have_text("main work")
    third = write(tmp_path / "io.json", program("disk", 3))
    choose(viewer, menu_item(viewer, "Open", "Append a file"), third)
    told(viewer, "Appended io.json")

    viewer.search("queue work")
    expect(viewer.title).to_have_text("queue work")
    page.keyboard.press("0")
    viewer.open_panel("Files")
    sent = []
    page.on("request", note := lambda request: sent.append(request.url))
    set_offset(viewer, "gpu.json", "10 ms")
    told(viewer, "Moved gpu.json")
    page.remove_listener("request", note)
    assert not [url for url in sent if "opening" in url or "viewer.js" in url]
    expect(viewer.panel.get_by_label("Offset of gpu.json")).to_have_value("10ms")
    drawn = viewer.coloured_across(viewer.y("queue", 0.8))
    assert viewer.box()["x"] + drawn[0] == pytest.approx(viewer.middle(), abs=2)
    set_offset(viewer, "io.json", "3")
    expect(viewer.panel.get_by_role("alert")).to_contain_text("Give a number and a unit")
    viewer.forgive_failed_requests()

    viewer.track("queue").get_by_text("queue").hover()
    viewer.track("queue").get_by_role("button", name="Pin").click()
    viewer.button("Remove cpu.json").click()
    told(viewer, "Removed cpu.json")
    expect(title(viewer)).to_have_text("gpu.json and 1 more")
    expect(viewer.track_names.first).to_have_text("queue")
    expect(viewer.track("main")).to_have_count(0)
    viewer.open_panel("Selection")
    expect(viewer.title).to_have_text("queue work")
    expect(viewer.fact("Timestamp")).to_have_text("10000000 ns")
    viewer.open_panel("Files")
    menu_item(viewer, "Move gpu.json", "Start with io.json").click()
    expect(viewer.panel.get_by_label("Offset of gpu.json")).to_have_value("0")


def test_of_two_files_that_look_alike_the_chosen_one_is_removed(view, tmp_path):
    for core in ("left", "right"):
        (tmp_path / core).mkdir()
    viewer = view(*(write(tmp_path / c / "core.json", program(c, 1)) for c in ("left", "right")))
    viewer.open_panel("Files").get_by_label("Remove core.json (1)").click()
    told(viewer, "Removed")
    expect(viewer.track("right")).to_be_visible()
    expect(viewer.track("left")).to_have_count(0)


def test_two_markers_line_a_file_up(view):
    viewer = view(program("main", 1).decode(), program("queue", 1, 2, 3).decode())
    for track, share, key in [("main", 0.1, "Shift+A"), ("queue", 0.3, "Shift+B")]:
        viewer.click(viewer.x(share), viewer.y(track))
        expect(viewer.fact("Timestamp")).to_have_text(f"{share * 1e7:.0f} ns")
        viewer.page.keyboard.press(key)
    viewer.open_panel("Files")
    menu_item(viewer, "Move trace1.json", "from marker B to marker A").click()
    expect(viewer.panel.get_by_label("Offset of trace1.json")).to_have_value("-2ms")
    viewer.until("decodeURI(location.hash).includes(`b=('1000000'`)")  # it went with its event

    viewer.open_panel("Events")
    expect(viewer.rows().first).to_contain_text("trace1.json")
    viewer.open_panel("Files")
    set_offset(viewer, "trace1.json", "5ms")
    expect(viewer.panel.get_by_role("row").last).to_contain_text("5.000")
    viewer.open_panel("Events")
    expect(viewer.rows().first).to_contain_text("trace0.json")


def query_result(reply):
    return reply.text() if reply.url.endswith("api/query") and reply.ok else ""


def test_a_growing_recording_goes_on_growing_beside_an_appended_file(listening, view, tmp_path):
    host = listening(record=tmp_path / "run.tgr")
    viewer = view(tmp_path / "run.tgr")
    drop(viewer, {"gpu.json": program("queue")}, on="Drop to append")
    told(viewer, "Appended gpu.json")
    expect(viewer.button("Following live")).to_be_visible()
    host.tell("play")
    expect(viewer.track("game")).to_be_visible()

    run(viewer, "SELECT ts, dur, name FROM spans WHERE name = 'queue work'")
    viewer.button("Add as a track").click()
    expect(viewer.track("Query 1")).to_be_visible()
    viewer.open_panel("Files")
    with viewer.page.expect_response(lambda reply: "-7000000" in query_result(reply)):
        set_offset(viewer, "gpu.json", "-7ms")
    host.finish()
    expect(viewer.button("Following live")).to_have_count(0)


def kernel(task, *words):
    marks = [mark(10 * n, n % 2, task, word) for n, word in enumerate(words, 1)]
    return text_of(
        [switch(0, 0, 0, task), switch(1, 1, 0, task + 1), *marks, switch(90, 0, task, 0)]
    )


def test_each_file_has_filters_of_its_own(view, tmp_path):
    files = {"a.txt": kernel(7, "a1", "a2"), "b.txt": kernel(20, "b1", "b2")}
    viewer = view(*(write(tmp_path / name, text) for name, text in files.items()))
    panel, dialog = viewer.open_panel("Events"), viewer.page.get_by_role("dialog")
    panel.get_by_label("Filter by fields").fill("event != 'sched_switch'")
    viewer.page.keyboard.press("Enter")
    expect(viewer.rows()).to_contain_text(["a1", "b1", "a2", "b2"])

    panel.get_by_label("Filters of").select_option(label="b.txt")
    panel.get_by_role("button", name="Tasks").click()
    expect(dialog.get_by_role("listitem")).to_contain_text(["task 20", "task 21"])
    expect(dialog.get_by_text("task 7")).to_have_count(0)
    viewer.button("Done").click()
    panel.get_by_role("button", name="CPUs").click()
    dialog.get_by_label("CPU 0").check()
    viewer.button("Done").click()
    expect(viewer.rows()).to_have_count(3)
    expect(viewer.rows()).to_contain_text(["a1", "a2", "b2"])
    expect(viewer.track("CPU 1")).to_have_count(1)

    panel.get_by_label("Filters of").select_option(label="a.txt")
    expect(panel.get_by_role("button", name="CPUs")).to_have_text("CPUs")
    panel.get_by_label("Filter by fields").fill("cpu == 1")
    viewer.page.keyboard.press("Enter")
    expect(viewer.rows()).to_have_count(2)
    expect(viewer.rows()).to_contain_text(["a1", "b2"])

    viewer.open_panel("Files").get_by_label("Remove a.txt").click()
    told(viewer, "Removed a.txt")
    viewer.open_panel("Events")
    expect(viewer.rows()).to_contain_text(["b2"])
    expect(viewer.rows()).to_have_count(1)
    panel.get_by_role("button", name="Clear").click()
    expect(viewer.rows()).to_have_count(5)


def add_plot(viewer, kind, file=None):
    viewer.open_panel("Plots").get_by_role("button", name="Add a plot").click()
    dialog = viewer.page.get_by_role("dialog")
    dialog.get_by_role("button", name=kind).click()
    if file:
        dialog.get_by_label("File").select_option(label=file)
    dialog.get_by_label("Event").fill("send")
    dialog.get_by_label("Field").select_option(label="size")
    dialog.get_by_role("button", name="Add").click()


def test_a_plot_is_of_one_file_or_is_switched_off_in_one(view):
    viewer = view(program("main", 10, 20).decode(), program("queue", 500, 900).decode())
    add_plot(viewer, "Maximum", file="trace1.json")
    expect(viewer.panel.get_by_text("on 1 track")).to_be_visible()
    viewer.hover(viewer.x(0.2), viewer.y("Max send:size in trace1.json"))
    expect(viewer.tooltip).to_contain_text("900")

    add_plot(viewer, "Minimum")
    expect(viewer.track("Min send:size")).to_have_count(2)
    viewer.button("Files of Min send:size").click()
    viewer.page.get_by_role("menuitemcheckbox", name="trace1.json").click()
    viewer.page.keyboard.press("Escape")
    expect(viewer.track("Min send:size")).to_have_count(1)
    viewer.hover(viewer.x(0.2), viewer.y("Min send:size"))
    expect(viewer.tooltip).to_contain_text("20")

    viewer.open_panel("Files")
    set_offset(viewer, "trace1.json", "10ms")
    told(viewer, "Moved trace1.json")
    expect(viewer.open_panel("Plots").get_by_text("on 1 track")).to_be_visible()
    viewer.hover(viewer.x(0.6), viewer.y("Max send:size in trace1.json"))
    expect(viewer.tooltip).to_contain_text("900")


def test_the_minimum_plot_shows_the_smallest_value_of_a_bin(view):
    # They share a pixel column, and the smallest is neither the first nor the last.
    sizes = [
        event("i", "send", 5003 + n / 1000, args={"size": s})
        for n, s in enumerate((50, 999, 7, 40))
    ]
    viewer = view([span("whole", 0, 10_000), *sizes, event("i", "send", 8000, args={"size": 999})])
    add_plot(viewer, "Minimum")
    expect(viewer.panel.get_by_text("on 1 track")).to_be_visible()
    lane = viewer.track("Min send:size").bounding_box()

    def tick_length(share):
        found = viewer.coloured(viewer.x(share) - 3, lane["y"], 7, lane["height"])
        return len({at // 7 for at in found})

    assert 0 < 3 * tick_length(0.5003) < tick_length(0.8)
    viewer.hover(viewer.x(0.5003), lane["y"] + lane["height"] - 5)
    expect(viewer.tooltip).to_contain_text("one of 4")
    viewer.click(viewer.x(0.5003), lane["y"] + lane["height"] - 5)
    viewer.open_panel("Selection")
    expect(viewer.fact("Timestamp")).to_have_text("5003002 ns")
