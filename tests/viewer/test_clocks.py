"""What only some formats have: cycles shorter than a nanosecond, and time off the CPU."""

from easy_profiler.prof import Prof
from playwright.sync_api import expect
from support import write


def test_instructions_shorter_than_a_nanosecond_are_told_apart(view, tmp_path):
    lines = ["                Time          Cycles PC       Instr    Mnemonic"]
    for cycle in range(100, 300):
        mnemonic, word = ("srli", "00555513") if cycle == 201 else ("andi", "01f57513")
        lines.append(f"{400 * cycle:20} {cycle:15} {4 * cycle:08x} {word} {mnemonic} x10, x10, 5")
    log = write(tmp_path / "trace_core_00_0.log", "\n".join(lines) + "\n")
    viewer = view(log, arguments=["--time-unit", "ps"])
    viewer.search("srli")
    expect(viewer.fact("Duration")).to_have_text("1 cycle")
    expect(viewer.fact("Start")).to_have_text("cycle 201")
    viewer.page.keyboard.press("f")
    expect(viewer.in_view).to_have_text("6 cycles in view")
    viewer.page.keyboard.press("m")
    markers = viewer.page.get_by_role("group", name="Markers")
    expect(markers).to_contain_text("A cycle 201B cycle 202")
    viewer.page.keyboard.press("u")
    expect(viewer.fact("Duration")).to_have_text("0.4 ns")
    expect(markers).to_contain_text("A 40.400 nsB 40.800 ns")


def test_context_switches_run_along_their_thread(view, tmp_path):
    prof = Prof()
    prof.thread(name="Loader").block("Load", 1000, 2000).switch(1400, 1600, 9, "kworker")
    (tmp_path / "run.prof").write_bytes(bytes(prof))
    viewer = view(tmp_path / "run.prof")
    expect(viewer.track("Loader")).to_have_css("height", "32px")
    y = viewer.track("Loader").bounding_box()["y"] + 6
    viewer.hover(viewer.x(0.5), y)
    expect(viewer.tooltip).to_contain_text("Off the CPU200 ns")
    expect(viewer.tooltip).to_contain_text("kworker")
    assert viewer.pixels(viewer.x(0.55), y) != viewer.pixels(viewer.x(0.65), y)
    viewer.track_names.filter(has_text="Loader").hover()
    expect(viewer.tooltip).to_contain_text("1 µs in spans200 ns off the CPU")

    viewer.page.keyboard.press("Control+,")
    viewer.page.get_by_role("checkbox", name="Context switches").uncheck()
    expect(viewer.track("Loader")).not_to_have_css("height", "32px")
    viewer.page.keyboard.press("Escape")
    viewer.button("Not drawn: context switches").click()
    viewer.button("Draw everything").click()
    expect(viewer.track("Loader")).to_have_css("height", "32px")
