"""From the answers of all traces to the fleet's summary and its findings."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import duckdb

from traceglass.fleet import pile, sketch
from traceglass.fleet.answers import Answer
from traceglass.model.diagnostics import SEVERITIES_WORST_FIRST

Answers = Iterable[tuple[str, Answer]]

PERCENTILES = {"median": 0.5, "p90": 0.9, "p99": 0.99}
NAME_COLUMNS = ("name", "traces", "count", "total", "self", "min", *PERCENTILES, "max", "max_trace")
FINDING_COLUMNS = (
    *("kind", "subject", "severity", "count", "message", "advice"),
    *("evidence", "ts", "dur", "trace", "traces"),
)


def as_dicts(result: duckdb.DuckDBPyConnection) -> list[dict[str, Any]]:
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def _name_totals(connection: duckdb.DuckDBPyConnection, limit: int) -> list[dict[str, Any]]:
    estimates = (
        f"min(bucket) FILTER (below >= {share} * count) AS {name}"
        for name, share in PERCENTILES.items()
    )
    # The extremes are known exactly, and no estimate should lie outside them.
    clamped = (f"{sketch.whole(name, 'min', 'max')} AS {name}" for name in PERCENTILES)
    sql = f"""
        WITH
            listed AS (
                SELECT name, count(*) AS traces, sum(count) AS count, sum(total)::HUGEINT AS total,
                    sum(self)::HUGEINT AS self, min(min) AS min, max(max) AS max,
                    arg_min(trace, (-max, trace)) AS max_trace
                FROM totals GROUP BY name ORDER BY self DESC, name LIMIT {limit:d}),
            ranks AS (
                SELECT name, count, bucket,
                    sum(sum(n)) OVER (PARTITION BY name ORDER BY bucket) AS below
                FROM buckets JOIN listed USING (name) GROUP BY name, count, bucket),
            estimates AS (SELECT name, {", ".join(estimates)} FROM ranks GROUP BY name)
        SELECT name, traces, count, total, self, min, {", ".join(clamped)}, max, max_trace
        FROM listed JOIN estimates USING (name) ORDER BY self DESC, name"""
    return as_dicts(connection.execute(sql))


def summarize(answers: Answers, limit: int) -> dict[str, Any]:
    formats: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    length, names, self_total = 0, [], 0
    with pile.database() as connection:
        totals = pile.Pile(connection, "totals")
        buckets = pile.Pile(
            connection,
            "buckets",
            """SELECT name, bucket, sum(n) AS n
            FROM (SELECT name, unnest(buckets) AS bucket, unnest(counts) AS n FROM batch)
            GROUP BY ALL""",
        )
        for label, answer in answers:
            formats.update(answer.facts["formats"])
            counts.update(answer.facts["counts"])
            length += answer.facts["length"]
            assert answer.rows is not None
            totals.add(label, answer.rows.drop_columns(["buckets", "counts"]))
            buckets.add(None, answer.rows.select(["name", "buckets", "counts"]))
        if totals.finish() and buckets.finish():
            names = _name_totals(connection, limit)
            ((self_total,),) = connection.execute("SELECT sum(self) FROM totals").fetchall()
    return {
        "formats": dict(sorted(formats.items())),
        "length": length,
        "counts": dict(counts),
        "self_total": int(self_total or 0),
        "percentile_error": sketch.RELATIVE_ERROR,
        "names": names,
    }


def _rank(finding: dict[str, Any]) -> tuple[int, int, str]:
    severity = SEVERITIES_WORST_FIRST.index(finding["severity"])
    return severity, -(finding["dur"] or 0), finding["trace"]


def group_findings(answers: Answers) -> list[dict[str, Any]]:
    """One for each kind and subject, told by its worst case; the gravest and commonest first."""
    worst: dict[tuple[str, str], dict[str, Any]] = {}
    traces: dict[tuple[str, str], set[str]] = {}
    for label, answer in answers:
        for finding in answer.facts["findings"]:
            # A finding about a whole trace has the file's name for a subject.
            is_about_file = finding["subject"] in answer.facts["sources"]
            finding |= {"trace": label, "subject": "" if is_about_file else finding["subject"]}
            key = finding["kind"], finding["subject"]
            worst[key] = min(worst.get(key, finding), finding, key=_rank)
            traces.setdefault(key, set()).add(label)
    grouped: Iterable[dict[str, Any]] = (
        finding | {"count": len(traces[key]), "traces": sorted(traces[key])}
        for key, finding in sorted(worst.items())
    )
    return [
        {column: finding[column] for column in FINDING_COLUMNS}
        for finding in sorted(grouped, key=lambda each: (_rank(each)[0], -each["count"]))
    ]
