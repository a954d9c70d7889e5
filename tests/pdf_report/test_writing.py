"""What reports of every kind share: their files, their title, and `Trace.report`."""

import json

import pytest
from one_file.files import all_bytes
from support import event, span, write

import traceglass as tg
from pdf_report.reading import Report, write_report
from traceglass.plots import EventPlot
from traceglass.report.paper import rendering

SPANS = [span("draw", 10 * n, 5, args={"calls": n}) for n in range(4)]


@pytest.mark.parametrize("name", ["t.html", "t.pdf"])
def test_an_input_is_never_replaced(tmp_path, monkeypatch, name):
    trace = write(tmp_path / name, SPANS)
    before = trace.read_bytes()
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(tg.UsageError, match="is an input"):
        write_report(trace, "-o", tmp_path / "link" / name, "--overwrite")
    monkeypatch.chdir(tmp_path)
    with tg.open(name) as opened:
        monkeypatch.chdir("/")
        for method in (opened.report, lambda *to, **how: opened.export(*to, to="csv", **how)):
            with pytest.raises(tg.UsageError, match="is an input"):
                method(trace, overwrite=True)
    assert trace.read_bytes() == before


def test_the_title_tells_which_run_it_is_and_other_folders_stay_private(tmp_path):
    folder = tmp_path / "my secrets" / "night-run" / "ctf"
    folder.mkdir(parents=True)
    for name, content in {"a.json": SPANS, "b.json": SPANS, "notes.txt": "no trace"}.items():
        write(folder / name, content)
    with tg.open(folder) as opened:
        opened.report(tmp_path / "r.pdf")
    pages = Report(tmp_path / "r.pdf").pages
    assert pages[0].title == "night-run/ctf"
    assert all("notes.txt" in page.text and "secrets" not in page.text for page in pages)


def test_a_pdf_in_a_folder_of_traces_is_made_anew_and_says_what_it_left_out(tmp_path):
    counters = [event("C", f"level {n}", 1, args={"v": n}) for n in range(14)]
    write(tmp_path / "t.json", counters)
    write(tmp_path / "r.pdf", "%PDF old")
    with tg.open(tmp_path) as opened:
        notes = opened.report(tmp_path / "r.pdf", overwrite=True)
    assert notes == ["2 of 14 counters have no chart."]
    assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF-1")


def test_no_png_appears_unless_all_do(tmp_path, monkeypatch):
    real = rendering.write_pngs

    def fill_the_disk(sheets, paths):
        real(sheets[:1], paths[:1])
        raise OSError(28, "full")

    monkeypatch.setattr(rendering, "write_pngs", fill_the_disk)
    with pytest.raises(tg.UsageError, match=r"r\.png: cannot write it: No space"):
        write_report(write(tmp_path / "t.json", SPANS), "-o", tmp_path / "r.png")
    assert [each.name for each in tmp_path.iterdir()] == ["t.json"]


def test_the_plots_of_a_page_are_its_own_and_their_failures_are_told(tmp_path):
    broken = EventPlot("Broken", "draw", shape=lambda hit: 1 / 0)
    with tg.open(write(tmp_path / "t.json", SPANS)) as opened:
        (note,) = opened.report(tmp_path / "a.html", plugin=[broken], plot_max="draw:calls")
        assert opened.report(tmp_path / "b.html") == []
    assert "Broken" in note
    assert "ZeroDivisionError" in note
    assert b"Max draw:calls" in all_bytes(tmp_path / "a.html")
    assert b"Max draw:calls" not in all_bytes(tmp_path / "b.html")


def test_export_from_python(tmp_path):
    events = [*SPANS, span("wait", 50, 9), span("wait", 60, 1)]
    with tg.open(write(tmp_path / "t.json", events)) as opened:
        assert opened.export(tmp_path / "a.json", name="wait", min_duration="2us") == []
        notes = opened.export(tmp_path / "a.folded")
    kept = json.loads((tmp_path / "a.json").read_text())["traceEvents"]
    assert [(each["name"], each["dur"]) for each in kept if each["ph"] == "X"] == [("wait", 9)]
    assert "Arguments left out, of spans and instants: 4." in notes
