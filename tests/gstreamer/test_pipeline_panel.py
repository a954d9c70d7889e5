"""The graph in the viewer."""

from playwright.sync_api import expect

from traceglass.demos import make_demo


def test_the_graph_marks_the_bottleneck_and_leads_to_its_tracks(host, view, tmp_path):
    viewer = view(make_demo("gstreamer", tmp_path))
    panel = viewer.open_panel("Pipeline")

    def element(name):
        return panel.locator(f"[data-element={name}]")

    expect(element("detect").locator("mark")).to_have_text("bottleneck")
    expect(element("q_in")).to_contain_text("/8")
    expect(element("detect").get_by_text("busy")).to_have_attribute(
        "title", "Busy: the share of real time that goes to this element"
    )
    camera, detect, encode = (element(n).bounding_box() for n in ("camera", "detect", "encode"))
    assert camera["x"] < detect["x"] == encode["x"] and detect["y"] != encode["y"]
    its_track = viewer.track_names.filter(has_text="encode")
    expect(its_track).to_have_count(0)
    element("encode").click()
    expect(its_track).to_be_in_viewport()

    expect(panel.locator(".outside")).to_have_count(0)
    y = its_track.bounding_box()["y"] + 6
    viewer.drag((viewer.x(0.2), y), (viewer.x(0.8), y), button="right")
    viewer.open_panel("Pipeline")
    expect(element("detect")).to_have_css("border-top-style", "dotted")
    expect(element("encode")).to_have_css("border-top-style", "solid")
