"""The list, and the filtered timeline, equal a plain sort and a plain filter."""

import json
import random

import pytest
from http_client import Client
from support import event, span, write

import traceglass as tg

BURST = 2500


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    """Shorter than the burst, so that the list has to look closer."""
    monkeypatch.setattr("traceglass.plots._listing._SHORT_STRETCH_ROWS", BURST // 2)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    draw = random.Random(1)
    times = [draw.randrange(10**9) for _ in range(700)]
    times += [5 * 10**8 + draw.randrange(4000) for _ in range(BURST)]
    events = []
    for ts in times:
        more = {"tid": draw.randint(1, 3), "args": {"n": draw.randrange(100)}}
        is_span = draw.random() < 0.3
        events.append(
            span("s", ts, 1, **more) if is_span else event("i", draw.choice("ab"), ts, **more)
        )
    folder = tmp_path_factory.mktemp("list")
    paths = write(folder / "one.json", events[100:]), write(folder / "two.json", events[:100])
    with tg.open(*paths) as trace:
        columns = "ts, id, name, track_id, (args->>'n')::INT"
        sql = f"SELECT {columns} FROM spans UNION ALL SELECT {columns} FROM events ORDER BY 1, 2"
        yield Client(trace.view(port=0, browser=False).url), trace.query(sql).rows()


def call(client, route, wanted, **given):
    reply = client.request(f"api/events/{route}", {"filter": wanted, **given})
    assert reply.status == 200, reply.body
    return json.loads(reply.body)


def search(column, match, text):
    return {"search": {"column": column, "match": match, "text": text}}


def cases(rows):
    start, end = rows[100][0], rows[-100][0]
    track = rows[len(rows) // 2][3]
    return [
        ({}, rows),
        ({"events": ["a", "s"]}, [row for row in rows if row[2] != "b"]),
        ({"tasks": [track], "hidden": ["tasks"]}, [row for row in rows if row[3] != track]),
        (
            {
                "tasks": [track],
                "events": ["a"],
                "hidden": ["events"],
                "expression": "n>=0x10 && n<50",
            },
            [row for row in rows if row[3] == track and row[2] != "a" and 16 <= row[4] < 50],
        ),
        ({"table": "spans", "expression": "n == 1"}, [r for r in rows if r[2::2] == ("s", 1)]),
        ({"events": ["'; --"]}, []),
        (
            {"area": {"start": str(start), "end": str(end), "tracks": [track], "strict": True}},
            [row for row in rows if row[3] == track and start <= row[0] < end],
        ),
        ({"area": {"tracks": []}}, []),
        (search("name", "is", "A"), [row for row in rows if row[2] == "a"]),
        (search("info", "has", ":1"), [row for row in rows if str(row[4])[0] == "1"]),
        (search("info", "lacks", "7"), [row for row in rows if "7" not in str(row[4])]),
    ]


def test_pages_and_positions(served):
    client, rows = served
    draw = random.Random(2)
    for wanted, kept in cases(rows):
        assert call(client, "count", wanted)["size"] == len(kept)
        for first in (0, draw.randrange(len(kept) + 1), max(len(kept) - 30, 0)):
            page = call(client, "page", wanted, first=first, count=400)["rows"]
            shown = [(int(r["ts"]), r["id"], r["name"], r["track_id"], r["info"]) for r in page]
            assert shown == [(*r[:4], f'{{"n":{r[4]}}}') for r in kept[first : first + 400]]
        for place in (draw.choice(rows)[:2], (-5, 0), (10**15, 0)):
            found = call(client, "position", wanted, ts=str(place[0]), id=place[1])["position"]
            assert found == sum(row[:2] < place for row in kept)


def test_the_timeline_keeps_what_the_list_keeps(served):
    client, rows = served

    class Filtered(Client):
        def request(self, route, body):
            return client.request("api/events/tiles", body | {"filter": wanted})

    for wanted, kept in cases(rows)[1:4]:  # noqa: B007
        for track in {row[3] for row in rows}:
            for layer, names in (("spans", "s"), ("events", "ab")):
                ids = {row[1] for row in kept if row[3] == track and row[2] in names}
                marks = Filtered("").marks(track, layer, 31, 0)
                assert sum(mark.count for mark in marks) == len(ids)
                assert {mark.id for mark in marks} <= ids


def test_a_wrong_filter_is_explained(served):
    for wanted, message in [
        ({"expression": "m > 1"}, "field 'm'"),
        ({"expression": "n >"}, "syntax error"),
        ({"tasks": ["1) OR (true"]}, "`tasks` must be a list"),
        (search("ts", "has", "1"), "no search 'has' of a column 'ts'"),
        ({"table": "tracks"}, "no table 'tracks'"),
    ]:
        reply = served[0].request("api/events/count", {"filter": wanted})
        assert reply.status == 400 and message in json.loads(reply.body)["error"]
