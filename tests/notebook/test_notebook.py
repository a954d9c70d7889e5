"""A real kernel runs the cells, and Chromium shows what they give."""

import re
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from easy_profiler.prof import game
from http_client import Client
from jupyter_client.manager import start_new_kernel
from playwright.sync_api import expect
from support import rows, span, write

import traceglass as tg

PATIENCE_MS = 20_000


@pytest.fixture(scope="module")
def run_cell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
            patch.setenv(name, str(folder))
        manager, client = start_new_kernel(cwd=folder, startup_timeout=120)

    def run(code):
        """Gives the cell's outputs, by type of content or of message."""
        outputs = {}

        def note(message):
            content = message["content"]
            outputs.update(content.get("data", {}))
            outputs[message["msg_type"]] = content

        client.execute_interactive(code, output_hook=note, timeout=120)
        return outputs

    assert "error" not in run("%load_ext traceglass\nimport traceglass as tg")
    run("def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)")
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def show(chromium, tmp_path):
    """Puts an output on a page of another origin, as a notebook does."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    page = chromium.new_page()

    def show(html):
        write(tmp_path / "index.html", f'<meta charset="utf-8">{html}')
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        return page

    yield show
    page.close()
    server.shutdown()
    server.server_close()


def test_a_trace_shows_its_summary_and_the_viewer(run_cell, show, tmp_path):
    path = write(tmp_path / "game.prof", bytes(game()))
    page = show(run_cell(f"tg.open({str(path)!r})")["text/html"])
    expect(page.get_by_role("row").nth(1)).to_contain_text("Load forest")
    (viewer,) = page.main_frame.child_frames
    expect(viewer.locator(".track .name", has_text="Main")).to_be_visible(timeout=PATIENCE_MS)


def test_without_the_kernel_a_picture_remains_and_text_stays_text(show, tmp_path):
    name = '<img src=x onerror="document.title=1">&$x$'
    with tg.open(write(tmp_path / "a.json", [span(name, 0, 100)])) as trace:
        html = trace._repr_html_()
    port = int(re.search(r"127\.0\.0\.1:(\d+)", html)[1])
    with socket.socket() as held:  # so that nothing else can answer there
        held.bind(("127.0.0.1", port))
        page = show(html)
    expect(picture := page.get_by_alt_text("Timeline")).to_be_visible(timeout=PATIENCE_MS)
    assert picture.evaluate("image => image.naturalWidth") > 0
    expect(page.get_by_role("cell").first).to_have_text(name)
    assert trace._repr_html_() is None


def test_only_an_inline_viewer_may_be_framed_and_it_has_its_own_token(tmp_path, monkeypatch):
    monkeypatch.setenv("TRACEGLASS_TOKEN", "lasting")
    with tg.open(write(tmp_path / "a.json", [span("a", 0, 1)])) as trace:
        inline = re.search(r'data="(.*?)"', html := trace._repr_html_())[1]
        policies = [
            Client(url).request("").headers["content-security-policy"]
            for url in (inline, trace.view(port=0, browser=False).url)
        ]
    assert ["frame-ancestors" in policy for policy in policies] == [False, True]
    assert "lasting" not in html


def test_the_magic_records_a_cell(run_cell):
    outputs = run_cell("%%traceglass trace\nanswer = fib(10)\nanswer + 1")
    assert "fib" in outputs["text/html"]
    assert outputs["execute_result"]["data"]["text/plain"] == "56"
    count = run_cell("answer, len(trace.query(\"FROM spans WHERE name LIKE '%fib'\"))")
    assert count["text/plain"] == "(55, 177)"


def test_the_kernel_stays_out_of_the_trace(run_cell):
    run_cell("%%traceglass\nfib(1)")  # its viewer runs on
    run_cell("""%%traceglass trace
import threading, time
worker = threading.Thread(target=print, args=["hello"], kwargs={"flush": True}, name="mine [1]")
worker.start(); worker.join(); time.sleep(0.3)""")
    sql = "SELECT DISTINCT kind, t.name FROM spans JOIN tracks t ON t.id = track_id ORDER BY 2"
    found = run_cell(f"trace.query({sql!r}).rows()")["text/plain"]
    assert found == str([("thread", "MainThread"), ("thread", "mine [1]")])


def test_the_magic_keeps_marks_alone_in_a_file(run_cell, tmp_path):
    path = tmp_path / "my cell.tgr"
    run_cell(f"%%traceglass --no-calls -o '{path}'\nwith tg.span('marked'):\n    fib(5)")
    assert rows(path, "SELECT name FROM spans") == [("marked",)]


def test_a_failing_cell_shows_its_trace_and_its_error(run_cell):
    outputs = run_cell("%%traceglass\nfib(3)\n1 / 0")
    assert "fib" in outputs["text/html"]
    assert outputs["error"]["ename"] == "ZeroDivisionError"


def test_a_semicolon_hides_the_value(run_cell):
    assert "execute_result" not in run_cell("%%traceglass --no-calls\nfib(3);  # quietly")


@pytest.mark.parametrize("option", ["--dept=x", "--min-duration=soon", "-o no/such/folder.tgr"])
def test_a_wrong_option_runs_nothing(run_cell, option):
    run_cell("ran = False")
    outputs = run_cell(f"%%traceglass {option}\nran = True")
    assert "UsageError: %%traceglass" in outputs["stream"]["text"]
    assert run_cell("ran")["text/plain"] == "False"
