"""Each element's time, rate and queue level over a stretch of time: for `top` and the graph."""

from typing import TYPE_CHECKING

from traceglass.formats._format import Query

if TYPE_CHECKING:
    import pyarrow as pa

# Whichever tracers were on, one of these has a row for each buffer.
_COUNTED = ("buffer", "scheduletime", "interlatency", "latency", "element_latency", "proctime")
_QUEUE_NAME = r"^q($|[-_\d])|[-_]q\d*$"  # as the diagnoses have it


def element_activity(
    query: Query, source_id: int, start: int, end: int, *, while_flowing: bool = False
) -> "pa.Table":
    """`while_flowing` counts from each element's first buffer to its last, not the whole time."""
    within = f"source_id = {source_id:d} AND ts BETWEEN {start:d} AND {end:d}"
    series = " UNION ALL ".join(
        f"""SELECT element, {rank} AS rank, count(*) AS buffers, max(ts) - min(ts) AS stretch
        FROM gst_{view} WHERE {within} GROUP BY element, track_id"""
        for rank, view in enumerate(_COUNTED)
    )
    rate = f"buffers * 1e9 / {max(end - start, 1)}"
    if while_flowing:
        rate = "(buffers - 1) * 1e9 / nullif(stretch, 0)"
    return query(f"""
        WITH
            counted AS (
                SELECT element, buffers, {rate} AS fps FROM ({series})
                QUALIFY row_number() OVER (PARTITION BY element ORDER BY rank, buffers DESC) = 1),
            work AS (
                SELECT element, sum(time_ns) AS total, max(time_ns) AS longest,
                    count(*) FILTER (is_own) AS calls
                FROM (
                    SELECT element, time_ns, true AS is_own FROM gst_proctime WHERE {within}
                    UNION ALL SELECT element, time_ns, false FROM gst_callback WHERE {within})
                GROUP BY element),
            held AS (
                SELECT element, avg(time_ns) AS mean, max(time_ns) AS longest
                FROM gst_element_latency WHERE {within} GROUP BY element),
            levels AS (
                SELECT queue AS element, nullif(max(max_buffers), 0) AS cap,
                    {"median(buffers)" if while_flowing else "arg_max(buffers, ts)"} AS level
                FROM gst_queuelevel WHERE {within} GROUP BY queue),
            loads AS (
                SELECT element, avg(load) / 100 AS cpu FROM gst_cpuusage
                WHERE {within} AND element IS NOT NULL GROUP BY element),
            drops AS (
                SELECT element, sum(count) AS dropped FROM gst_dropped
                WHERE {within} GROUP BY element),
            described AS (FROM gst_elements WHERE source_id = {source_id:d}),
            joined AS (
                SELECT element, fps, level, cap, cpu, dropped, held.mean AS wait,
                    level IS NOT NULL OR contains(lower(coalesce(type, element)), 'queue')
                        OR (type IS NULL AND regexp_matches(element, '{_QUEUE_NAME}', 'i'))
                        AS is_queue,
                    coalesce(work.total / nullif(calls, 0), held.mean) AS time,
                    coalesce(work.longest, held.longest) AS longest,
                    coalesce(work.total / nullif(buffers, 0), held.mean) * fps / 1e9 AS busy
                FROM described FULL JOIN counted USING (element) FULL JOIN levels USING (element)
                    LEFT JOIN work USING (element) LEFT JOIN held USING (element)
                    LEFT JOIN loads USING (element) LEFT JOIN drops USING (element)
                WHERE is_bin IS NOT TRUE)
        SELECT element, round(coalesce(fps, 0), 1)::DOUBLE AS fps,
            IF(is_queue, NULL, time)::BIGINT AS time_ns,
            IF(is_queue, NULL, longest)::BIGINT AS max_ns,
            IF(is_queue, NULL, busy)::DOUBLE AS busy_share, cpu AS cpu_share,
            level::BIGINT || coalesce('/' || cap, '') AS level,
            IF(is_queue, wait, NULL)::BIGINT AS wait_ns, dropped::BIGINT AS dropped
        FROM joined
        ORDER BY greatest(IF(is_queue, 0, busy), 0.5 * joined.level / cap, 0) DESC, element""")
