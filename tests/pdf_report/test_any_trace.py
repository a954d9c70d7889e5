import json
import re
from dataclasses import replace
from pathlib import Path

import matplotlib
import pytest
from PIL import Image
from riscv.logs import ri5cy
from riscv.toolchain import Step
from support import event, span, write

import traceglass as tg
from pdf_report.reading import report, write_report
from traceglass import UsageError
from traceglass.formats._registry import all_formats
from traceglass.report.paper import fonts


def game():
    events = []
    for frame in [*range(13), *range(14, 21)]:
        draw = 35_000 if frame == 12 else 4000
        events += [
            span("Frame", frame * 30_000, draw + 1000),
            span("draw", frame * 30_000 + 500, draw, args={"calls": 100 + frame}),
            event("C", "heap", frame * 30_000, args={"used": frame * 2.5}),
        ]
    return events


def test_spans_frames_latencies_and_counters(tmp_path):
    made = report(write(tmp_path / "game.json", game()), "--title", "Level 3")
    assert made.titles == [
        *("Where the time went", "Call tree", "Frames", "Latencies", "Counters", "Findings")
    ]
    made.check_contents()
    assert made.pages[0].title == "Level 3"
    assert {"Slow frame: draw", "1 of 20"} <= set(made.pages[0].texts)
    times = made["Where the time went"]
    assert times.row("draw") == ["draw", "84.7%", "111 ms", "111 ms", "20", "35.0 ms"]
    assert times.row("thread 1") == ["thread 1", f"{131 / 605:.1%}"]
    assert made["Frames"].row("#12") == ["#12", "360.0 ms", "36.0 ms", "draw +31.0 ms"]
    assert "highest: 50 at" in made["Counters"].text


def test_a_selection_and_damage_show_on_every_page(tmp_path):
    trace = write(tmp_path / "cut.json", json.dumps(game())[:-30])
    made = report(trace, "--start", "30ms", "--end", "120ms")
    assert made["Where the time went"].row("draw")[4] == "3"
    for page in made.pages:
        assert "from 30.00 ms to 120.00 ms" in page.text
        assert any(text.startswith("Warning: ") for text in page.texts)
    assert "[cut_off]" in made.pages[0].text


def test_names_stay_text_whatever_the_settings(tmp_path, capfd, caplog):
    names = [
        r"$\frac{a$ 100% _x^",
        "tab\there\x1b[2J\u202e",
        "it's (1) \\",
        "计算 😀 é",
        "W" * 9000,
    ]
    events = [
        span(name, (i * 5 + number) * 100, 90 - number, tid=number)
        for number, name in enumerate(names)
        for i in range(5)
    ]
    events += [event("M", "thread_name", tid=i, args={"name": n}) for i, n in enumerate(names)]
    events += [event("C", names[2], i, args={"v": v}) for i, v in enumerate([1.7e308, -1.7e308])]
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight"}):
        made = report(write(tmp_path / "$names$.json", events))
    texts = made["Where the time went"].texts
    assert {names[0], r"tab\u0009here\u001b[2J\u202e", names[2]} <= set(texts)
    assert any(text.startswith("WWW") and "…" in text for text in texts)
    assert "计" in "".join(texts) or r"\u8ba1" in "".join(texts)
    *notes, last = capfd.readouterr().err.splitlines()
    assert last.startswith("Wrote ") and all("No installed font" in note for note in notes)
    assert not caplog.records


def test_a_character_that_no_font_has_gets_a_note(tmp_path, monkeypatch):
    own = fonts._glyph
    monkeypatch.setattr(
        fonts, "_glyph", lambda each, bold: None if each == "计" else own(each, bold)
    )
    with tg.open(write(tmp_path / "t.json", [span("计 é\x1b", 0, 5)])) as trace:
        (note,) = trace.report(tmp_path / "t.pdf")
    assert note.startswith(r"No installed font has 计, so the report has \u8ba1")


def test_tracks_of_one_name_stay_apart(tmp_path):
    events = [span("work", 0, 100, pid=1), span("work", 50, 25, pid=2)]
    page = report(write(tmp_path / "t.json", events))["Where the time went"]
    assert page.row("thread 1, process 1")[1] == "100.0%"
    assert page.row("thread 1, process 2")[1] == "25.0%"


@pytest.mark.parametrize("events", [[], [event("i", "only")], [event("B", "open")]])
def test_next_to_nothing(tmp_path, events):
    assert "VERDICT" in report(write(tmp_path / "t.json", events)).pages[0].texts


