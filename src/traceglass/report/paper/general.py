"""The pages that suit a trace of any format, by what it holds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from traceglass.analysis.frame_series import NoFramesError, find_series
from traceglass.analysis.frames import analyse_frames
from traceglass.analysis.parallel import parallel_regions
from traceglass.analysis.scanning import names_of
from traceglass.analysis.scope import track_condition, tracks_with, working_tracks
from traceglass.analysis.tree import CallTree, TooManyPathsError, call_tree
from traceglass.model.pages import Chart, Lanes, Page, Table
from traceglass.model.times import format_duration
from traceglass.model.tracks import Track
from traceglass.report.paper.flame import MOST_LEVELS, flame_block
from traceglass.report.paper.flow import CONTINUED_ROOM, Block, Paragraph, Section
from traceglass.report.paper.scales import moment, quantity
from traceglass.report.paper.subject import Subject
from traceglass.report.paper.tables import ROW, table_of
from traceglass.store.views import literal

_FEWEST_PATHS, _TREE_ROWS, _FLAME_ROWS = 16, 34, 4000
_FEWEST_FRAMES, _TOP_NAMES = 3, 17
_CHARTED_NAMES, _MOST_COUNTERS = 6, 12


def _tree_section(tree: CallTree) -> Iterator[Section]:
    whole = tree.view("top-down", depth=MOST_LEVELS + 1, limit=_FLAME_ROWS)
    columns = whole.rows.select(["parent", "depth", "name", "total"])
    if not (
        flame := flame_block("Flame graph", columns.to_pylist(), whole.total if whole.hidden else 0)
    ):
        return
    fitting = int((CONTINUED_ROOM - flame.height) / ROW) - 6
    heaviest = tree.view(
        "top-down", limit=fitting if fitting >= _FEWEST_PATHS else _TREE_ROWS
    ).rows.to_pylist()
    rows = [
        {"name": row["name"], "share": row["share"]}
        | (
            {"samples": row["total"], "on_top": row["self"]}
            if tree.of_samples
            else {"total_ns": row["total"], "self_ns": row["self"], "calls": row["count"]}
            | {"mean_ns": row["mean"], "longest_ns": row["max"]}
        )
        for row in heaviest
    ]
    table = table_of("The heaviest paths", rows, None, [row["depth"] for row in heaviest])
    blocks: list[Block] = [flame, table]
    if tree.of_samples:
        yield Section("Sampled stacks", "Width is the share of the samples.", blocks)
    else:
        yield Section("Call tree", "Width is time, added up over all threads.", blocks)


def _flat_rows(subject: Subject, tree: CallTree) -> list[dict[str, Any]]:
    """By self time."""
    rows = tree.view("flat").rows.sort_by([("self", "descending"), ("name", "ascending")])
    if subject.pattern:
        names = rows["name"].to_pylist()
        kept = [rows.slice(i, 1) for i, name in enumerate(names) if subject.keeps(name)][:1000]
        return [row for each in kept for row in each.to_pylist()]
    return list(rows.slice(0, 1000).to_pylist())


def _labels(subject: Subject, tracks: Sequence[Track]) -> dict[int, str]:
    """By track. Namesakes get their parent's name, or failing that a number."""
    parents = {track.id: track.label for track in subject.timeline.tracks}
    labels = {track.id: track.label for track in tracks}
    for by_parent in (True, False):
        counts = Counter(labels.values())
        for number, track in enumerate(tracks, 1):
            if counts[labels[track.id]] > 1:
                parent = parents.get(track.parent_id) if track.parent_id is not None else None
                labels[track.id] += f", {parent}" if by_parent and parent else f" #{number}"
    return labels


