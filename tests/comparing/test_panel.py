import subprocess

from playwright.sync_api import expect
from support import TRACEGLASS

from comparing.runs import frames

ROW = 18


def test_the_differential_flame_graph_and_the_distributions(view, trace):
    base, new = trace(frames(0)), trace(frames(1, slow=9, extra="<b>Network</b>"))
    command = [TRACEGLASS, "compare", base, new, "--view", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            viewer = view(url=server.stdout.readline().strip())
            work_the_panel(viewer)
            viewer.page.goto("about:blank")
        finally:
            server.terminate()


def work_the_panel(viewer):
    page, graph = viewer.page, "[aria-label='Differential flame graph']"
    expect(page.get_by_role("img", name="Distributions of Mesh")).to_be_visible()
    expect(viewer.panel).to_contain_text("3 slower")

    def look(share, level):
        box = viewer.box(graph)
        at = box["x"] + share * box["width"], box["y"] + ROW * level + 2
        viewer.hover(*at)
        return at, viewer.pixels(*at, canvas=graph)[0]

    _, (red, _, blue, _) = look(0.3, 3)
    expect(viewer.tooltip).to_contain_text("Meshslower")
    assert red > blue + 100
    at, (red, _, blue, _) = look(0.6, 2)
    expect(viewer.tooltip).to_contain_text("Physicssame")
    assert abs(red - blue) < 20
    viewer.click(*at)
    expect(page.get_by_role("img", name="Distributions of Physics")).to_be_visible()

    viewer.button("By name").click()
    expect(viewer.rows().filter(has_text="<b>Network</b>")).to_contain_text("new")
    page.get_by_label("Compare", exact=True).and_(page.locator("select")).select_option(
        label="Self time of a call"
    )
    expect(viewer.panel).to_contain_text("1 slower")
    viewer.rows().filter(has_text="Audio").click()
    chart = page.get_by_role("img", name="Distributions of Audio")
    expect(chart).to_be_visible()
    expect(page.locator(".compare-picked [aria-busy=true]")).to_have_count(0)
    chart.press("ArrowRight")
    expect(viewer.tooltip).to_contain_text("new: 0 calls")

    def area(start, end):
        y = viewer.box(".axis")["y"] + 10
        viewer.drag((viewer.x(start), y), (viewer.x(end), y))

    area(0.99, 1)
    expect(viewer.panel).to_contain_text("has nothing at that time from its start")
    viewer.button("Clear the area").click()
    expect(viewer.panel).to_contain_text("1 slower")
    viewer.button("Choose columns").click()
    page.get_by_role("menuitemcheckbox", name="New calls").click()
    page.keyboard.press("Escape")
    calls = viewer.rows().filter(has_text="Physics").get_by_role("gridcell").last
    in_all = int(calls.inner_text())
    area(0.1, 0.35)
    expect(viewer.panel).to_contain_text("the same time from each run")
    expect(calls).not_to_have_text(str(in_all))
    assert abs(int(calls.inner_text()) - in_all / 4) <= 2