def test_plugins_draw_and_one_that_fails_costs_only_its_page(tmp_path, capfd):
    plugin = """
from traceglass.plots import *
shapes = [Mark(), Box(filled=True, color="#f008"), Polygon([(0, 0), (1, 1), (1, 0)])]
good = EventPlot("Draws", "draw", shape=lambda hit, calls: [*shapes, Label(f"made {calls} calls")])
bad = EventPlot("Broken", "draw", shape=lambda hit: 1 / 0)
"""
    options = ["--plugin", write(tmp_path / "mine.py", plugin), "--plot-max", "draw:calls"]
    made = report(write(tmp_path / "t.json", game()), *options, "--filter", "(?i)draw|th", status=2)
    assert "ZeroDivisionError" in made["Plot: Broken"].text
    assert "ZeroDivisionError" in capfd.readouterr().err
    assert 3 < sum(text.startswith("made 1") for text in made["Plot: Draws"].texts) < 20
    assert made["Plot: Max draw:calls"].row("120")[1:] == ["600.5 ms", "120"]


def test_a_kernel_trace(tmp_path):
    names = {0: "swapper/0", 7: "hog", 8: "audio"}

    def switch(old, state, new):
        return old, (
            f"sched_switch: prev_comm={names[old]} prev_pid={old} prev_prio=120 prev_state={state}"
            f" ==> next_comm={names[new]} next_pid={new} next_prio=120"
        )

    by_millisecond = {
        0: switch(0, "R", 7),
        10: (7, "sched_wakeup: comm=audio pid=8 prio=120 target_cpu=000"),
        13: switch(7, "R", 8),
        18: switch(8, "S", 7),
        20: switch(7, "S", 0),
    }
    text = "# tracer: nop\n" + "".join(
        f"{names[pid]}-{pid} [000] d... 1.{ms:03}000: {said}\n"
        for ms, (pid, said) in by_millisecond.items()
    )
    made = report(write(tmp_path / "trace.txt", text))
    assert "tasks that ran" in made.pages[0].texts
    assert "spans" not in made.pages[0].texts
    assert made["CPUs and tasks"].row("hog-7") == ["hog-7", "75.0%"]
    assert "highest: 3.00 ms at 10.00 ms, audio-8" in made["Wake-up latency"].text
    assert "highest: 5.00 ms at 13.00 ms, hog-7" in made["Preemptions"].text
    assert made["Kernel events"].row("sched_switch")[:3] == ["sched_switch", "80.0%", "4"]
    assert made["Plot: Wake-up latency"].label("audio-8")


def test_an_instruction_trace(tmp_path):
    load = Step(0x2000, 0x0005A503, "lw", "x10,0(x11)")
    back = Step(0x2004, 0xFE050EE3, "beq", "x10,x0,-4", cycles=3)
    made = report(write(tmp_path / "trace_core_00_0.log", ri5cy([load, back] * 50 + [load])))
    assert "101" in made.pages[0].texts
    assert "Hot functions" in made.titles
    assert made["Hot lines and instructions"].row("0x2004")[-4:] == ["150", "50", "3", "100"]
    assert made["Instruction mix"].row("branch")[2] == "150"


def test_the_example_in_the_docs(tmp_path, monkeypatch):
    docs = Path(__file__).parents[2] / "docs"
    scope = {}
    for page in ("adding-a-format.md", "reports.md"):
        exec(re.findall("```python\n(.*?)```", (docs / page).read_text(), re.DOTALL)[0], scope)
    monkeypatch.setitem(all_formats(), "jobs", replace(scope["FORMAT"], pages=scope["pages"]))
    made = report(write(tmp_path / "log", "job,start_us,run_us,retries\nmake,1,5,0\ntest,6,2,3\n"))
    assert "highest: 3 at 5.000 µs, test" in made["Retries"].text
    assert "retries" in made.pages[0].texts


def test_a_png_for_each_page(tmp_path):
    trace = write(tmp_path / "t.json", [span("a", 0, 5)])
    write_report(trace, "-o", tmp_path / "r.png")
    names = sorted(path.stem for path in tmp_path.glob("*.png"))
    assert names == ["r", "r-call-tree", "r-findings", "r-where-the-time-went"]
    with Image.open(tmp_path / "r-call-tree.png") as image:
        assert image.size == (1684, 1190)
        assert image.crop((80, 60, 300, 110)).convert("L").getextrema()[0] < 50  # the title
    (tmp_path / "r.png").unlink()
    with pytest.raises(UsageError, match="exists"):
        write_report(trace, "-o", tmp_path / "r.png")
    assert not (tmp_path / "r.png").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "t.pdf exists"),
        (["-o", "r.txt"], "must end in .pdf, .png or .html"),
        (["-o", "gone/r.pdf"], "no folder gone"),
        (["-o", "r.pdf", "--filter", "("], "no regular expression"),
        (["-o", "r.pdf", "--filter", "a{99999999999999999999}"], "no regular expression"),
        (["-o", "r.pdf", "--max-size", "1MB"], "--max-size does not apply"),
        (["-o", "r.html", "--legend", "inside"], "--legend does not apply"),
    ],
)
def test_mistakes_are_refused_before_the_trace_is_read(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "t.pdf", "mine")
    with pytest.raises(UsageError, match=message):
        write_report("t.json.gz", *options)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("t.pdf", "mine")]
