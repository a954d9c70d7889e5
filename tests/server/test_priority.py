"""A slow query leaves cores to the browser while the view moves, and only then."""

import http.client
import json
import os
import threading

from http_client import Client
from live.hosts import until
from support import span, write

import traceglass as tg

ENDLESS = "SELECT sum(hash(range)) FROM range(10_000_000_000_000)"


def test_a_slow_query_is_off_some_cores_only_while_tiles_are_asked_for(tmp_path):
    cores = os.sched_getaffinity(0)
    with tg.open(write(tmp_path / "trace.json", [span("work", 0, 5)])) as trace:
        client = Client(trace.view(port=0, browser=False).url)
        track, before = client.track_with("spans"), set(threading.enumerate())
        asking = http.client.HTTPConnection(client.address.netloc)
        asking.request("POST", f"{client.address.path}api/query", json.dumps({"sql": ENDLESS}))

        def analyses():
            started = set(threading.enumerate()) - before
            return [t.native_id for t in started if t.is_alive() and "analysis" in t.name]

        def is_confined_by_moving():
            client.marks(track, "spans", 0, 0)
            return len(os.sched_getaffinity(query)) == len(cores) - min(2, len(cores) // 2)

        try:
            (query,) = until(analyses)
            until(is_confined_by_moving)
            assert os.sched_getaffinity(0) == cores
            until(lambda: os.sched_getaffinity(query) == cores)
        finally:
            asking.close()
        until(lambda: not analyses())
