"""What the routes for opening and capturing refuse."""

import json
import os
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import pytest
from easy_profiler.application import Application
from http_client import Client
from live.hosts import until
from support import span, write

import traceglass as tg
from page.steps import post

TRACE = json.dumps([span("a", 0, 1)]).encode()


@pytest.fixture
def trace(tmp_path):
    with tg.open(write(tmp_path / "first.json", TRACE)) as opened:
        yield opened


@pytest.fixture
def client(trace):
    return Client(trace.view(port=0, browser=False).url)


def send(client, opening, name, content=TRACE, headers=()):
    query = urlencode({**opening, "name": name})
    return client.request(f"api/opening/file?{query}", content, headers).status


def open_files(client, files):
    opening = post(client, "opening/new")
    assert {send(client, opening, *each) for each in files.items()} == {200}
    post(client, "opening/start", **opening)
    until(lambda: any(map(post(client, "opening", **opening).get, ("opened", "error"))))
    return post(client, "opening", **opening)


def uploads():
    return list(Path(os.environ["TRACEGLASS_CACHE_DIR"]).glob(".*/files/*"))


def test_a_name_leads_nowhere_else(client, tmp_path):
    opening = post(client, "opening/new")
    for name in ["", "..", "../up", "a/../../up", str(tmp_path / "absolute"), "a\0", "x" * 300]:
        assert send(client, opening, name) == 400, name
    assert [send(client, opening, name) for name in ("a", "a", "a/b")] == [200, 400, 400]
    assert not (tmp_path / "absolute").exists()


def test_size_is_checked_before_anything_is_stored(client):
    for announced in ({"bytes": 1 << 40}, {"files": 10_001}):
        assert client.request("api/opening/new", announced).status == 413
    opening = post(client, "opening/new")
    assert send(client, opening, "huge", b"", {"Content-Length": str(1 << 40)}) == 413
    assert send(client, opening, "endless", b"0\r\n\r\n", {"Transfer-Encoding": "chunked"}) == 411
    assert uploads() == []


def test_other_sites_and_strangers_are_refused(client):
    for route in ("opening/new", "opening/file", "program/connect"):
        assert client.request(f"api/{route}", {}, {"Origin": "http://example.test"}).status == 403
        assert client.request(f"api/{route}", {}, {"Host": "example.test"}).status == 403
        assert client.request(f"/guess/api/{route}", {}).status == 403
        assert client.request(f"/guess/opened/1/api/{route}", {}).status == 403


def test_a_dropped_store_cannot_point_at_another(client, trace, tmp_path):
    trace.save(private := tmp_path / "private.tg")
    files = {
        f"copy.tg/{path.relative_to(private)}": path.read_bytes()
        for path in private.rglob("*")
        if path.is_file()
    }
    assert open_files(client, files)["opened"]
    manifest = files["copy.tg/manifest.json"].replace(b'"s0-', f'"{private}/s0-'.encode())
    assert manifest != files["copy.tg/manifest.json"]
    assert open_files(client, {"copy.tg/manifest.json": manifest})["error"]


def test_a_stray_file_beside_a_folder_is_skipped(client):
    number = open_files(client, {"run/a.json": TRACE, "notes.txt": b"hello"})["opened"]
    shown = client.request(f"opened/{number}/api/trace")
    assert (shown.status, b"a.json" in shown.body) == (200, True)
    assert open_files(client, {"notes.txt": b"hello", "run/b": b"hello"})["error"]


def test_old_traces_make_way_and_nothing_is_left_behind(client, trace):
    numbers = [open_files(client, {"a.json": TRACE})["opened"] for _ in range(9)]
    statuses = [client.request(f"opened/{number}/api/trace").status for number in numbers]
    assert statuses == [404] + [200] * 8
    assert client.get("trace")["title"] == "first.json"
    assert send(client, post(client, "opening/new"), "abandoned") == 200
    assert len(uploads()) == 9
    trace.close()
    assert uploads() == []


def test_an_appended_file_lasts_while_a_timeline_has_it_and_moves_no_callers_trace(client, trace):
    files = [{"name": "first.json", "offset": "5us"}]
    for _ in range(9):
        sent = [open_files(client, {"a.json": TRACE})["opened"]]
        reply = post(client, "files/arrange", files=files, opened=sent, append=True)
    assert len(uploads()) == 8
    joined = Client(f"{client.address.geturl()}opened/{reply['opened']}/")
    files = [{"name": "a.json", "offset": "0"}]
    reply = post(joined, "files/arrange", files=files)
    alone = Client(f"{client.address.geturl()}opened/{reply['opened']}/")
    starts = "SELECT ts FROM spans ORDER BY ts"
    assert joined.query(starts)["rows"] == [["0"], ["5000"]]
    for _ in range(7):
        open_files(client, {"b.json": TRACE})
    assert joined.request("api/trace").status == 404
    assert alone.query(starts)["rows"] == [["0"]] and trace.query(starts).rows() == [(0,)]
    assert sorted(path.name for path in uploads()) == ["a.json", *["b.json"] * 7]


def test_the_page_cannot_have_a_file_opened_by_its_path(client, tmp_path):
    other = str(write(tmp_path / "other.json", TRACE))
    assert post(client, "files/arrange", files=[{"name": other, "path": other}]) == {
        "missing": [other]
    }
    for files in ([], "x", [1], [{"name": "first.json", "offset": "1e99s"}]):
        assert client.request("api/files/arrange", {"files": files}).status == 400


def test_a_shared_server_connects_to_nothing(trace):
    url = trace.view(port=0, host="0.0.0.0", browser=False).url
    client = Client(f"http://127.0.0.1:{url.rpartition(':')[2]}")
    with closing(Application()) as app:
        assert client.request("api/program/connect", {"address": app.address}).status == 403
        assert app.heard == []


def test_closing_the_server_does_not_leave_a_program_recording(client, trace):
    with closing(Application()) as app:
        post(client, "program/connect", address=app.address)
        post(client, "program/start")
        until(lambda: app.is_recording)
        trace.close()
        until(lambda: not app.is_recording)
