import json
import socket

import pytest
from http_client import Client
from support import event, span, write

import traceglass as tg


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    events = [
        event("M", "process_name", args={"name": "app"}),
        span("frame", 0, 100, cat="loop"),
        span("Draw", 10, 5, args={"mesh": {"id": 2**60, "tags": ["a"]}}, bind_id=1, flow_out=True),
        span("redraw", 10, 5, tid=2, bind_id=1, flow_in=True),
        event("i", "drawn 'all'", 50),
        event("E", "", 60),
    ]
    with tg.open(write(tmp_path_factory.mktemp("routes") / "trace.json", events)) as opened:
        yield opened


@pytest.fixture(scope="module")
def client(trace):
    return Client(trace.view(port=0, browser=False).url)


def test_the_description(client):
    described = client.get("trace")
    assert (described["title"], described["start"], described["end"]) == (
        "trace.json",
        "0",
        "100000",
    )
    assert [(t["kind"], t["name"], t["tid"]) for t in described["tracks"]] == [
        ("process", "app", None),
        ("thread", None, "1"),
        ("thread", None, "2"),
    ]
    assert {each["name"]: each["rows"] for each in described["tracks"][1]["layers"]} == {
        "events": 1,
        "spans": 2,
    }
    assert [each["code"] for each in described["diagnostics"]] == ["unmatched_end"]


@pytest.mark.parametrize(
    ("direction", "positions"), [("next", [1, 2, 3, 1]), ("previous", [3, 2, 1, 3])]
)
def test_search_steps_through_the_matches_and_wraps(client, direction, positions):
    names, place = ["Draw", "redraw", "drawn 'all'"], {}
    for position in positions:
        found = client.get("search", text="DRAW", direction=direction, **place)
        assert (found["total"], found["position"], found["match"]["name"]) == (
            3,
            position,
            names[position - 1],
        )
        place = {"ts": found["match"]["ts"], "id": found["match"]["id"]}
    assert client.get("search", text="'a")["total"] == 1
    assert client.get("search", text="%") == {"total": 0, "position": 0, "match": None}


def test_an_item_has_its_parent_flows_and_arguments(client):
    item = client.get("item", id=client.get("search", text="draw")["match"]["id"])
    assert (item["ts"], item["dur"], item["row"], item["parent"]["name"]) == (
        "10000",
        "5000",
        1,
        "frame",
    )
    assert item["args"] == [["mesh.id", str(2**60)], ["mesh.tags", '["a"]']]
    assert [flow["to"]["name"] for flow in item["flows"]] == ["redraw"]
    assert client.get("flows", start=0, end=20_000) == {"flows": item["flows"], "truncated": False}
    assert client.get("flows", start=30_000, end=40_000)["flows"] == []


def test_summary_and_query(client):
    assert client.get("summary")["names"][0] == {
        "name": "frame",
        "count": 1,
        "total": "100000",
        "self": "95000",
    }
    assert client.query("SELECT name, ts, NULL::INT AS name FROM spans ORDER BY id", limit=1) == {
        "columns": [
            {"name": name, "numeric": numeric}
            for name, numeric in [("name", False), ("ts", True), ("name", True)]
        ],
        "rows": [["frame", "0", None]],
        "truncated": True,
    }
    assert "nope" in client.query("SELECT nope")["error"]


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("api/item?id=999", None, 404),
        ("api/item?id=1;DROP", None, 400),
        ("api/tiles", b"{", 400),
        ("api/tiles", {"tiles": [{"track": 1, "layer": "spans", "level": 99, "index": "0"}]}, 400),
        ("api/tiles", {"tiles": [{"track": 9, "layer": "spans", "level": 0, "index": "0"}]}, 400),
        ("../routes.py", None, 404),
    ],
)
def test_a_bad_request_gets_an_error(client, route, body, status):
    reply = client.request(route, body)
    assert reply.status == status and json.loads(reply.body)["error"]


def test_the_page_has_a_content_security_policy(client):
    page = client.request("")
    assert page.status == 200 and b"viewer.js" in page.body
    assert "default-src 'none'" in page.getheader("content-security-policy")
    assert client.address.hostname == "127.0.0.1"


def test_token_host_and_origin_are_checked(client):
    own = client.address.netloc
    assert client.request("api/trace", headers={"Origin": f"http://{own}"}).status == 200
    assert client.request("api/trace", headers={"Host": "localhost:1"}).status == 200
    refused = [
        client.request("/"),
        client.request("/api/trace"),
        client.request(f"{client.address.path[:-2]}/api/trace"),
        client.request("api/trace", headers={"Host": "rebound.example"}),
        client.request("api/trace", headers={"Origin": "http://other.example"}),
        client.request("api/query", {"sql": "SELECT 1"}, {"Origin": "null"}),
    ]
    assert [reply.status for reply in refused] == [403] * 6


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM read_text('{secret}')",
        "SELECT * FROM '{secret}'",
        "SELECT * FROM query('FROM read_text(''{secret}'')')",
        "SELECT * FROM glob('{folder}/*')",
        "SELECT * FROM enable_logging(storage = 'file', storage_path = '{folder}/log')",
        "COPY spans TO '{folder}/out.csv'",
        "SELECT 1; COPY spans TO '{folder}/out.csv'",
        "ATTACH '{folder}/new.db'",
        "DROP VIEW spans",
        "SET enable_external_access = true",
    ],
)
def test_sql_from_the_browser_reads_only_the_store(client, tmp_path, sql):
    secret = write(tmp_path / "secret.csv", "word\nswordfish\n")
    reply = client.query(sql.format(secret=secret, folder=tmp_path))
    assert list(reply) == ["error"] and "swordfish" not in reply["error"]
    assert list(tmp_path.iterdir()) == [secret]
    assert client.query("SELECT count(*) FROM spans")["rows"] == [["3"]]


def test_the_token_can_be_set_and_a_busy_port_is_explained(trace, monkeypatch):
    monkeypatch.setenv("TRACEGLASS_TOKEN", "open-sesame")
    with trace.view(port=0, browser=False) as viewer:
        assert viewer.url.endswith("/open-sesame/")
        port = Client(viewer.url).address.port
        with pytest.raises(tg.UsageError, match=f"port {port}: Address already in use"):
            trace.view(port=port, browser=False)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
