"""Areas, markers, findings and units."""

import re

import pytest
from playwright.sync_api import expect
from support import span

from .events import APP, threads


def names(viewer):
    return viewer.rows().locator("[role=gridcell]:first-child")


def test_an_area_is_intersecting_rightwards_and_strict_leftwards(view):
    viewer = view(APP)
    expect(names(viewer)).to_have_text(["frame", "parse", "Parse", "decode"])
    left, right = (viewer.x(0.05), viewer.y("main")), (viewer.x(0.55), viewer.y("worker"))
    viewer.drag(left, right, button="right")
    area = viewer.page.get_by_role("group", name="Selected area")
    expect(area).to_contain_text("on 2 tracksintersecting")
    expect(names(viewer)).to_have_text(["frame", "parse", "decode"])
    viewer.drag(right, left, button="right")
    expect(names(viewer)).to_have_text(["parse"])
    viewer.page.keyboard.press("q")
    viewer.drag((left[0], viewer.y("worker")), right, button="right")
    expect(names(viewer)).to_have_text(["decode"])

    viewer.open_panel("Selection")
    expect(viewer.rows()).to_have_count(1)
    expect(viewer.rows()).to_contain_text(re.compile(r"worker(49\.\d+|50(\.\d+)?) µs"))
    viewer.button("Clear the area").click()
    expect(viewer.rows()).to_have_count(4)


def test_a_right_click_selects_a_spans_own_area(view):
    viewer = view(APP)
    viewer.page.mouse.click(viewer.x(0.75), viewer.y("main"), button="right")
    expect(viewer.button("Selected 300 µs")).to_be_visible()
    expect(names(viewer)).to_have_text(["frame", "Parse"])


def test_markers_snap_to_edges_show_their_difference_and_can_be_dragged(view):
    viewer = view(APP)
    markers = viewer.page.get_by_role("group", name="Markers")
    viewer.hover(viewer.x(0.1) + 2, viewer.y("main", 1))
    viewer.page.keyboard.press("Shift+A")
    viewer.hover(viewer.x(0.6) - 2, viewer.y("worker"))
    viewer.page.keyboard.press("Shift+B")
    expect(markers).to_have_text(re.compile(r"A 100.000 µsB 600.000 µsB . A 500 µs"))
    assert viewer.coloured(viewer.x(0.6) - 2, viewer.y("signals"), 5, canvas=".overlay")
    on_axis = viewer.box(".axis")["y"] + 12
    viewer.drag((viewer.x(0.6), on_axis), (viewer.x(0.9), on_axis))
    assert float(markers.inner_text().split()[-2]) == pytest.approx(800, abs=1.5)
    viewer.button("Remove the markers").click()
    expect(markers).to_be_hidden()


def test_the_first_screen_has_findings_that_lead_to_their_place(view):
    frames, ts = [], 0
    for number in range(60):
        dur = 90_000 if number == 40 else 10_000
        frames += [
            span("Frame", ts, dur),
            span("collect" if number == 40 else "draw", ts, dur - 900),
        ]
        ts += dur + 1000
    viewer = view([*threads("Main"), *frames])
    findings = viewer.page.get_by_role("region", name="Findings")
    findings.get_by_role("listitem").filter(has_text="collect").get_by_role("button").first.click()
    expect(viewer.page.get_by_role("group", name="Markers")).to_contain_text("A 440.000 000 ms")
    viewer.hover(viewer.middle(), viewer.y("Main", 1))
    expect(viewer.tooltip).to_contain_text("collect")

    viewer.page.keyboard.press("0")
    expect(viewer.in_view).to_have_text("754.1 ms in view")
    on_axis = viewer.box(".axis")["y"] + 12
    viewer.drag((viewer.x(0.05), on_axis), (viewer.x(0.4), on_axis))
    expect(findings).to_contain_text("in the selected area")
    expect(findings).to_contain_text("draw")
    expect(findings).not_to_contain_text("collect")


