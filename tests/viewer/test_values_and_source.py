from playwright.sync_api import expect
from support import event, span, write

import traceglass as tg

from .events import threads

SIZES = [3, 9, 1, 7, 5, 10, 2, 8, 4, 6]
SORTS = [
    *threads("main"),
    *(span("sort", 200 * i, n * n, args={"n": n}) for i, n in enumerate(SIZES)),
    *(event("C", "items", 200 * i, args={"value": 10 * n}) for i, n in enumerate(SIZES)),
]


def test_values_are_plotted_over_time_with_smoothing(view):
    viewer = view(SORTS)
    panel = viewer.open_panel("Values")
    expect(panel.get_by_role("img")).to_have_accessible_name("items (app): 10 values")
    panel.get_by_label("Smoothing").select_option("Median")
    panel.get_by_role("slider").fill("1")
    viewer.button("Table").click()
    expect(viewer.rows().nth(1).get_by_role("gridcell")).to_have_text(["200.000 µs", "90", "30"])
    panel.get_by_label("Smoothing").select_option("Gaussian")
    expect(viewer.rows().nth(1).get_by_role("gridcell").last).to_contain_text("75.")

    viewer.track_option("main", "Select this track")
    expect(viewer.open_panel("Values")).to_contain_text("The selected tracks have no values")
    viewer.button("on all tracks").click()
    expect(panel).to_contain_text("10 rows")


def test_a_duration_against_a_value_shows_its_complexity(view):
    viewer = view(SORTS)
    panel = viewer.open_panel("Values")
    viewer.button("Against a duration").click()
    chart = panel.get_by_role("img")
    growth = "10 calls: the duration grows as the value to the power 2.00"
    expect(chart).to_have_accessible_name(f"Its argument n: {growth}")
    panel.get_by_label("Value", exact=True).select_option("items (app)")
    expect(chart).to_have_accessible_name(f"items (app): {growth}")
    box = chart.bounding_box()
    viewer.click(box["x"] + box["width"] - 16, box["y"] + 20)
    expect(viewer.page.get_by_role("complementary")).to_contain_text("Duration100 µs")


def test_source_comes_only_from_the_named_folders(view, tmp_path):
    project = tmp_path / "project"
    (project / "lib").mkdir(parents=True)
    code = "import traceglass as tg\n\nwith tg.span(name):  # <b>here</b>\n    pass\n"
    write(project / "lib" / "work.py", code)
    write(tmp_path / "private.py", code)
    (project / "link.py").symlink_to(tmp_path / "private.py")
    files = {
        "moved": "/build/server/lib/work.py",
        "bare": "work.py",
        "outside": str(tmp_path / "private.py"),
        "above": "../private.py",
        "linked": "link.py",
    }
    with tg.record(tmp_path / "run.tgr"):
        for name, file in files.items():
            exec(compile(code, file, "exec"), {"name": name})

    viewer = view(tmp_path / "run.tgr", arguments=["--sources", project])
    panel = viewer.open_panel("Source")
    expect(panel).to_contain_text("Click a span")
    for name in ("outside", "moved", "above", "bare", "linked"):
        viewer.search(name)
        if name in ("moved", "bare"):
            expect(panel.locator("[aria-current]")).to_contain_text("# <b>here</b>")
        else:
            expect(panel).to_contain_text(f"is like {files[name]}")
