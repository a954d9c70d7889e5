import gzip
import json

from easy_profiler.prof import Prof, game
from playwright.sync_api import expect
from support import span, write

from page.steps import drop, title


def chrome(name):
    return json.dumps([span(name, 0, 100)]).encode()


def test_with_no_trace_the_page_takes_a_dropped_one(view):
    viewer = view()
    expect(viewer.page.get_by_text("Drop a trace anywhere")).to_be_visible()
    drop(viewer, {"game.prof.gz": gzip.compress(bytes(game()))})
    expect(title(viewer)).to_have_text("game.prof.gz")
    expect(viewer.track_names.filter(has_text="Main")).to_be_visible()


def test_a_drop_leaves_the_open_trace_where_it_was(view):
    viewer = view([span("first", 0, 10)])
    drop(viewer, {"a.json": chrome("a"), "b.prof": bytes(game())})
    expect(title(viewer)).to_have_text("a.json and 1 more")
    viewer.page.go_back()
    expect(title(viewer)).to_have_text("trace0.json")


def test_choosing_a_file_by_keyboard_and_a_folder_by_button(view, tmp_path):
    (folder := tmp_path / "ranks").mkdir()
    viewer = view()
    viewer.page.on("filechooser", lambda _: None)  # or a key can come before Playwright intercepts
    with viewer.page.expect_file_chooser() as chooser:
        viewer.button("Choose a folder").click()
    write(folder / "rank0.json", chrome("a"))
    chooser.value.set_files(folder)
    expect(title(viewer)).to_contain_text("rank0.json")
    viewer.ready()
    with viewer.page.expect_file_chooser() as chooser:
        viewer.page.keyboard.press("Control+o")
    chooser.value.set_files(write(tmp_path / "other.json", chrome("b")))
    expect(title(viewer)).to_have_text("other.json")


def test_progress_shows_and_can_be_cancelled(view):
    viewer = view()
    halfway = {"task": "Indexing big.json", "share": 0.5, "error": None, "opened": None}
    viewer.page.route("**/api/opening", lambda route: route.fulfill(json=halfway))
    drop(viewer, {"big.json": chrome("a")})
    expect(viewer.page.get_by_label("Indexing big.json")).to_have_attribute("value", "0.5")
    with viewer.page.expect_response("**/api/opening/cancel"):
        viewer.button("Cancel").click()
    expect(viewer.page.get_by_role("dialog")).to_have_count(0)


def test_a_file_that_is_no_trace_is_explained(view):
    viewer = view()
    drop(viewer, {"<b>notes.txt": b"hello\n"})
    alert = viewer.page.get_by_role("alert")
    expect(alert).to_contain_text("<b>notes.txt")
    assert "partial" not in alert.inner_text()
    viewer.page.keyboard.press("Escape")
    expect(alert).to_have_count(0)


def test_an_encoding_and_a_clock_offset_are_set_by_hand(view):
    viewer, prof = view(), Prof()
    prof.thread(name="Поток".encode("cp1251")).block("a", 0, 1000)
    viewer.page.get_by_text("Options").click()
    viewer.page.get_by_label("Text encoding").fill("cp1251")
    viewer.page.get_by_label("Clock offsets").fill("a.json = 2ms")
    drop(viewer, {"a.json": chrome("late"), "b.prof": bytes(prof)})
    expect(viewer.track("Поток")).to_be_visible()
    viewer.search("late")
    expect(viewer.fact("Timestamp")).to_have_text("2000000 ns")

    viewer.page.keyboard.press("Control+k")
    viewer.page.keyboard.type("clock offset")
    viewer.page.keyboard.press("Enter")
    viewer.page.get_by_label("Clock offsets").fill("2ms")
    viewer.page.keyboard.press("Escape")
    drop(viewer, {"a.json": chrome("late")})
    expect(viewer.page.get_by_role("alert")).to_contain_text("names no file")
    viewer.forgive_failed_requests()
