"""The panels of the analyses, as a user works them."""

import re
import subprocess
import sys

from playwright.sync_api import expect
from support import span

from analyses.traces import calls, game, parallel_loop, sampled, thread_name, write_opencv

FLAME_ROW = 18
GAME = game()


def names(viewer):
    return viewer.rows().locator("[role=gridcell]:first-child .name")


def row(viewer, name):
    return viewer.rows().filter(has=viewer.page.get_by_text(name, exact=True))


def press(viewer, name):
    viewer.panel.get_by_role("button", name=name, exact=True).click()


def selected_duration(viewer):
    viewer.open_panel("Selection")
    return viewer.fact("Duration")


def point_at(viewer, label, share, y):
    """Moves to a share of a canvas's width, some pixels below its top."""
    box = viewer.page.get_by_role("img", name=label).bounding_box()
    position = box["x"] + share * box["width"], box["y"] + y
    viewer.page.mouse.move(*position)
    return position


def test_the_hierarchy_sorts_folds_searches_and_jumps(view):
    viewer = view(GAME)
    viewer.page.keyboard.press("h")
    expect(names(viewer)).to_have_text(
        ["Frame", "Draw", "Compile", "Mesh", "Physics", "Solve", "Read"]
    )
    press(viewer, "Calls")
    expect(names(viewer).nth(2)).to_have_text("Mesh")
    row(viewer, "Draw").locator(".twisty").click()
    expect(row(viewer, "Mesh")).to_have_count(0)

    press(viewer, "Choose columns")
    viewer.page.get_by_text("Of frame").click()
    viewer.page.keyboard.press("Escape")
    saved = viewer.saved(viewer.panel.get_by_role("button", name="Save as CSV")).decode()
    assert saved.splitlines()[0].endswith("Of frame") and "\n2,Mesh,32000000," in saved

    viewer.page.get_by_label("Find a call").fill("solv")
    expect(names(viewer)).to_have_text(["Frame", "Physics", "Solve"])
    row(viewer, "Physics").click()
    press(viewer, "Longest")
    expect(selected_duration(viewer)).to_contain_text("4.039 ms")
    viewer.open_panel("Hierarchy")
    press(viewer, "Shortest")
    expect(selected_duration(viewer)).to_contain_text(re.compile(r"\b4 ms"))


def test_begin_and_end_sort_the_hierarchy_and_its_rows_are_capped(view):
    leaves = [span(f"leaf {n}", 10 * n + 10, 1 + n / 1000) for n in range(5200)]
    viewer = view([span("main", 0, 60_000), *leaves, span("leaf 1", 59_000, 1)])
    viewer.page.keyboard.press("h")
    expect(viewer.panel.locator(".row-count")).to_have_text("5,000 rows")
    expect(row(viewer, "main")).to_contain_text("201 more below")
    viewer.panel.get_by_label("Rows", exact=True).select_option(label="500")
    expect(row(viewer, "main")).to_contain_text("4,701 more below")
    viewer.panel.get_by_label("Rows", exact=True).select_option(label="50,000")
    expect(viewer.panel.locator(".row-count")).to_have_text("5,201 rows")
    expect(row(viewer, "main")).not_to_contain_text("more below")

    press(viewer, "Choose columns")
    for column in ("Begin", "End"):
        viewer.page.get_by_role("menuitemcheckbox", name=column).click()
    viewer.page.keyboard.press("Escape")
    press(viewer, "Begin")
    expect(names(viewer).nth(1)).to_have_text("leaf 0")
    press(viewer, "End")
    press(viewer, "End")
    expect(names(viewer).nth(1)).to_have_text("leaf 1")
    expect(row(viewer, "leaf 1")).to_contain_text("20.000 µs59.001")


def test_the_other_views_of_the_hierarchy(view):
    viewer = view(GAME)
    viewer.open_panel("Hierarchy")
    press(viewer, "Bottom-up")
    row(viewer, "Compile").locator(".twisty").click()
    expect(names(viewer).nth(4)).to_have_text("Draw")
    press(viewer, "Totals")
    viewer.page.get_by_label("By thread").check()
    expect(names(viewer).first).to_have_text("Game 1")

    press(viewer, "Per frame")
    of_frame = viewer.page.get_by_role("grid", name="Calls of the frame")
    expect(of_frame).to_contain_text("Compile")
    expect(viewer.panel.locator(".chosen")).to_be_in_viewport()
    viewer.panel.get_by_role("grid", name="Frames").press("Home")
    viewer.page.keyboard.press("Enter")
    expect(viewer.panel).to_contain_text("Frame 0")
    expect(of_frame).not_to_contain_text("Compile")

    press(viewer, "Loops")
    expect(row(viewer, "Frame").first.locator(".hierarchy-repeats")).to_have_text(
        re.compile("^25 ")
    )


