"""SQL with a row for each thing that was timed: its `name`, its `ts` and its `value`."""

from collections.abc import Collection, Iterator

from traceglass.analysis.scanning import names_of
from traceglass.analysis.scope import Scope, track_condition, tracks_with, working_tracks
from traceglass.store.timeline import Timeline
from traceglass.store.views import literal

_QUEUES = """(
    SELECT queue FROM gst_queuelevel WHERE queue IS NOT NULL
    UNION SELECT element FROM gst_elements WHERE contains(lower(type), 'queue'))"""
_ARRIVALS = """
    SELECT element AS name, ts, time_ns AS value, true AS is_sink FROM gst_latency
    UNION ALL
    SELECT element, ts, time_ns, starts_with(pad_name, 'sink') FROM gst_interlatency
    WHERE element NOT IN (SELECT DISTINCT element FROM gst_latency WHERE element IS NOT NULL)"""

# Named by element alone, since each tracer spells pads in its own way.
_PIPELINE = {
    "element": f"""
        SELECT element AS name, ts, time_ns AS value
        FROM (
            SELECT element, ts, time_ns FROM gst_proctime
            UNION ALL
            SELECT element, ts, time_ns FROM gst_element_latency
            WHERE element NOT IN (
                SELECT DISTINCT element FROM gst_proctime WHERE element IS NOT NULL))
        WHERE element NOT IN {_QUEUES}""",
    "queue": f"""
        SELECT element AS name, ts, time_ns AS value FROM gst_element_latency
        WHERE element IN {_QUEUES}""",
    "latency": f"FROM ({_ARRIVALS}) WHERE is_sink",
    "interval": f"""
        SELECT name, ts, ts - lag(ts) OVER (PARTITION BY name ORDER BY ts) AS value
        FROM (SELECT DISTINCT name, ts FROM ({_ARRIVALS}) WHERE is_sink)""",
}
PIPELINE_KINDS = tuple(_PIPELINE)


def has_pipeline(timeline: Timeline) -> bool:
    return any("gst_raw_proctime" in source.tables for source in timeline.sources)


def pipeline_timings(kind: str) -> str:
    return f"""
        SELECT name, ts, value FROM ({_PIPELINE[kind]})
        WHERE name IS NOT NULL AND value IS NOT NULL"""


def one_of(names: Collection[str]) -> str:
    return f"name IN ({', '.join(map(literal, names))})" if names else "false"


def span_tiers(timeline: Timeline, scope: Scope) -> Iterator[Scope]:
    """The tracks whose spans can be added up, and then the others, such as async ones."""
    left = {track.id for track in tracks_with(timeline, scope, "spans")}
    while tier := {track.id for track in working_tracks(timeline, scope.on(left))}:
        yield scope.on(tier)
        left -= tier


def spans_named(timeline: Timeline, scope: Scope, names: Collection[str]) -> str:
    """Their stored rows, unfinished ones too, with `name`."""
    chosen = one_of(names)
    if len(names) == 1:  # a filter that the scan itself can apply
        chosen = f"site IN ({', '.join(map(str, names_of(timeline).sites_of(*names))) or 'NULL'})"
    return f"""
        FROM stored.spans JOIN stored.names USING (site)
        WHERE {chosen} AND {track_condition(working_tracks(timeline, scope))}"""


def span_timings(timeline: Timeline, scope: Scope, names: Collection[str], *, cycles: bool) -> str:
    value = "TRY_CAST(args::JSON->>'cycles' AS BIGINT)" if cycles else "dur"
    return f"""
        FROM (
            SELECT name, ts, {value} AS value, id, track_id, dur
            FROM ({spans_named(timeline, scope, names)}) WHERE NOT unfinished)
        WHERE value IS NOT NULL"""
