"""The traces whose figures lie far from the fleet's.

The yardstick is the median absolute deviation, which the outliers themselves cannot stretch. It is
taken of logarithms, because times spread by factors.
"""

from typing import Any

from traceglass.fleet import pile
from traceglass.fleet.answers import Answer
from traceglass.fleet.merging import PERCENTILES, Answers, as_dicts
from traceglass.model.errors import QueryError

COLUMNS = ("trace", "name", "value", "typical", "ratio", "score", "traces")
FEWEST_TRACES = 5
_LEAST_SPREAD = 0.04  # so that in a very even fleet a few percent are still no news
_MAD_TO_SIGMA = 1.4826
_MEAN_DEVIATION_TO_SIGMA = 1.2533


def _figure(by: str) -> str:
    """SQL from the rows of `questions.Figures` to one value for each trace and name."""
    if by not in PERCENTILES:
        return f"SELECT trace, name, {by}::DOUBLE AS value FROM batch"
    return f"""
        SELECT trace, name, least(greatest(round(min(bucket)), min), max) AS value
        FROM (
            SELECT *, sum(n) OVER (PARTITION BY trace, name ORDER BY bucket) AS below
            FROM (
                SELECT trace, name, count, min, max, unnest(buckets) AS bucket, unnest(counts) AS n
                FROM batch))
        WHERE below >= {PERCENTILES[by]} * count GROUP BY trace, name, min, max"""


_SCORES = f"""
    CREATE TABLE scores AS WITH
        known AS (FROM figures WHERE isfinite(value)),
        kinds AS (
            SELECT name, count(DISTINCT trace) AS traces, median(value) AS typical,
                min(value) FILTER (value > 0) AS least, min(value) >= 0 AND typical > 0 AS is_log
            FROM known GROUP BY name HAVING traces >= {FEWEST_TRACES}),
        distances AS (
            SELECT *, CASE WHEN is_log THEN ln(IF(value > 0, value, least / 2) / typical)
                ELSE value - typical END AS distance
            FROM known JOIN kinds USING (name)),
        spreads AS (
            SELECT name, greatest(
                {_MAD_TO_SIGMA} * median(abs(distance)),
                CASE WHEN is_log THEN {_LEAST_SPREAD}
                    WHEN typical != 0 THEN {_LEAST_SPREAD} * abs(typical)
                    WHEN median(abs(distance)) = 0
                    THEN {_MEAN_DEVIATION_TO_SIGMA} * avg(abs(distance)) END) AS spread
            FROM distances GROUP BY name, is_log, typical)
    SELECT trace, name, value, typical, value / nullif(typical, 0) AS ratio,
        distance / nullif(spread, 0) AS score, traces
    FROM distances JOIN spreads USING (name)"""


def _own_figure(answers: Answers) -> Answers:
    for label, answer in answers:
        if answer.rows is None or answer.rows.num_columns not in (1, 2):
            raise QueryError("--sql must give a value, or a name and a value")
        rows = answer.rows
        yield label, Answer(rows=rows.rename_columns(["name", "value"][-rows.num_columns :]))


def find_outliers(answers: Answers, by: str | None, threshold: float, limit: int) -> dict[str, Any]:
    """`by` is a figure of `questions.Figures`, or None for the rows of the user's own SQL."""
    select = """
        SELECT trace, coalesce(name::VARCHAR, '') AS name, value::DOUBLE AS value
        FROM (FROM batch UNION ALL BY NAME SELECT NULL AS name WHERE false)"""
    with pile.database() as connection:
        figures = pile.Pile(connection, "figures", _figure(by) if by else select)
        for label, answer in answers if by else _own_figure(answers):
            figures.add(label, answer.rows)
        if not figures.finish():
            return {"by": by, "names": 0, "found": 0, "outliers": []}
        far = f"abs(score) >= {threshold!r}"
        ((names, found),) = connection.execute(
            f"{_SCORES}; SELECT count(DISTINCT name), count(*) FILTER ({far}) FROM scores"
        ).fetchall()
        listed = f"FROM scores WHERE {far} ORDER BY abs(score) DESC, trace, name LIMIT {limit:d}"
        outliers = as_dicts(connection.execute(listed))
    return {"by": by, "names": names, "found": found, "outliers": outliers}
