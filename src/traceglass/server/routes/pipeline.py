"""The graph of a GStreamer pipeline. Only the viewer calls this."""

from typing import Any
from weakref import WeakKeyDictionary

from traceglass.server.calls import Call, integer, route
from traceglass.store.timeline import Timeline

# The verdicts are of the whole run, so a change of the selected time need not repeat them.
_examined: WeakKeyDictionary[Timeline, dict[int, Any]] = WeakKeyDictionary()


def _pipeline(call: Call) -> object:
    from traceglass.formats.gstreamer.activity import element_activity
    from traceglass.formats.gstreamer.diagnoses import examine

    timeline = call.timeline
    start = integer(call.given, "start", timeline.start)
    end = integer(call.given, "end", timeline.end)

    def query(sql: str) -> Any:
        with timeline.database.cursor() as cursor:
            return cursor.sql(sql).to_arrow_table()

    examined = _examined.setdefault(timeline, {})
    graphs = []
    for source_id, source in enumerate(timeline.sources):
        if "gst_raw_proctime" not in source.tables:
            continue
        if source_id not in examined:
            examined[source_id] = examine(query, source_id)
        findings, links = examined[source_id]
        rows = element_activity(query, source_id, start, end, while_flowing=True).to_pylist()
        graphs.append(
            {
                "source_id": source_id,
                "elements": rows,
                "links": links,
                "findings": [
                    {key: getattr(each, key) for key in ("kind", "subject", "severity", "message")}
                    for each in findings
                ],
            }
        )
    return {"graphs": graphs}


ROUTES = [route("POST", "pipeline", _pipeline)]
