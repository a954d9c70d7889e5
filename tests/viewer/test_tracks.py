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
    viewer = view(DEEP)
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
    expect(viewer.panel.get_by_role("heading")).to_have_text("call 250.")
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