def _time_page(subject: Subject, flat: list[dict[str, Any]]) -> Page:
    tracks = working_tracks(subject.timeline, subject.scope)
    labels = ", ".join(f"({i}, {literal(name)})" for i, name in _labels(subject, tracks).items())
    outermost = f"""
        SELECT lane, ts, dur FROM stored.spans
        JOIN (VALUES {labels}) AS labels(track_id, lane) USING (track_id) WHERE depth = 0"""
    rows = [
        {"name": row["name"], "self_share": row["self_share"], "self_ns": row["self"]}
        | {"total_ns": row["total"], "calls": row["count"], "longest_ns": row["max"]}
        for row in flat[:_TOP_NAMES]
    ]
    return Page(
        "Where the time went",
        [
            Table("The largest self times", rows, limit=None, filtered=False),
            Lanes("Time in spans, by track", outermost, filtered=False),
        ],
        note="Self time is a span's time less that of the spans inside it. "
        "A total counts the time of recursive calls once.",
    )


def _durations_page(subject: Subject, flat: list[dict[str, Any]]) -> Iterator[Page]:
    timeline = subject.timeline
    repeated = [row for row in flat if (row["count"] or 0) >= 5 and row["total"]][:_CHARTED_NAMES]
    sites = [site for row in repeated for site in names_of(timeline).sites_of(row["name"])]
    if not sites:
        return
    calls = f"""
        SELECT ts, name AS series, dur AS value FROM stored.spans JOIN stored.names USING (site)
        WHERE site IN ({", ".join(map(str, sites))}) AND NOT unfinished
            AND {track_condition(working_tracks(timeline, subject.scope))}"""
    figures = {
        "min": "shortest",
        "median": "median",
        "mean": "mean",
        "p99": "p99",
        "max": "longest",
    }
    rows = [
        {"name": row["name"], "calls": row["count"]}
        | {f"{heading}_ns": row[key] for key, heading in figures.items()}
        for row in repeated
    ]
    yield Page(
        "Latencies",
        [
            Chart("Each call's duration", calls, unit="ns", style="dots", filtered=False),
            Table("Percentiles", rows, filtered=False),
        ],
        note="Of the repeated spans with the most self time.",
    )


def _frames_page(subject: Subject, *, may_guess: bool) -> Iterator[Page]:
    try:
        series = find_series(subject.timeline, subject.scope, None)
    except NoFramesError:
        return
    if len(series.ts) < _FEWEST_FRAMES or (series.is_guess and not may_guess):
        return
    frames = analyse_frames(subject.timeline, subject.scope, top=5)
    spread = {"frames": frames.count, "over_budget": frames.over_budget}
    spread |= {f"{key}_ns": getattr(frames, key) for key in ("min", "median", "p90", "p99", "max")}
    slowest = [
        {"frame": f"#{frame.number}", "at": moment(subject, frame.ts - subject.start)}
        | {"took_ns": frame.dur, "off_the_CPU_ns": frame.off_cpu}
        | {
            "what_took_longer_than_usual": [
                f"{each.name} +{format_duration(each.self - each.typical_self)}"
                for each in frame.differences[:3]
            ]
        }
        for frame in frames.slowest
    ]
    figures = {
        "frames a second": quantity(frames.rate or 0),
        "frame time, p99": format_duration(frames.p99 or 0),
        "frames over budget": f"{frames.over_budget:,} of {frames.count:,}",
    }
    subject.tables["report_frames"] = frames.times.arrow()
    chart = Chart(
        "Frame time",
        f"SELECT ts, {literal(frames.name or 'frame')} AS series, dur AS value FROM report_frames",
        unit="ns",
        style="dots",
        limit=("the budget", frames.budget or 0),
        filtered=False,
    )
    yield Page(
        "Frames",
        [
            chart,
            Table("Spread", [spread | {"jitter_ns": frames.jitter}], filtered=False),
            Table("The slowest", slowest, filtered=False),
        ],
        note=f"Frames are {frames.source}, on {frames.thread}. "
        + "Nothing marks frames, so this is a guess. " * frames.is_guess
        + f"The budget is {frames.budget_reason}.",
        figures={} if frames.is_guess else figures,
    )


