"""The figure that a rule asks for, for each name that it matches."""

import math
from collections.abc import Collection
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

import numpy as np

from traceglass.analysis import timings
from traceglass.analysis.budgets.rules import Rule
from traceglass.analysis.frame_series import NoFramesError, Series, find_series
from traceglass.analysis.scanning import names_of
from traceglass.analysis.scope import Scope, make_scope
from traceglass.analysis.statistic import rank_of, statistic
from traceglass.analysis.tree import call_tree
from traceglass.model.errors import QueryError, UsageError
from traceglass.store.timeline import Timeline

_MAX_SQL_ROWS = 10_000
_LISTED_NAMES = 8
_STALL_INTERVALS, _SHORTEST_STALL = 10, 100_000_000
# Whichever tracers were on, one of these has a row for each buffer. The best comes first.
_BUFFER_VIEWS = ("buffer", "scheduletime", "interlatency", "latency", "element_latency", "proctime")
# Diagnostics of readers that end a span where they lost sight of it, and say so in its arguments.
_GUESSED_EDGES = frozenset({"end_lost", "interval_across_loss"})
_IS_CUT = """regexp_matches(args, '"(returned":false|end_lost":true)')"""


class NothingMatchesError(Exception):
    """Its text says why."""


class Figure(NamedTuple):
    value: float | None
    unfinished: int = 0
    """How many calls that belong in it lack their true length."""
    stall: int = 0
    """The time without a frame or a buffer at the end, where it counts in the value."""


Figures = dict[str, Figure]


def _is_unfinished(timeline: Timeline) -> str:
    is_marked = any(each.code in _GUESSED_EDGES for each in timeline.diagnostics) or any(
        "instructions" in source.tables for source in timeline.sources
    )
    return f"(unfinished OR {_IS_CUT})" if is_marked else "unfinished"


def _unfinished(timeline: Timeline, scope: Scope, names: Collection[str]) -> dict[str, int]:
    """Each name that has spans there is a key."""
    return dict(
        timeline.database.rows(f"""
        SELECT name, count(*) FILTER ({_is_unfinished(timeline)})
        FROM ({timings.spans_named(timeline, scope, names)}) GROUP BY name""")
    )


def _cycles_in_all(timeline: Timeline, calls: str, figure: str) -> dict[str, float]:
    if figure == "self":
        return dict(
            timeline.database.rows("SELECT function, sum(cycles) FROM instructions GROUP BY 1")
        )
    return dict(
        timeline.database.rows(f"""
        SELECT name, sum(value)
        FROM (
            FROM ({calls}) QUALIFY ts + dur > coalesce(max(ts + dur) OVER (
                PARTITION BY track_id, name ORDER BY id
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), ts - 1))
        GROUP BY name""")
    )


def _of_calls(
    timeline: Timeline, scope: Scope, rule: Rule, names: Collection[str]
) -> dict[str, float]:
    figure, in_cycles = rule.figure or "", rule.kind == "function"
    calls = timings.span_timings(timeline, scope, names, cycles=in_cycles)
    if figure not in ("total", "self"):
        return statistic(timeline.database, calls, figure)
    if in_cycles:
        return _cycles_in_all(timeline, calls, figure)
    rows = call_tree(timeline, scope, samples=False).view("flat").rows
    listed = zip(*(rows[name].to_pylist() for name in ("name", figure, "count")), strict=True)
    return {name: value for name, value, count in listed if count}


