"""An area of the run on the screen, as the Compare panel asks for it."""

import json
from contextlib import closing
from urllib.request import urlopen

import pytest
from support import event, span, write

from traceglass.analysis.comparing.comparison import Run, compare
from traceglass.server.routes.comparison import show_comparison
from traceglass.server.viewer import Viewer
from traceglass.store.session import OpenOptions, Session


def run(origin, tids, late):
    """Steps every 100 µs. Those of `main` take `late` in the second half."""
    events = []
    for tid, name in zip(tids, ("main", "worker", "worker"), strict=True):
        events.append(event("M", "thread_name", origin, tid=tid, args={"name": name}))
        for n in range(40):
            dur = late if name == "main" and n >= 20 else 10 + tids.index(tid)
            events.append(span("step", origin + 100 * n, dur, tid=tid))
    return events


@pytest.fixture
def ask(tmp_path):
    paths = (
        write(tmp_path / "base.json", run(9000, (70, 8, 9), 10)),
        write(tmp_path / "new.json", run(0, (1, 2, 3), 50)),
    )
    base, new = (Session([path], OpenOptions()) for path in paths)
    with closing(base), closing(new):
        sides = [Run("base", base.timeline)], [Run("new", new.timeline)]
        show_comparison(new, *sides, compare(*sides))
        viewer = Viewer(new, host="127.0.0.1", port=0)
        track_of = {track.tid: track.id for track in new.timeline.tracks}

        def asked(route, tids, **given):
            given |= {"by": "name", "measure": "mean", "tracks": [track_of[t] for t in tids]}
            with urlopen(f"{viewer.url}api/{route}", json.dumps(given).encode()) as reply:
                return json.load(reply)

        yield asked
        viewer.close()


def test_other_runs_are_cut_at_the_same_time_from_their_start_on_like_tracks(ask):
    def figures(tids, **area):
        (row,) = ask("comparison", tids, **area)["rows"]
        return [row[name] for name in ("base_calls", "new_calls", "base", "new")]

    assert figures([1], start="0", end="2000000") == [20, 20, 10_000, 10_000]
    assert figures([1], start="2000000", end="3000000") == [10, 10, 10_000, 50_000]
    assert figures([3]) == [40, 40, 12_000, 12_000]
    crossing = {"start": "5000", "end": "1005000"}
    assert figures([2, 3], **crossing)[:2] == [22, 22]
    assert figures([2, 3], **crossing, strict=True)[:2] == [18, 18]
    bars = ask("distributions", [1], name="step", **crossing, strict=True)
    assert (sum(bars["base"]), sum(bars["new"])) == (9, 9)
    assert "no spans" in ask("comparison", [1], start="20000", end="30000")["why_none"]
