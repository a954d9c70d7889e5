"""What is in a trace and where its time went."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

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
    with_spans = [t for t in timeline.tracks if "spans" in timeline.tiles.layers.get(t.id, ())]
    has_work = any(track.kind != "async" and not track.derived for track in with_spans)
    is_left_out = "derived OR kind = 'async'" if has_work else "derived"
    condition = "NOT unfinished"
    if any(track.derived or (has_work and track.kind == "async") for track in with_spans):
        condition += f" AND track_id NOT IN (SELECT id FROM stored.tracks WHERE {is_left_out})"
    return f"(SELECT *, greatest(dur - child_dur, 0) AS self FROM stored.spans WHERE {condition})"


def name_totals(timeline: Timeline, top: int) -> list[NameTotal]:
    rows = timeline.database.rows(f"""
        SELECT name, sum(n), sum(total), sum(own), max(longest)
        FROM (
            SELECT site, count(*) AS n, sum(dur) AS total, sum(self) AS own, max(dur) AS longest
            FROM {_working_spans(timeline)} GROUP BY site
        ) JOIN stored.names USING (site)
        GROUP BY name ORDER BY sum(own) DESC, name LIMIT {top:d}""")
    return [NameTotal(*row) for row in rows]


def _track_totals(timeline: Timeline) -> list[TrackTotal]:
    tracks = {track.id: track for track in timeline.tracks}
    rows = timeline.database.rows(f"""
        SELECT track_id, count(*), sum(self) FROM {_working_spans(timeline)}
        GROUP BY track_id ORDER BY sum(self) DESC, track_id""")
    return [TrackTotal(i, tracks[i].label, spans, busy) for i, spans, busy in rows if i in tracks]


def _counts(timeline: Timeline) -> dict[str, int]:
    counts = {
        plural: sum(track.kind == kind for track in timeline.tracks)
        for kind, plural in (("process", "processes"), ("thread", "threads"))
    }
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
    tracks = _track_totals(timeline)
    samples = timeline.database.rows(f"""
        SELECT name, count(*) FROM stored.samples JOIN stored.names USING (site)
        GROUP BY name ORDER BY count(*) DESC, name LIMIT {top:d}""")
    return Summary(
        sources=[SourceInfo(source.name, source.format) for source in timeline.sources],
        start=max(start, timeline.start),
        end=min(end, timeline.end),
        counts=_counts(timeline),
        self_total=sum(track.busy for track in tracks),
        names=name_totals(timeline, top),
        tracks=tracks[:top],
        samples=[SampleTotal(*row) for row in samples],
        diagnostics=timeline.diagnostics,
    )
