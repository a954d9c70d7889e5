"""The gst_* views over the gst_raw_* tables and the graph in the metadata."""

from traceglass.model.tables import TRACK_ID_STEP


def _optional(*columns: str) -> str:
    return ", ".join(f"nullif(r.{column}, -1) AS {column}" for column in columns)


def _view(metric: str, columns: str, *, of_pad: bool = False) -> str:
    owners = """
        JOIN stored.tracks series ON series.id = r.track_id
        JOIN stored.tracks pad ON pad.id = series.parent_id
        JOIN stored.tracks owner ON owner.id = pad.parent_id"""
    return f"""
        CREATE OR REPLACE VIEW gst_{metric} AS
        SELECT r.ts, {columns}, {"owner.name AS element, pad.name AS pad_name," if of_pad else ""}
            {_optional("thread")}, r.track_id, (r.track_id // {TRACK_ID_STEP})::INTEGER AS source_id
        FROM gst_raw_{metric} r {owners if of_pad else ""};"""


def _tracer_view(metric: str, **columns: str) -> str:
    """Of a table that only our own tracer fills. With any other producer the view is empty."""
    shared = {"ts": "BIGINT", "name": "VARCHAR", "thread": "BIGINT", "track_id": "BIGINT"}
    nulls = ", ".join(f"NULL::{kind} AS {name}" for name, kind in (shared | columns).items())
    listed = (
        f"nullif(r.{name}, '') AS {name}" if kind == "VARCHAR" else f"r.{name}"
        for name, kind in columns.items()
    )
    return f"""
        CREATE VIEW IF NOT EXISTS gst_raw_{metric} AS SELECT {nulls} WHERE false;
        {_view(metric, f"r.name AS element, {', '.join(listed)}")}"""


_TIME = _optional("time_ns")
_PATH = f"r.from_pad, r.name AS to_pad, {_TIME}"
_LEVELS = _optional("buffers", "max_buffers", "bytes", "max_bytes", "time_ns", "max_time_ns")
_HEADER = _optional(
    "pts", "dts", "duration", "size", "flags", "offset_start", "offset_end", "refcount"
)

VIEWS = f"""
    {_view("proctime", f"r.name AS element, {_TIME}")}
    {_view("element_latency", f"r.name AS element, {_TIME}, r.pad_name")}
    {_view("queuelevel", f"r.name AS queue, {_LEVELS}")}
    {_view("buffer", f"r.name AS pad, {_HEADER}", of_pad=True)}
    {_view("scheduletime", f"r.name AS pad, {_TIME}", of_pad=True)}
    {_view("framerate", "r.name AS pad, r.fps", of_pad=True)}
    {_view("bitrate", "r.name AS pad, r.bps", of_pad=True)}
    {_view("interlatency", _PATH, of_pad=True)}
    {_view("latency", _PATH, of_pad=True)}
    {_view("cpuusage", f"{_optional('cpu')}, r.name AS element, r.load")}
    {_view("rusage", "r.load, r.average_load, r.cpu_time_ns")}
    {_tracer_view("blocked", time_ns="BIGINT", reason="VARCHAR", from_pad="VARCHAR")}
    {_tracer_view("callback", time_ns="BIGINT", callback="VARCHAR")}
    {_tracer_view("dropped", count="BIGINT", reason="VARCHAR")}

    CREATE OR REPLACE VIEW gst_elements AS
    SELECT value->>'element' AS element, value->>'type' AS type,
        (value->>'is_bin') = 'true' AS is_bin, value->'properties' AS properties, source_id,
        value->>'parent' AS parent, value->>'pipeline' AS pipeline
    FROM metadata WHERE starts_with(key, 'gst.element.');

    CREATE OR REPLACE VIEW gst_links AS
    SELECT value->>'from_element' AS from_element, value->>'from_pad' AS from_pad,
        value->>'to_element' AS to_element, value->>'to_pad' AS to_pad, value->>'caps' AS caps,
        source_id
    FROM metadata WHERE starts_with(key, 'gst.link.')"""