def test_the_selection_drives_the_panels(view):
    viewer = view([thread_name("ui"), *calls("main(first:400 second:600)")])
    viewer.open_panel("Hierarchy")
    expect(names(viewer)).to_have_text(["main", "second", "first"])
    viewer.page.keyboard.down("Shift")
    viewer.drag((viewer.x(0.1), viewer.y("ui")), (viewer.x(0.3), viewer.y("ui", 1)))
    viewer.page.keyboard.up("Shift")
    expect(names(viewer)).to_have_text(["main", "first"])
    expect(row(viewer, "first")).not_to_contain_text("400 µs")
    viewer.page.get_by_label("Cut at the edges").uncheck()
    expect(row(viewer, "first")).to_contain_text("400 µs")
    viewer.open_panel("Name")
    expect(names(viewer)).to_have_text(["first", "main"])


def test_a_parallel_region_leads_to_its_worst_call(view, tmp_path):
    loops = [parallel_loop(0, 1000, [1000, 1000]), parallel_loop(2000, 3000, [3000, 1000])]
    viewer = view(write_opencv(tmp_path, loops))
    viewer.open_panel("Hierarchy")
    press(viewer, "Parallel")
    expect(viewer.rows()).to_contain_text("1.50")
    viewer.rows().click()
    expect(selected_duration(viewer)).to_contain_text("3 µs")


def test_the_flame_graph_is_left_heavy_and_zooms(view):
    viewer = view(calls("main(small:100(leaf:100) large:500(leaf:300))"))
    viewer.page.keyboard.press("g")
    position = point_at(viewer, "Flame graph", 0.9, 2.5 * FLAME_ROW)
    expect(viewer.tooltip).to_contain_text("small")
    viewer.page.mouse.click(*position)
    expect(viewer.button("Zoom out")).to_be_visible()
    point_at(viewer, "Flame graph", 0.3, 3.5 * FLAME_ROW)
    expect(viewer.tooltip).to_contain_text("100 µs, 10.0% of all")
    viewer.page.keyboard.press("Enter")

    press(viewer, "Callers and callees")
    for share, caller in ((0.7, "large"), (0.8, "small")):
        point_at(viewer, "Callers of leaf", share, 1.5 * FLAME_ROW)
        expect(viewer.tooltip).to_contain_text(caller)
    viewer.page.mouse.click(*point_at(viewer, "Callers of leaf", 0.1, 1.5 * FLAME_ROW))
    expect(viewer.page.get_by_role("img", name="Callees of large")).to_be_visible()


def test_the_flame_graph_of_samples_by_keyboard(view):
    viewer = view(sampled(["main <b>"] + ["main hash"] * 3))
    viewer.page.locator(".finding .link", has_text="on top of the stack").click()
    expect(viewer.page.locator(".track.visited")).to_have_count(1)
    viewer.open_panel("Flame graph")
    viewer.page.get_by_role("img", name="Flame graph").focus()
    for key, text in (("Down", "4 samples"), ("Down", "hash"), ("Right", "<b>")):
        viewer.page.keyboard.press(f"Arrow{key}")
        expect(viewer.tooltip).to_contain_text(text)


def test_one_name_leads_to_its_outlier(view):
    viewer = view(GAME)
    viewer.open_panel("Name")
    row(viewer, "Draw").click()
    expect(viewer.panel).to_contain_text("40 calls")
    expect(viewer.page).to_have_url(re.compile("name=.*Draw"))
    viewer.page.mouse.click(*point_at(viewer, "Distribution of durations", 0.96, 60))
    expect(selected_duration(viewer)).to_contain_text("50.8 ms")

    viewer.open_panel("Name")
    viewer.page.get_by_role("img", name="Durations over time").focus()
    for key in ("ArrowRight", "Enter"):
        viewer.page.keyboard.press(key)
    expect(selected_duration(viewer)).to_contain_text("5.8 ms")

    viewer.button("Stop highlighting").click()
    expect(viewer.open_panel("Name")).to_contain_text("40 calls")  # of the selected span
    press(viewer, "Choose another name")
    expect(row(viewer, "Physics")).to_be_visible()