def _spans(timeline: Timeline, rule: Rule) -> Figures:
    if rule.kind == "function" and not any("instructions" in s.tables for s in timeline.sources):
        raise NothingMatchesError("This is no instruction trace, so it has no cycles. Use `span`")
    known = names_of(timeline)
    wanted = set(rule.matching(islice(known.texts, known.of_spans)))
    if not wanted:
        advice = known.suggestion((rule.subject or "").strip("*"))
        raise NothingMatchesError(f"No {rule.kind} is named {rule.subject!r}. {advice}")
    found: Figures = {}
    for tier in timings.span_tiers(timeline, make_scope(timeline)):
        if unfinished := wanted and _unfinished(timeline, tier, wanted):
            values = _of_calls(timeline, tier, rule, unfinished)
            found |= {name: Figure(values.get(name), n) for name, n in unfinished.items()}
            wanted -= found.keys()
    if not found:
        raise NothingMatchesError(f"No {rule.kind} named {rule.subject!r} is in what is selected")
    return found


def _stall(timeline: Timeline, last: int, interval: float) -> int:
    """The time from `last` to the end of the selection, if that is too long to be a tidy exit."""
    silence = min(make_scope(timeline).end, timeline.end) - last
    return silence if silence > max(_STALL_INTERVALS * interval, _SHORTEST_STALL) else 0


def _frame_figure(timeline: Timeline, series: Series, figure: str) -> Figure:
    intervals = np.diff(series.ts) if series.are_spans else series.dur
    stretch, stall = int(intervals.sum()), 0
    if stretch:
        stall = _stall(timeline, int(series.ts[0]) + stretch, stretch / len(intervals))
    if figure == "rate":
        if not stretch:
            raise NothingMatchesError("One frame has no rate")
        return Figure(len(intervals) * 1e9 / (stretch + stall), stall=stall)
    if figure == "count":
        return Figure(len(series.dur))
    # After the last mark a frame was under way. After the last span none was.
    stall = 0 if series.are_spans else stall
    lengths = np.append(series.dur, stall) if stall else series.dur
    if figure.startswith("p"):
        rank = rank_of(figure, len(lengths)) - 1
        return Figure(int(np.partition(lengths, rank)[rank]), stall=stall)
    return Figure(getattr(np, figure)(lengths).item(), stall=stall)


def _frames(timeline: Timeline, rule: Rule) -> Figures:
    scope, figure = make_scope(timeline), rule.figure or ""
    try:
        series = find_series(timeline, scope, rule.subject)
    except (NoFramesError, UsageError) as reason:
        if rule.subject is None and timings.has_pipeline(timeline):
            raise NothingMatchesError("A pipeline's rate is that of an `element`") from None
        raise NothingMatchesError(str(reason).replace("(--span)", '(frames = "NAME")')) from None
    if series.is_guess:  # a budget must mean the same for every trace
        raise NothingMatchesError(
            f'Nothing marks the frames. Name their span, as in frames = "{series.name or "NAME"}"'
        )
    found = _frame_figure(timeline, series, figure)
    unfinished = 0
    if series.are_spans and series.name:
        own = scope.on(np.unique(series.track_id).tolist())
        unfinished = _unfinished(timeline, own, [series.name]).get(series.name, 0)
    return {series.name or "": found._replace(unfinished=unfinished)}


def _rates(timeline: Timeline) -> Figures:
    # The tracer of rates stands in where no other has a row for each buffer.
    reported = timeline.database.rows("""
        SELECT element, max(fps) FROM (
            SELECT element, avg(fps) AS fps FROM gst_framerate GROUP BY element, track_id)
        WHERE element IS NOT NULL GROUP BY element""")
    series = " UNION ALL ".join(
        f"""SELECT source_id, element, {rank} AS rank, count(*) AS buffers,
            min(ts) AS earliest, max(ts) AS latest
        FROM gst_{view} WHERE ts BETWEEN {timeline.start} AND {timeline.end}
        GROUP BY source_id, element, track_id"""
        for rank, view in enumerate(_BUFFER_VIEWS)
    )
    counted = []
    for element, buffers, first, last in timeline.database.rows(f"""
        SELECT element, buffers, earliest, latest FROM ({series})
        WHERE element IS NOT NULL AND earliest < latest
        QUALIFY row_number() OVER (
            PARTITION BY source_id, element ORDER BY rank, buffers DESC) = 1"""):
        stall = _stall(timeline, last, (last - first) / (buffers - 1))
        rate = (buffers - 1) * 1e9 / (last - first + stall)
        # Rounded, so that a steady 30 a second is not failed for being 29.99.
        counted.append((round(rate, 1) if rate >= 10 else float(f"{rate:.3g}"), stall, element))
    slowest = {name: Figure(rate, stall=stall) for rate, stall, name in sorted(counted)[::-1]}
    return {name: Figure(rate) for name, rate in reported} | slowest