def test_a_finding_uncovers_its_span_deep_in_a_track(view):
    callers = [span(f"caller {depth}", depth, 100_000 - 2 * depth) for depth in range(60)]
    viewer = view([*threads("Main"), *callers, span("culprit", 100, 99_000)])
    viewer.page.locator(".finding .link").filter(has_text="culprit").first.click()
    expect(viewer.button("more rows")).to_be_hidden()
    viewer.until("document.querySelector('.scroller').scrollTop > 0")
    viewer.hover(viewer.middle(), viewer.y("Main", 60))
    expect(viewer.tooltip).to_contain_text("culprit")


def test_every_time_follows_the_chosen_unit(view):
    viewer = view(APP)
    viewer.button("Unit of time").click()
    viewer.page.get_by_role("menuitemcheckbox", name="ns", exact=True).click()
    expect(viewer.rows().first).to_contain_text("700,000 ns")
    expect(viewer.in_view).to_have_text("1,020,408 ns in view")

    viewer = view([span("long", 0, 4e9)])
    viewer.button("Unit of time").click()
    viewer.page.get_by_role("menuitemcheckbox", name="ns", exact=True).click()
    cell = viewer.rows().first.get_by_text("4,000,000,000,000 ns").first
    assert cell.evaluate("""(cell) => {
        const text = document.createRange();
        text.selectNodeContents(cell);
        return text.getBoundingClientRect().width < cell.clientWidth;
    }""")


def test_keys_walk_the_spans_and_the_palette_runs_any_command(view):
    viewer = view(APP)
    title, keyboard = viewer.title, viewer.page.keyboard
    steps = [".", "frame"], ["]", "parse"], [".", "Parse"], ["[", "frame"]
    for key, name in [*steps, ("Shift+ArrowDown", "decode")]:
        keyboard.press(key)
        expect(title).to_have_text(name)
    keyboard.press("m")
    expect(viewer.page.get_by_role("group", name="Markers")).to_contain_text("A 100 µs")
    keyboard.press("Control+k")
    keyboard.type("panel diagn")
    keyboard.press("Enter")
    expect(viewer.panel).to_have_accessible_name("Diagnostics")
    expect(viewer.page.get_by_role("complementary")).to_contain_text("decode")
    keyboard.press("?")
    expect(viewer.page.get_by_role("dialog")).to_contain_text("Add a bookmark")


UNLABELLED = """() => [...document.querySelectorAll("button, input, select, textarea, canvas")]
    .filter((each) => each.checkVisibility() && !each.ariaHidden)
    .filter((each) => !(each.ariaLabel || each.innerText?.trim() || each.labels?.length))
    .map((each) => each.outerHTML)"""


def test_every_panel_opens_and_labels_its_controls(view):
    viewer = view(APP)
    viewer.click(viewer.x(0.25), viewer.y("main", 1))
    for title in viewer.page.get_by_role("tab").all_inner_texts():
        expect(viewer.open_panel(title)).not_to_have_text(re.compile("^$|Working it out"))
        assert viewer.page.evaluate(UNLABELLED) == []


def test_findings_on_other_tracks_wait_behind_a_box(view):
    viewer = view([*threads("busy", "calm"), span("culprit", 0, 99_000), span("b", 0, 9, tid=2)])
    findings = viewer.page.get_by_role("region", name="Findings")
    expect(findings).to_contain_text("culprit")
    y = viewer.y("calm")
    viewer.drag((viewer.x(0.2), y), (viewer.x(0.8), y), button="right")
    viewer.open_panel("Summary")
    expect(findings).to_contain_text("lies on tracks that are not selected")
    findings.get_by_label("on other tracks").check()
    expect(findings).to_contain_text("culprit")


def test_a_finding_about_the_whole_trace_shows_all_of_it(view):
    kernel = "".join(
        f"  a-1 [000] d... 1.00{n}000: sched_switch: prev_comm=a prev_pid={1 + n % 2} "
        f"prev_prio=120 prev_state=S ==> next_comm=a next_pid={2 - n % 2} next_prio=120\n"
        for n in range(5)
    )
    viewer = view(kernel)
    whole = viewer.in_view.inner_text()
    viewer.hover(viewer.middle(), 200)
    viewer.wheel(0, -960)
    expect(viewer.in_view).not_to_have_text(whole)
    viewer.page.locator(".finding .link", has_text="Show the whole trace").click()
    expect(viewer.in_view).to_have_text(whole)