def test_a_highlighted_name_dims_all_the_others(view):
    viewer = view([thread_name("ui"), *calls("a:300 b:400 a:300")])

    def lit():
        return [bool(viewer.coloured(viewer.x(share), viewer.y("ui"))) for share in (0.2, 0.6, 0.9)]

    assert lit() == [True, True, True]
    viewer.click(viewer.x(0.2), viewer.y("ui"))
    viewer.button("Highlight all of this name").click()
    assert lit() == [True, False, True]


def test_the_frames_and_their_strip(view):
    viewer = view(GAME)
    rate = viewer.page.get_by_role("group", name="Frame rate")
    expect(rate).to_contain_text("1 over budget")
    assert viewer.box(".frames-strip")["y"] > viewer.box()["y"]  # or it would move the tracks
    position = point_at(viewer, "Frame times", 0.63, 30)
    expect(viewer.tooltip).to_contain_text("Frame 25: 54.93 ms")
    viewer.page.mouse.click(*position)
    expect(viewer.in_view).to_contain_text("61.03 ms")
    viewer.button("Frame times of the whole trace").click()
    point_at(viewer, "Frame times", 0.02, 30)
    expect(viewer.tooltip).to_contain_text("Frame 0:")
    viewer.button("Frame times of the whole trace").click()

    viewer.open_panel("Frames")
    expect(viewer.page.get_by_role("grid", name="What differed")).to_contain_text("Compile")
    viewer.page.get_by_label("Budget in ms").fill("9.93")
    expect(viewer.fact("Over budget")).to_have_text("10 (25.0%)")
    expect(rate).to_contain_text("10 over budget")
    strip = viewer.box(".frames-strip")
    across = (strip["x"] + 150, strip["y"] + strip["height"] - 8, 800)  # beyond the budget's tag
    before = len(viewer.coloured(*across, canvas=".frames-strip canvas"))
    viewer.page.get_by_label("to ms").fill("1000")
    assert before > 0 and not viewer.coloured(*across, canvas=".frames-strip canvas")
    viewer.page.get_by_label("Frame span").fill("Rea")
    expect(viewer.panel).to_contain_text("No span is named Rea.")
    viewer.page.get_by_label("Frame span").fill("Read")
    expect(viewer.panel).to_contain_text("on Loader 2")
    expect(viewer.fact("Missed deadlines")).to_have_text("1")


def test_with_no_frames_the_panel_says_why(view):
    viewer = view(calls("main(a b)"))
    expect(viewer.open_panel("Frames")).to_contain_text("Nothing marks them")
    expect(viewer.page.get_by_role("img", name="Frame times")).to_have_count(0)


RUNNING = """
import sys, time, traceglass as tg
with tg.record(sys.argv[1]):
    for _ in sys.stdin:
        tg.frame()
        with tg.span("work"):
            time.sleep(0.01)
        print(flush=True)
"""


def test_the_frame_rate_of_a_running_program(view, tmp_path):
    command = [sys.executable, "-c", RUNNING, tmp_path / "run.tgr"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as game:

        def draw(frames):
            for _ in range(frames):
                game.stdin.write(b"\n")
                game.stdout.readline()

        draw(5)
        viewer = view(tmp_path / "run.tgr")
        expect(viewer.page.get_by_role("group", name="Frame rate")).to_contain_text("fps now")
        draw(5)
        expect(viewer.open_panel("Frames")).to_contain_text("9 frames")


def test_one_slow_frame_shows_among_more_frames_than_pixels(view):
    frames = [span("Frame", 30_000 * n, 90_000 if n == 4000 else 5000) for n in range(5000)]
    viewer = view([each for n, each in enumerate(frames) if n not in (4001, 4002)])
    expect(viewer.page.get_by_role("group", name="Frame rate")).to_contain_text("1 over budget")
    point_at(viewer, "Frame times", 0.01 + 0.98 * 0.8, 30)
    expect(viewer.tooltip).to_contain_text("Frame 4,000: 90 ms")
    viewer.page.keyboard.press("r")
    expect(viewer.in_view).to_contain_text("100 ms")
