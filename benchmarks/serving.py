"""The time to serve one screen over HTTP, at 10M events beside 1M.

A screen is 12 threads (72 drawing rows) and 1,400 pixels, asked for as the viewer does. Each screen
has a random place, random threads, and a zoom drawn evenly from the logarithmic range between the
whole trace and 100 ns. Each round starts a new server, so nothing is decoded beforehand.
"""

import http.client
import json
import math
import random
import statistics
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from harness import LARGE, SMALL, Results, generated_trace, option_parser, viewing

PIXELS = 1400
TRACKS = 12
SCREENS = 200


def time_screens(url: str, rng: random.Random) -> list[float]:
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.netloc)

    def call(route: str, body: bytes | None = None) -> bytes:
        connection.request("POST" if body else "GET", address.path + route, body)
        reply = connection.getresponse()
        assert reply.status == 200
        return reply.read()

    trace = json.loads(call("api/trace"))
    start, end = int(trace["start"]), int(trace["end"])
    threads = [track["id"] for track in trace["tracks"] if track["layers"]]
    seconds = []
    for _ in range(SCREENS):
        width = int(math.exp(rng.uniform(math.log(100), math.log(end - start))))
        left = rng.randint(start, end - width)
        level = max(0, math.ceil(math.log2(width / PIXELS)))
        top = rng.randrange(len(threads) - TRACKS + 1)
        tiles = [
            {"track": track, "layer": "spans", "level": level, "index": str(index), "band": 0}
            for track in threads[top : top + TRACKS]
            for index in range(left >> level + 9, ((left + width) >> level + 9) + 1)
        ]
        body = json.dumps({"tiles": tiles}).encode()
        began = time.perf_counter()
        call("api/tiles", body)
        seconds.append(time.perf_counter() - began)
    return seconds


def main(argv: list[str] | None = None) -> None:
    options, _ = option_parser(__doc__, rounds=3).parse_known_args(argv)
    traces = {events: generated_trace(options.data, events) for events in (SMALL, LARGE)}
    seconds: dict[int, list[float]] = {events: [] for events in traces}
    with tempfile.TemporaryDirectory(dir=options.data) as cache:
        for seed in range(options.rounds):
            for events, trace in traces.items():
                with viewing(trace, Path(cache)) as url:
                    seconds[events] += time_screens(url, random.Random(seed))

    def figures(events: int) -> tuple[float, str]:
        cuts = statistics.quantiles(seconds[events], n=20)
        return cuts[18], f"{cuts[18] * 1e3:.1f} ms (median {cuts[9] * 1e3:.1f})"

    (large, ours), (small, beside) = figures(LARGE), figures(SMALL)
    what = "One screen at 10M, 95th percentile"
    Results().row(what, ours, f"at 1M: {beside}", large / small, "at most 2", large / small <= 2)


if __name__ == "__main__":
    main()
