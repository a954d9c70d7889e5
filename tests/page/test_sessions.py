"""A saved session brings back its files, offsets and plots, and never runs its plugins."""

import json
import os

import pytest
from easy_profiler.prof import Prof
from http_client import Client
from playwright.sync_api import expect
from support import write

import traceglass as tg
from page.steps import choose, drop, menu_item, post, program, title, told
from traceglass.cli.verbs import view as verb
from traceglass.model.errors import TraceglassError

PLUGIN = """from pathlib import Path
from traceglass.plots import EventPlot
Path(__file__).with_name("it ran").touch()
sends = EventPlot("Sends", "send")
"""


def is_restored(viewer):
    expect(title(viewer)).to_have_text("cpu.json and 1 more")
    expect(viewer.panel.get_by_label("Offset of gpu.json")).to_have_value("-2.5ms")
    expect(viewer.track("Max send:size")).to_have_count(2)
    viewer.button("1 plugin not loaded").click()
    expect(viewer.panel).to_contain_text("my plots.py'")
    expect(viewer.track("Sends")).to_have_count(0)


def test_a_session_comes_back_by_the_command_line_and_by_the_page(view, tmp_path):
    cpu = write(tmp_path / "cpu.json", program("main", 1))
    gpu = write(tmp_path / "gpu.json", program("queue", 2))
    plugin = write(tmp_path / "my plots.py", PLUGIN)
    options = ["--offset", "gpu.json=-2.5ms", "--plot-max", "send:size", "--plugin", plugin]
    first = view(cpu, gpu, arguments=options)
    expect(first.track("Sends")).to_be_visible()
    first.open_panel("Files")
    content = first.saved(menu_item(first, "Keep and share", "Save the session"))
    (tmp_path / "downloads").mkdir()
    session = write(tmp_path / "downloads/s.json", content)
    first.page.goto("about:blank")
    first.server.stop()
    (tmp_path / "it ran").unlink()

    is_restored(view(session, arguments=["--threads", "1"]))

    viewer = view(cpu)
    choose(viewer, menu_item(viewer, "Keep and share", "Load a session"), session)
    expect(viewer.page.get_by_label("Missing files")).to_have_text(f"gpu.json{gpu}")
    choose(viewer, viewer.button("Choose the files"), gpu)
    told(viewer, "Loaded s.json")
    is_restored(viewer)

    changed = {"s.json": content, "cpu.json": program("main", 1, 2), "gpu.json": gpu.read_bytes()}
    drop(viewer, changed)
    told(viewer, "Changed since it was saved: cpu.json")
    assert not (tmp_path / "it ran").exists()


@pytest.fixture
def shown(monkeypatch, tmp_path):
    """What `traceglass view` would serve for a session of these files."""

    def show(files, **more):
        served = []

        def serve(session, fragment, **_):
            sources = zip(session.timeline.sources, session.timeline.offsets, strict=True)
            served.extend([[(source.name, offset) for source, offset in sources], fragment])

        monkeypatch.setattr(verb, "serve", serve)
        saved = {"traceglass_session": "v=1&search='\x1b[2J'", "files": files, **more}
        verb.view(str(write(tmp_path / "s.json", "\ufeff" + json.dumps(saved, indent=2))))
        return served

    return show


def test_moved_files_are_found_beside_the_session_and_plugins_are_named(shown, tmp_path, capsys):
    (tmp_path / "ranks").mkdir()
    for name in ("ranks/0.json", "ranks/1.json", "dropped.json"):
        write(tmp_path / name, program(name))
    files = [
        {"name": "1.json", "path": "/gone/ranks", "offset": "1us"},
        {"name": "dropped.json", "path": None},
    ]
    sources, fragment = shown(files, plugins=["/a b.py"])
    assert (sources, "\x1b" in fragment) == ([("1.json", 1000), ("dropped.json", 0)], False)
    assert "not run. If you trust them, add '--plugin=/a b.py'" in capsys.readouterr().err


def test_each_file_is_read_with_its_own_options_again(monkeypatch, tmp_path):
    prof, names = Prof(), []
    prof.thread(name="Поток".encode("cp1251")).block("a", 0, 1000)
    with tg.open(write(tmp_path / "a.prof", bytes(prof)), encoding="cp1251") as trace:
        files = post(Client(trace.view(port=0, browser=False).url), "files")
    monkeypatch.setattr(
        verb, "serve", lambda session, **_: names.extend(t.name for t in session.timeline.tracks)
    )
    verb.view(str(write(tmp_path / "s.json", {"traceglass_session": "", "files": files})))
    assert "Поток" in names


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([], "names no files"),
        ([7], "is damaged"),
        ([{"name": "a.json", "offset": "soon"}], "not a time"),
        ([{"name": "a.json", "path": "/gone/a.json"}], "a.json is no longer at /gone/a.json"),
        ([{"name": "pipe", "path": "pipe"}], "Put it beside the session"),
        ([{"name": "a\0"}], "Put it beside the session"),
        ([{"name": "s.json", "path": "s.json"}], "s.json"),
    ],
)
def test_a_session_that_cannot_be_restored_says_why(shown, tmp_path, files, message):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(TraceglassError, match=message):
        shown(files)
