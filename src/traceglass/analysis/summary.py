"""What is in a trace and where its time went."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from traceglass.analysis.scope import Scope, tracks_with
from traceglass.model.diagnostics import Diagnostic

if TYPE_CHECKING:
    from traceglass.store.timeline import Timeline

COUNTED_TABLES = ("spans", "events", "counters", "flows", "samples", "losses")


@dataclass(frozen=True)
class SourceInfo:
    name: str
    format: str


@dataclass(frozen=True)
class NameTotal:
    name: str
    count: int
    total: int  # a recursive call counts at every level
    self: int
    max: int


@dataclass(frozen=True)
class TrackTotal:
    id: int
    name: str
    spans: int
    busy: int  # the sum of its spans' self times


@dataclass(frozen=True)
class SampleTotal:
    name: str
    count: int


@dataclass(frozen=True)
class Summary:
    """Times are nanoseconds. Totals leave out unfinished spans, whose length is unknown."""

    sources: list[SourceInfo]
    start: int
    end: int
    counts: dict[str, int]
    """Rows by table, and also "processes", "threads" and "unfinished" spans."""
    self_total: int
    names: list[NameTotal]
    """By self time. Async spans are mostly waiting, so they count only if there are no others."""
    tracks: list[TrackTotal]
    samples: list[SampleTotal]
    """The functions that were most often on top of the stack."""
    diagnostics: list[Diagnostic]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def _working_spans(timeline: Timeline) -> str:
    """The finished spans whose times can be added up."""
    with_spans = tracks_with(timeline, Scope(), "spans")
    has_work = any(track.kind != "async" and not track.derived for track in with_spans)
    is_left_out = "derived OR kind = 'async'" if has_work else "derived"
    condition = "NOT unfinished"
    if any(track.derived or (has_work and track.kind == "async") for track in with_spans):
        condition += f" AND track_id NOT IN (SELECT id FROM stored.tracks WHERE {is_left_out})"
    return f"(SELECT *, greatest(dur - child_dur, 0) AS self FROM stored.spans WHERE {condition})"


def name_totals(timeline: Timeline, top: int) -> list[NameTotal]:
    from traceglass.analysis.heaviest import heavy_sites

    spans = _working_spans(timeline)
    is_heavy = heavy_sites(timeline, f"SELECT site, self FROM {spans}", top)
    rows = timeline.database.rows(f"""
        SELECT name, sum(n), sum(total), sum(own), max(longest)
        FROM (
            SELECT site, count(*) AS n, sum(dur) AS total, sum(self) AS own, max(dur) AS longest
            FROM {spans} WHERE {is_heavy} GROUP BY site
        ) JOIN (FROM stored.names WHERE {is_heavy}) USING (site)
        GROUP BY name ORDER BY sum(own) DESC, name LIMIT {top:d}""")
    return [NameTotal(*row) for row in rows]


def _track_totals(timeline: Timeline, top: int) -> tuple[list[TrackTotal], int]:
    """Those of the busiest, and the self time of all."""
    rows = timeline.database.rows(f"""
        SELECT track_id, count(*), sum(self), sum(sum(self)) OVER () FROM {_working_spans(timeline)}
        GROUP BY track_id ORDER BY sum(self) DESC, track_id LIMIT {max(top, 1):d}""")
    listed = {row[0] for row in rows}
    labels = {track.id: track.label for track in timeline.tracks if track.id in listed}
    totals = [TrackTotal(i, labels[i], spans, busy) for i, spans, busy, _ in rows if i in labels]
    return totals[:top], rows[0][-1] if rows else 0


def _counts(timeline: Timeline) -> dict[str, int]:
    kinds = Counter(track.kind for track in timeline.tracks)
    counts = {"processes": kinds["process"], "threads": kinds["thread"]}
    for table in COUNTED_TABLES:
        counts[table] = sum(source.row_count(table) for source in timeline.sources)
        if timeline.is_cut and counts[table]:
            ((counts[table],),) = timeline.database.rows(f"SELECT count(*) FROM {table}")
    ((counts["unfinished"],),) = timeline.database.rows(
        "SELECT count(*) FROM stored.spans WHERE unfinished"
    )
    return counts


def summarize(timeline: Timeline, top: int = 15) -> Summary:
    start, end = timeline.window or (timeline.start, timeline.end)
    tracks, self_total = _track_totals(timeline, top)
    samples = timeline.database.rows(f"""
        SELECT name, count(*) FROM stored.samples JOIN stored.names USING (site)
        GROUP BY name ORDER BY count(*) DESC, name LIMIT {top:d}""")
    return Summary(
        sources=[SourceInfo(source.name, source.format) for source in timeline.sources],
        start=max(start, timeline.start),
        end=min(end, timeline.end),
        counts=_counts(timeline),
        self_total=self_total,
        names=name_totals(timeline, top),
        tracks=tracks,
        samples=[SampleTotal(*row) for row in samples],
        diagnostics=timeline.diagnostics,
    )
