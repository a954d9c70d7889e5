"""The address, bookmarks, and what can be saved."""

import json
import struct
from pathlib import Path
from urllib.parse import urljoin

from playwright.sync_api import expect
from support import event, span

import traceglass as tg

from .events import APP


def test_the_address_holds_the_view_and_back_and_forward_move_through_it(view):
    viewer = view(APP)
    page = viewer.page
    viewer.click(viewer.x(0.25), viewer.y("main", 1))
    expect(viewer.fact("Duration")).to_have_text("200 µs")
    viewer.until("location.hash.includes('item=')")
    page.keyboard.press("f")
    viewer.until("location.hash.includes('view=')")
    link = page.url
    assert "#v=1&" in link
    page.go_back()
    expect(viewer.in_view).to_have_text("1.02 ms in view")
    page.go_back()
    expect(viewer.panel).to_have_accessible_name("Summary")
    page.go_forward()
    expect(viewer.fact("Duration")).to_have_text("200 µs")

    other = view(url=link)
    expect(other.in_view).to_have_text("222.2 µs in view")
    expect(other.fact("Duration")).to_have_text("200 µs")


def test_a_damaged_address_shows_the_trace_all_the_same(view):
    address = view(APP).page.url
    damage = "view=('x',0,-1)&area=7&pinned=(99)&a=()&unit='eons'&panel='gone'&scroll='x'&%zz=("
    viewer = view(url=f"{address}#v=1&{damage}&bookmarks=1&sql.tracks=3&summary.sort=null")
    expect(viewer.in_view).to_have_text("1.02 ms in view")
    expect(viewer.rows()).to_have_count(4)


def test_bookmarks_are_kept_for_the_next_opening_beside_those_of_the_file(view):
    trace = [*APP, event("i", "from the file", 900, cat="bookmark", s="g")]
    viewer = view(trace)
    viewer.page.mouse.dblclick(viewer.x(0.3), viewer.box(".axis")["y"] + 12)
    viewer.page.get_by_role("textbox", name="Note").fill('it\'s (slow) "here" & ü')
    viewer.page.get_by_label("Colour", exact=True).select_option(label="Green")
    with viewer.page.expect_response("**/api/saved-view"):
        viewer.page.get_by_role("textbox", name="Note").press("Enter")

    again = view(trace, afresh=False)
    again.open_panel("Bookmarks")
    expect(again.rows()).to_contain_text(['it\'s (slow) "here" & ü', "from the file"])
    again.button("Keep and share").click()
    session = again.saved(again.page.get_by_role("menuitem", name="Save the session"))
    again.rows().get_by_role("button", name="Remove").click()
    expect(again.rows()).to_have_count(1)

    again.open_panel("Summary")
    for content, said in [(b"[]", "s.json is not a saved session"), (session, "Loaded s.json")]:
        again.button("Keep and share").click()
        with again.page.expect_file_chooser() as chooser:
            again.page.get_by_role("menuitem", name="Load a session").click()
        chooser.value.set_files({"name": "s.json", "mimeType": "text/plain", "buffer": content})
        expect(again.page.get_by_text(said)).to_be_visible()
    expect(again.rows().first.locator(".swatch")).to_have_css(
        "background-color", "rgb(0, 158, 115)"
    )


def test_the_selection_is_saved_as_a_trace_and_the_view_as_an_image(view):
    viewer = view(APP)
    viewer.drag(
        (viewer.x(0.65), viewer.y("main")), (viewer.x(0.95), viewer.y("main")), button="right"
    )
    viewer.button("Keep and share").click()
    png = viewer.saved(viewer.page.get_by_role("menuitem", name="as an image"))
    box = viewer.box(".timeline")
    assert struct.unpack(">II", png[16:24]) == (box["width"], box["height"])

    viewer.button("Keep and share").click()
    viewer.page.get_by_role("menuitem", name="as a new trace").click()
    path = viewer.page.get_by_role("dialog", name="Saved").locator("code").inner_text()
    with tg.open(path) as part:
        assert part.query("SELECT name FROM spans ORDER BY ts").rows() == [
            ("frame",),
            ("Parse",),
        ]
        assert part.query("SELECT count(*) FROM counters").rows() == [(0,)]


def test_a_saved_part_neither_follows_a_link_nor_replaces_anything(view):
    viewer = view([*APP, span("only here", 0, 1, tid=9)])

    def save():
        reply = viewer.page.request.post(urljoin(viewer.page.url, "api/save-range"), data={})
        return Path(reply.json()["path"])

    first = save()
    link = first.with_name("trace0-part2.tg")
    link.symlink_to(first.with_name("elsewhere"))
    assert [first.name, save().name] == ["trace0-part1.tg", "trace0-part3.tg"]
    assert not link.exists()


def test_a_table_sorts_chooses_columns_and_is_copied_and_saved(view):
    viewer = view(json.dumps(APP).replace("decode", "=1+1, 2"), permissions=["clipboard-read"])
    viewer.panel.get_by_role("button", name="Name", exact=True).click()
    viewer.button("Choose columns").click()
    for column in ("Share", "Total time", "Longest"):
        viewer.page.get_by_role("menuitemcheckbox", name=column).click()
    viewer.page.keyboard.press("Escape")
    assert viewer.saved(viewer.button("Save as CSV")).decode().splitlines()[:3] == [
        "Name,Self time (ns),Count,Longest (ns)",
        '"\'=1+1, 2",100000,1,100000',
        "Parse,100000,1,100000",
    ]
    viewer.button("Copy the table").click()
    expect(viewer.page.get_by_text("Copied the table")).to_be_visible()
    assert "frame\t400000\t2\t400000\n" in viewer.page.evaluate("navigator.clipboard.readText()")