def _pipeline(timeline: Timeline, rule: Rule) -> Figures:
    if not timings.has_pipeline(timeline):
        raise NothingMatchesError("This is no trace of a GStreamer pipeline")
    if rule.figure == "rate":
        figures = _rates(timeline)
        names = list(figures)
    else:
        kinds = ("latency",) if rule.kind == "latency" else ("element", "queue")
        sql = " UNION ALL ".join(f"({timings.pipeline_timings(kind)})" for kind in kinds)
        names = [name for (name,) in timeline.database.rows(f"SELECT DISTINCT name FROM ({sql})")]
        chosen = f"FROM ({sql}) WHERE {timings.one_of(rule.matching(names))}"
        values = statistic(timeline.database, chosen, rule.figure or "")
        figures = {name: Figure(value) for name, value in values.items()}
    if found := {name: figures[name] for name in rule.matching(names)}:
        return found
    what = "sink with a latency" if rule.kind == "latency" else "element with this figure"
    others = f"There are {', '.join(sorted(names)[:_LISTED_NAMES])}" if names else "None was traced"
    raise NothingMatchesError(f"No {what} is named {rule.subject!r}. {others}")


def _sql_rows(timeline: Timeline, rule: Rule) -> list[tuple[object, ...]]:
    """A budget may come with a stranger's patch, so its SQL reads the trace and nothing else."""
    database, sql = timeline.confined_database, rule.subject or ""
    try:
        database.require_read_only(sql)
        with database.cursor() as cursor:
            return cursor.execute(sql).fetchmany(_MAX_SQL_ROWS + 1)
    except QueryError as error:
        cause = str(error).replace("the viewer", "a rule")
        raise QueryError(f"{rule.place}: the SQL failed: {cause}") from None


def _sql(timeline: Timeline, rule: Rule) -> Figures:
    rows = _sql_rows(timeline, rule)
    if not rows:
        raise NothingMatchesError("The query gave no row")
    unfinished = 0
    if "spans" in (rule.subject or "").lower():
        sql = f"SELECT count(*) FROM stored.spans WHERE {_is_unfinished(timeline)}"
        ((unfinished,),) = timeline.database.rows(sql)
    found: Figures = {}
    for *labels, value in rows:
        name, fault = ", ".join(map(str, labels)), None
        if isinstance(value, bool) or not isinstance(value, int | float | Decimal | None):
            fault = f"its last column must be a number, and holds {str(value)[:40]!r}"
        elif len(rows) > _MAX_SQL_ROWS:
            fault = f"it gives more than {_MAX_SQL_ROWS:,} rows. Sum them up"
        elif name in found:
            fault = "it gives several rows. Sum them up, or name each in a column before the number"
        else:
            number = float(value) if isinstance(value, Decimal) else value
            found[name] = Figure(
                None if number is None or not math.isfinite(number) else number, unfinished
            )
        if fault:
            raise QueryError(f"{rule.place}: the SQL is no figure: {fault}")
    return found


_KINDS = {
    "span": _spans,
    "function": _spans,
    "frames": _frames,
    "element": _pipeline,
    "latency": _pipeline,
    "sql": _sql,
}


def figures_of(timeline: Timeline, rule: Rule) -> Figures:
    """Never empty."""
    return _KINDS[rule.kind](timeline, rule)
