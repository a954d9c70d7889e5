from playwright.sync_api import expect
from support import event, span

from .events import APP, threads


def test_tracks_fold_and_filter(view):
    viewer = view(APP)
    everything = viewer.track_names.all_inner_texts()
    assert everything[0] == "app"
    assert sorted(everything) == ["app", "main", "queue", "signals", "worker"]
    viewer.button("app").click()
    expect(viewer.track_names).to_have_text(["app"])
    expect(viewer.track("app")).to_contain_text("4 tracks")
    viewer.page.keyboard.press("t")
    viewer.page.keyboard.type("WORK")
    expect(viewer.track_names).to_have_text(["app", "worker"])
    assert viewer.coloured(viewer.x(0.59), viewer.y("worker"))
    viewer.page.keyboard.type("s")
    expect(viewer.page.get_by_text("No track matches")).to_be_visible()
    viewer.page.keyboard.press("Escape")
    viewer.button("Expand all tracks").click()
    expect(viewer.track_names).to_have_text(everything)


def test_equal_threads_of_two_files_stay_apart(view):
    viewer = view(*([*threads("main"), span(name, 0, 10)] for name in ("before", "after")))
    expect(viewer.track_names).to_have_text(
        ["trace0.json", "app", "main", "trace1.json", "app", "main"]
    )


DEEP = [*threads("main"), *(span(f"call {n}.", n, 1000 - 2 * n) for n in range(300))]


def test_a_deep_track_is_capped_and_fetches_only_the_rows_on_screen(view):
    viewer = view(DEEP, viewport={"width": 1240, "height": 1000})
    bands = set()

    def note(request):
        if request.url.endswith("/tiles"):
            bands.update(tile["band"] for tile in request.post_data_json["tiles"])

    viewer.page.on("request", note)
    assert not viewer.coloured(viewer.middle(), viewer.y("main", 24))
    viewer.button("Show 276 more rows").click()
    assert viewer.coloured(viewer.middle(), viewer.y("main", 24))
    viewer.page.keyboard.press("End")
    viewer.ready()
    viewer.hover(viewer.middle(), viewer.y("main", 299))
    expect(viewer.tooltip).to_contain_text("call 299.")
    assert bands == {4}
    viewer.button("Show fewer rows").click()
    expect(viewer.button("Show 276 more rows")).to_be_in_viewport()


def test_search_uncovers_a_match_that_is_folded_capped_and_filtered_away(view):
    viewer = view(DEEP)
    viewer.button("app").click()
    viewer.page.get_by_label("Filter tracks").fill("nothing")
    viewer.search("call 250.")
    expect(viewer.title).to_have_text("call 250.")
    viewer.hover(viewer.middle(), viewer.y("main", 250))
    expect(viewer.tooltip).to_contain_text("call 250.")


def test_ten_thousand_tracks_cost_only_those_on_screen(view):
    viewer = view([span(f"job {tid}", 0, 10, tid=tid) for tid in range(1, 10_001)])
    viewer.hover(100, 300)
    viewer.wheel(0, 24 * 5000)
    expect(viewer.track("Thread 5005")).to_be_in_viewport()
    with viewer.page.expect_request("**/api/tiles") as asked:
        viewer.page.keyboard.press("End")
    assert len(asked.value.post_data_json["tiles"]) < 100
    assert viewer.track_names.count() < 30
    viewer.hover(viewer.middle(), viewer.y("Thread 10000"))
    expect(viewer.tooltip).to_contain_text("job 10000")


def test_an_empty_trace_says_so(view):
    viewer = view('{"traceEvents": []}')
    expect(viewer.page.get_by_text("This trace is empty")).to_be_visible()
    for key in "wadf0":
        viewer.page.keyboard.press(key)
    viewer.click(viewer.middle(), 120)


def test_a_trace_of_one_instant_can_be_inspected(view):
    viewer = view([*threads("main"), event("i", "only", -5, s="t")])
    viewer.click(viewer.middle(), viewer.y("main"))
    expect(viewer.fact("Timestamp")).to_have_text("-5000 ns")


def test_a_pinned_track_stays_while_the_rest_scroll(view):
    viewer = view([span(f"job {tid}", 0, 10, tid=tid) for tid in range(1, 200)])
    viewer.track("Thread 3").get_by_label("Pin to the top").click()
    viewer.page.keyboard.press("End")
    expect(viewer.track("Thread 199")).to_be_in_viewport()
    for tid in (3, 199):
        viewer.hover(viewer.middle(), viewer.y(f"Thread {tid}"))
        expect(viewer.tooltip.locator("strong")).to_have_text(f"job {tid}")
    assert viewer.track("Thread 3").bounding_box()["y"] == viewer.box()["y"]


def test_tracks_are_reordered_and_resized(view):
    viewer = view(APP)
    viewer.track_option("worker", "Move up")
    expect(viewer.track_names).to_have_text(["app", "worker", "main", "signals", "queue"])
    grip = viewer.track("queue").locator(".grip").bounding_box()
    viewer.drag((grip["x"] + 8, grip["y"] + 8), (grip["x"], viewer.y("main")))
    expect(viewer.track_names).to_have_text(["app", "worker", "queue", "main", "signals"])
    before = viewer.track("queue").bounding_box()
    edge = before["y"] + before["height"] - 2
    viewer.drag((60, edge), (60, edge + 50))
    expect(viewer.track("queue")).to_have_css("height", f"{before['height'] + 50:.0f}px")


def test_hovering_a_name_gives_the_tracks_definition(view):
    viewer = view(APP)
    definition = "Buffers that wait to be decoded."
    viewer.rewrite_description(lambda trace: trace["tracks"][-1].update(description=definition))
    viewer.track("queue").get_by_text("queue").hover()
    expect(viewer.tooltip).to_contain_text(f"{definition}counter · 3 values")
    viewer.track("main").get_by_text("main").hover()
    expect(viewer.tooltip).to_contain_text("thread · tid 1 (0x1)")
