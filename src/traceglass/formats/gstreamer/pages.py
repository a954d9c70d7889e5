"""A pipeline's pages of a report: its graph, and a page for each tracer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from traceglass.formats._format import Query
from traceglass.formats.gstreamer.activity import element_activity
from traceglass.formats.gstreamer.diagnoses import examine
from traceglass.model.pages import Chart, Graph, Node, Page, Table
from traceglass.model.times import format_duration

_EVER = 2**62
_PER_BUFFER = ("buffer", "scheduletime", "interlatency", "latency", "element_latency", "proctime")
_RECORDS_FOR_LINKS = 100_000
_TRACERS = (*_PER_BUFFER, "queuelevel", "framerate", "bitrate", "cpuusage", "rusage")
_PATH = "from_pad || ' → ' || to_pad"


def _inferred_links(query: Query, source_id: int) -> list[tuple[str, str]]:
    """The start of a run tells them as well as the whole of it."""
    times = " UNION ALL ".join(f"SELECT ts, source_id FROM gst_{view}" for view in _PER_BUFFER)
    until = query(f"""
        SELECT min(ts) + ((max(ts) - min(ts)) * least({_RECORDS_FOR_LINKS} / count(*), 1))::BIGINT
        FROM ({times}) WHERE source_id = {source_id:d}""")[0][0].as_py()
    if until is None:
        return []

    def of_the_start(sql: str) -> Any:
        used = [f"gst_{view}" for view in _TRACERS if f"gst_{view}" in sql]
        cuts = ", ".join(f"{view} AS (FROM main.{view} WHERE ts <= {until})" for view in used)
        return query(f"WITH {cuts} {sql}" if used else sql)

    return examine(of_the_start, source_id)[1]


def _node(row: dict[str, Any], kind: str | None) -> Node:
    load = format_duration(row["time_ns"]) if row["time_ns"] is not None else ""
    load = load or (f"level {row['level']}" if row["level"] else "")
    rate = f"{row['fps']:.4g}/s" if row["fps"] else ""
    dropped = f"{row['dropped']:,} dropped" if row["dropped"] else ""
    lines = [" · ".join(filter(None, (load, rate))), dropped, kind or ""]
    return Node(row["element"], lines, row["busy_share"])


def _figures(query: Query, own: str, elements: list[dict[str, Any]]) -> dict[str, str]:
    figures = {"elements": f"{len(elements):,}"}
    busiest = max(elements, key=lambda row: row["busy_share"] or 0)
    if busiest["busy_share"]:
        figures[f"busy: {busiest['element']}"] = f"{busiest['busy_share']:.0%}"
    arrivals = "SELECT ts, to_pad, time_ns, source_id FROM"
    (sinks,) = query(f"""
        SELECT max(mean) AS latency, min(rate) AS rate, count(*) AS count FROM (
            SELECT avg(time_ns) AS mean, (count(*) - 1) * 1e9 / nullif(max(ts) - min(ts), 0) AS rate
            FROM (
                {arrivals} gst_latency UNION ALL
                {arrivals} gst_interlatency WHERE contains(pad_name, 'sink')
                    AND NOT EXISTS (FROM gst_latency WHERE {own}))
            WHERE {own} GROUP BY to_pad)""").to_pylist()
    where = ", worst sink" if sinks["count"] > 1 else " at the sink"
    if sinks["rate"] is not None:
        figures[f"buffers/s{where}"] = f"{sinks['rate']:,.1f}"
    if sinks["latency"] is not None:
        figures[f"mean latency{where}"] = format_duration(sinks["latency"])
    return figures


def _pipeline(query: Query, source_id: int, elements: list[dict[str, Any]]) -> Page:
    own = f"source_id = {source_id:d}"
    kinds = {r["element"]: r["type"] for r in query(f"FROM gst_elements WHERE {own}").to_pylist()}
    stated = query(f"FROM gst_links WHERE {own} ORDER BY 1, length(from_pad), from_pad").to_pylist()
    links = [(row["from_element"], row["to_element"]) for row in stated]
    links = links or _inferred_links(query, source_id)
    caps = {row["from_element"]: row["caps"] for row in stated}
    rows = [
        {"element": row["element"], "busy_share": row["busy_share"], "mean_ns": row["time_ns"]}
        | {"longest_ns": row["max_ns"], "buffers/s": row["fps"] or None}
        | {"CPU_share": row["cpu_share"], "level": row["level"], "wait_ns": row["wait_ns"]}
        | {"dropped": row["dropped"], "sends": caps.get(row["element"])}
        for row in elements
    ]
    nodes = [_node(row, kinds.get(row["element"])) for row in elements]
    note = "Each element has its mean time for a buffer, or a queue its usual level, and its rate. "
    note += "The bar is the share of the time that it was busy."
    if not stated:
        note += " The trace holds no graph, so links are worked out from when buffers passed."
    return Page(
        "Pipeline",
        [Graph("Graph", nodes, links), Table("Elements, the busiest first", rows, limit=None)],
        note=note,
        figures=_figures(query, own, elements),
    )


def _pages(query: Query, source_id: int) -> Iterator[Page]:
    def chart(title: str, view: str, series: str, value: str, where: str = "", **how: Any) -> Chart:
        sql = f"""
            SELECT ts, {series} AS series, {value} AS value FROM gst_{view}
            WHERE source_id = {source_id:d} {where and f"AND {where}"}"""
        return Chart(title, sql, **how)

    def ever(level: str) -> str:
        return f"track_id IN (SELECT track_id FROM gst_queuelevel WHERE {level} > 0)"

    elements = element_activity(query, source_id, -_EVER, _EVER, while_flowing=True).to_pylist()
    if elements:
        yield _pipeline(query, source_id, elements)

    # The table of elements gives no time for those that it takes for queues.
    untimed = (row["element"].replace("'", "''") for row in elements if row["time_ns"] is None)
    is_queue = "element IN ('" + "', '".join(untimed) + "')"
    is_shark = not len(
        query(f"FROM metadata WHERE key = 'gst.tracer' AND source_id = {source_id:d}")
    )
    in_queues = "Queues" + ", as recorded: neither work nor the true wait" * is_shark
    yield Page(
        "Processing time",
        [
            chart("Elements", "proctime", "element", "time_ns", f"NOT {is_queue}", unit="ns"),
            chart(in_queues, "proctime", "element", "time_ns", is_queue, unit="ns"),
        ],
        note="proctime: the time that each element took for a buffer.",
    )
    yield Page(
        "Interlatency",
        [chart("From the source to each pad", "interlatency", _PATH, "time_ns", unit="ns")],
        note="interlatency: the time since the buffer left its source.",
    )
    yield Page(
        "Latency",
        [
            chart("From source to sink", "latency", _PATH, "time_ns", unit="ns"),
            chart("In each element", "element_latency", "element", "time_ns", unit="ns"),
        ],
        note="latency: it follows each buffer, so a queue's is the true wait.",
    )
    rates = chart("Buffers a second", "framerate", "pad", "fps", worst="lowest")
    ticks = "GstShark counts since its last tick, whatever time has passed, so its first is off."
    ticks *= is_shark
    yield Page("Frame rate", [rates], note=f"framerate: the buffers that left each pad. {ticks}")

    percent: dict[str, Any] = {"unit": "percent", "filtered": False}
    cores = chart("Each core", "cpuusage", "'CPU ' || cpu", "load", "cpu IS NOT NULL", **percent)
    thread = "coalesce(printf('thread %#x', thread), 'the process')"
    yield Page(
        "CPU usage",
        [
            cores,
            chart("Each element", "cpuusage", "element", "load", "cpu IS NULL", unit="percent"),
            chart("The process and its threads", "rusage", thread, "load", **percent),
        ],
        note="cpuusage, rusage: a core's load is that of the whole machine, not only the pipeline.",
    )
    # A log has a line for each core, so a tick's lines are matched by their number.
    mean = f"""
        SELECT min(ts) AS ts, 'CPU, mean' AS series, avg(value) AS value
        FROM (SELECT *, row_number() OVER (PARTITION BY series ORDER BY ts) AS n FROM ({cores.sql}))
        GROUP BY n"""
    yield Page(
        "CPU against frame rate",
        [
            replace(rates, title="With the mean of the cores", against=replace(cores, sql=mean)),
            replace(rates, title="With each core", against=cores),
        ],
        note="Buffers a second are on the left axis. The CPU's load is dashed, on the right.",
    )
    yield Page(
        "Schedule time",
        [chart("Between buffers", "scheduletime", "pad", "time_ns", unit="ns")],
        note="scheduletime: the gap between one buffer and the next on each pad.",
    )
    yield Page(
        "Bit rate",
        [chart("Bits a second", "bitrate", "pad", "bps", unit="bits/s")],
        note=f"bitrate: the data that left each pad. {ticks}",
    )
    named = "queue || IF(max_buffers > 0, ' (limit ' || max_buffers || ')', '')"
    yield Page(
        "Queue levels",
        [
            chart("Buffers", "queuelevel", named, "buffers"),
            chart("Playing time", "queuelevel", "queue", "time_ns", ever("time_ns"), unit="ns"),
            chart("Bytes", "queuelevel", "queue", "bytes", ever("bytes"), unit="bytes"),
        ],
        note="queuelevel: what each queue held. "
        + "GstShark reads it after a buffer left, so full is the limit less one." * is_shark,
    )
    yield Page(
        "Buffers",
        [
            chart("Presentation time", "buffer", "pad", "pts", unit="ns"),
            chart("Size", "buffer", "pad", "size", unit="bytes"),
        ],
        note="buffer: the header of each buffer that left a pad.",
    )
    yield Page(
        "Waits and drops",
        [
            chart("Blocked", "blocked", "element || ': ' || reason", "time_ns", unit="ns"),
            chart("In callbacks", "callback", "element || ': ' || callback", "time_ns", unit="ns"),
            chart("Dropped", "dropped", "element || ': ' || reason", "count", style="dots"),
        ],
        note="Where threads slept or ran the program's own code, and where buffers were dropped.",
    )


def pages(query: Query, source_ids: Sequence[int]) -> Iterator[Page]:
    for source_id in source_ids:
        yield from (replace(page, source_id=source_id) for page in _pages(query, source_id))