def _parallel_page(subject: Subject) -> Page:
    rows = [
        {"name": row["name"], "caller": row["caller"], "busy_share": row["efficiency"]}
        | {"calls": row["calls"], "workers": row["workers"], "wall_ns": row["wall"]}
        | {"work_ns": row["work"], "idle_ns": row["idle"], "imbalance": row["imbalance"]}
        for row in parallel_regions(subject.timeline, subject.scope).to_pylist()
    ]
    note = "Calls whose children ran on several threads, and how busy they kept those threads."
    return Page("Parallel regions", [Table("By wall time", rows, limit=30)], note=note)


def _counters_page(subject: Subject) -> Page:
    tracks = tracks_with(subject.timeline, subject.scope, "counters")
    by_name: dict[str, list[Track]] = {}
    for track in tracks:
        if subject.keeps(track.label):
            by_name.setdefault(track.label, []).append(track)
    counts = dict(
        subject.timeline.database.rows("SELECT track_id, count(*) FROM stored.counters GROUP BY 1")
        if tracks
        else ()
    )
    names = sorted(by_name, key=lambda name: -sum(counts.get(t.id, 0) for t in by_name[name]))
    charts = []
    for name in names[:_MOST_COUNTERS]:
        ids = _labels(subject, by_name[name])
        labels = ", ".join(f"({i}, {literal(label)})" for i, label in ids.items())
        sql = f"""
            SELECT ts, series, value FROM stored.counters
            JOIN (VALUES {labels}) AS labels(track_id, series) USING (track_id)
            WHERE track_id BETWEEN {min(ids)} AND {max(ids)}"""
        charts.append(Chart(name, sql, style="steps", filtered=False))
    note = f"The {len(charts)} of {len(names):,} with the most values; --filter chooses others."
    if more := len(names) - len(charts):
        subject.left_out.append(f"{more:,} of {len(names):,} counters have no chart.")
    return Page("Counters", charts, note=note if more else "")


def _instants_page(subject: Subject) -> Iterator[Page]:
    if tracks_with(subject.timeline, subject.scope, "events"):
        rows = subject.query("""
            SELECT name, count(*) / sum(count(*)) OVER () AS share, count(*) AS count
            FROM events GROUP BY name ORDER BY count DESC, name LIMIT 10000""")
        kept = [row for row in rows.to_pylist() if subject.keeps(row["name"])][:_TREE_ROWS]
        yield Page("Instants", [Table("The most frequent", kept, limit=None, filtered=False)])


def _left_out(subject: Subject, title: str, sentence: str) -> Section:
    subject.left_out.append(sentence)
    return Section(title, blocks=[Paragraph(sentence)])


def _span_pages(subject: Subject, *, has_own_pages: bool) -> Iterator[Page | Section]:
    try:
        tree = call_tree(subject.timeline, subject.scope, samples=False)
    except TooManyPathsError as error:
        yield _left_out(subject, "Call tree", f"The call tree is left out: {error}.")
        return
    flat = _flat_rows(subject, tree)
    if not has_own_pages:
        yield _time_page(subject, flat)
    yield from _tree_section(tree)
    yield from _frames_page(subject, may_guess=not has_own_pages)
    yield from _durations_page(subject, flat)
    yield _parallel_page(subject)


def general_pages(subject: Subject, *, has_own_pages: bool) -> Iterator[Page | Section]:
    """`has_own_pages` says that the formats have told where the time went in every source."""
    timeline, scope = subject.timeline, subject.scope
    tracks = working_tracks(timeline, scope)
    if has_own_pages:  # spans that stand for the format's own rows would only repeat its pages
        tracks = [track for track in tracks if not track.derived and track.kind != "cpu"]
    if tracks:
        yield from _span_pages(subject, has_own_pages=has_own_pages)
    elif not has_own_pages:
        yield from _frames_page(subject, may_guess=False)
        yield from _instants_page(subject)
    if tracks_with(timeline, scope, "samples"):
        try:
            yield from _tree_section(call_tree(timeline, scope, samples=True))
        except TooManyPathsError as error:
            yield _left_out(subject, "Sampled stacks", f"The stacks are left out: {error}.")
    yield _counters_page(subject)
