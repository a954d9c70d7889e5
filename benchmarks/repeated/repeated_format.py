"""A format whose file is one line, `repeat COUNT STORE`: that store's spans, end to end.

It makes a store of 100M spans in well under a minute, without 13 GB of JSON on the way. With this
folder on PYTHONPATH, traceglass finds it by its entry point.
"""

import traceglass as tg
from traceglass.formats import Builder, Format, Input


def detect(source: Input) -> float:
    return float(source.head.startswith(b"repeat "))


def read(source: Input, builder: Builder) -> None:
    _, count, store = source.head.decode().split(" ", 2)
    with tg.open(store) as trace:
        spans = trace.query("SELECT * FROM spans ORDER BY track_id, id").df()
        threads = trace.query("SELECT id, pid, tid FROM tracks WHERE kind = 'thread'").rows()
    tracks = spans.track_id.map({id_: builder.thread(pid, tid) for id_, pid, tid in threads})
    sites = spans.name.map({name: builder.site(name) for name in spans.name.unique()})
    period = (spans.ts + spans.dur).max() - spans.ts.min()
    for copy in range(int(count)):
        builder.add_spans(tracks, spans.ts + copy * period, spans.dur, sites)


FORMAT = Format(name="repeated", description="A store, many times over", detect=detect, read=read)
