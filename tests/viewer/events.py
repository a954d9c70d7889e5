"""The small trace that most tests look at. Times are in microseconds."""

from support import event, span


def threads(*names):
    """Names the process `app`, and threads 1, 2 and so on."""
    return [event("M", "process_name", 0, args={"name": "app"})] + [
        event("M", "thread_name", 0, tid=tid, args={"name": name})
        for tid, name in enumerate(names, 1)
    ]


#          0    100   200   300   400   500   600   700   800   900   1000
# main     [frame.................]                 [frame.............]
#               [parse......]                             [Parse]
# worker                                [decode]
# signals                    ^ vsync
# queue    2                            8                       4
APP = [
    *threads("main", "worker", "signals"),
    span("frame", 0, 400),
    span("parse", 100, 200, cat="io", args={"file": "a.txt", "data": {"bytes": 7}}),
    span("decode", 500, 100, tid=2),
    span("frame", 700, 300),
    span("Parse", 800, 100),
    event("i", "vsync", 300, tid=3, s="t"),
    event("s", "handoff", 200, id=1, cat="flow"),
    event("f", "handoff", 500, tid=2, id=1, cat="flow", bp="e"),
    *(event("C", "queue", ts, args={"value": n}) for ts, n in [(0, 2), (500, 8), (900, 4)]),
]
