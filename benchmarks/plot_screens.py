"""One screen of a plot after its first draw, in a generated trace.dat and in one ten times longer.

A screen is what the viewer asks for: 1,920 bins on each of the plot's tracks, as the route answers
it. Both traces get the same zooms, and take turns. The dense zooms put events in every bin of both;
"same lengths" shows equal stretches of time, down to where single intervals are drawn.
"""

import http.client
import json
import random
import statistics
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

from harness import Results, option_parser, viewing
from kernel_import import kernel_trace

BINS = 1920
SCREENS = 15
BYTES_PER_HIT = 64
PLUGIN = Path(__file__).with_name("plot_screens") / "plugin.py"


class Server:
    def __init__(self, url: str) -> None:
        self._address = urlsplit(url)
        self.connection = http.client.HTTPConnection(self._address.netloc)
        trace = json.loads(self.call("trace", None))
        self.start, self.length = int(trace["start"]), int(trace["end"]) - int(trace["start"])
        began = time.perf_counter()
        while (reply := json.loads(self.call("plots/list", {})))["busy"]:
            time.sleep(0.2)
        self.first_seconds = time.perf_counter() - began
        self.plots = {plot["name"]: plot for plot in reply["plots"]}
        assert not any(plot["error"] for plot in self.plots.values()), self.plots

    def call(self, route: str, given: object) -> bytes:
        method, body = ("GET", None) if given is None else ("POST", json.dumps(given))
        self.connection.request(method, f"{self._address.path}api/{route}", body)
        reply = self.connection.getresponse()
        assert reply.status == 200, reply.read()
        return reply.read()

    def screen(self, name: str, place: float, length: int) -> tuple[float, int]:
        """Its seconds, and how many hits it has."""
        start = self.start + int(place * (self.length - length))
        view = {"start": str(start), "end": str(start + length), "bins": BINS}
        plot = self.plots[name]
        assert plot["tracks"], plot
        began = time.perf_counter()
        reply = self.call("plots/draw", {"key": plot["key"], "tracks": plot["tracks"][:40], **view})
        seconds, drawn = time.perf_counter() - began, json.loads(reply)
        assert not drawn["failed"]
        return seconds, len(drawn["hits"]) * 3 // 4 // BYTES_PER_HIT


def main(argv: list[str] | None = None) -> None:
    parser = option_parser(__doc__, rounds=3)
    parser.add_argument("--events", type=int, default=3_000_000)
    options, _ = parser.parse_known_args(argv)
    sizes = options.events, 10 * options.events
    with ExitStack() as stack:
        cache, more = options.data / "plot-cache", ["--plugin", PLUGIN]
        servers = [
            Server(stack.enter_context(viewing(kernel_trace(options.data, size), cache, *more)))
            for size in sizes
        ]
        servers[0].connection.close()  # it has been idle too long; the next call opens it anew
        results, draw = Results(), random.Random(0)
        for name in ("Field", "Interval", "Longest interval"):
            for server in servers:
                server.screen(name, 0, server.length)  # its first draw
            for zoom in ("dense", "same lengths"):
                runs: list[list[tuple[float, int]]] = [[], []]
                for _ in range(SCREENS * options.rounds):
                    place, depth = draw.random(), draw.random()
                    for server, run in zip(servers, runs, strict=True):
                        dense = server.length / 4**depth
                        same = servers[0].length / 10 ** (1 + 3 * depth)
                        run.append(
                            server.screen(name, place, int(dense if zoom == "dense" else same))
                        )
                small, large = (statistics.median(each for each, _ in run) for run in runs)
                beside, ours = (
                    f"{size / 1e6:g}M: {seconds * 1e3:.1f} ms, "
                    f"{statistics.mean(hits for _, hits in run):,.0f} shapes"
                    for size, seconds, run in zip(sizes, (small, large), runs, strict=True)
                )
                ratio = large / small
                results.row(
                    f"{name} plot, {zoom}", ours, beside, ratio, "within 2 times", ratio <= 2
                )
        firsts = (
            f"{s.first_seconds:.1f} s at {n / 1e6:g}M" for s, n in zip(servers, sizes, strict=True)
        )
        print(f"\nPreparing these three and any built-in plots that are on: {', '.join(firsts)}.")


if __name__ == "__main__":
    main()
