"""The analyses, for the viewer alone. Points in time go as text; durations fit in a number."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from traceglass.model.findings import Finding
from traceglass.model.tables import TRACK_ID_STEP
from traceglass.server.calls import Call, amount, route
from traceglass.server.replies import exact
from traceglass.server.selection import scope_of, text_of
from traceglass.store.timeline import Timeline
from traceglass.store.views import literal

if TYPE_CHECKING:
    import pyarrow as pa

    from traceglass.analysis.one_name import NamedCall

_MAX_SLICES = 4096


def _by_column(table: pa.Table) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = table.to_pydict()
    for name in columns.keys() & {"start", "end", "ts", "worst_ts"}:
        columns[name] = [exact(time) for time in columns[name]]
    return columns


def _track_with_most(timeline: Timeline, finding: Finding) -> int | None:
    """The track on which most spans or samples bear the subject's name."""
    sites = f"SELECT site FROM stored.names WHERE name = {literal(finding.subject)}"
    rows = timeline.database.rows(sites) and timeline.database.rows(f"""
        SELECT track_id
        FROM (SELECT track_id, site FROM stored.spans
            UNION ALL SELECT track_id, site FROM stored.samples)
        WHERE site IN ({sites}) AND track_id // {TRACK_ID_STEP} = {finding.source_id:d}
        GROUP BY track_id ORDER BY count(*) DESC, track_id LIMIT 1""")
    return int(rows[0][0]) if rows else None


def _track_of(timeline: Timeline, finding: Finding) -> int | None:
    if isinstance(known := finding.evidence.get("track_id"), int):
        return known
    own = [track for track in reversed(timeline.tracks) if track.source_id == finding.source_id]
    by_name = {name: track.id for track in own for name in (track.label, track.name)}
    if finding.subject in by_name or finding.ts is not None:
        return by_name.get(finding.subject)
    if (track := _track_with_most(timeline, finding)) is not None:
        return track
    # A ranking is about whatever leads it.
    leaders = (each[0] for each in finding.evidence.values() if isinstance(each, list) and each)
    texts = (str(text) for each in leaders if isinstance(each, dict) for text in each.values())
    return next((by_name[text] for text in texts if text in by_name), None)


def _findings(call: Call) -> object:
    from traceglass.analysis.diagnose import diagnose

    return {
        "findings": [
            each.to_dict()
            | {
                "ts": exact(each.ts),
                "dur": exact(each.dur),
                "track_id": _track_of(call.timeline, each),
            }
            for each in diagnose(call.timeline, scope_of(call))
        ]
    }


def _tree(call: Call) -> object:
    from traceglass.analysis.scope import tracks_with
    from traceglass.analysis.tree import Mode, call_tree

    timeline, scope = call.timeline, scope_of(call)
    has = {table: bool(tracks_with(timeline, scope, table)) for table in ("spans", "samples")}
    tree = call_tree(
        timeline,
        scope,
        samples=has["samples"] and (bool(call.given.get("samples")) or not has["spans"]),
        per_thread=bool(call.given.get("per_thread")),
    )
    focus = text_of(call, "focus")
    if focus is not None and focus not in tree.names.ids:  # such as that of an instruction
        return {"columns": {}, "whole": 0, "hidden": 0, "of_samples": False, "has_both": False}
    view = tree.view(
        cast(Mode, text_of(call, "mode") or "top-down"),
        focus=focus,
        search=text_of(call, "search") or "",
        limit=amount(call.given, "limit", 5000),
    )
    return {
        "columns": _by_column(view.rows),
        "whole": view.total,
        "hidden": view.hidden,
        "of_samples": view.of_samples,
        "has_both": all(has.values()),
    }


def _loops(call: Call) -> object:
    from traceglass.analysis.loops import folded_loops

    rows = folded_loops(call.timeline, scope_of(call), amount(call.given, "limit", 5000))
    return {"columns": _by_column(rows)}


def _parallel(call: Call) -> object:
    from traceglass.analysis.parallel import parallel_regions

    return {"columns": _by_column(parallel_regions(call.timeline, scope_of(call)))}


def _name(call: Call) -> object:
    from traceglass.analysis.one_name import one_name

    def placed(found: NamedCall) -> dict[str, Any]:
        return found._asdict() | {"ts": exact(found.ts)}

    slices = min(amount(call.given, "slices", 600), _MAX_SLICES)
    found = one_name(call.timeline, scope_of(call), text_of(call, "name") or "", slices)
    if found is None:
        return {"figures": None}
    return {
        "figures": found.figures,
        "edges": found.edges,
        "is_logarithmic": found.is_logarithmic,
        "bars": [
            {"bar": bar, "calls": each.calls, "longest": placed(each.longest)}
            for bar, each in found.bars.items()
        ],
        "over_time": [
            each._asdict() | {"longest": placed(each.longest)} for each in found.over_time
        ],
        "longest": [placed(each) for each in found.longest],
    }


ROUTES = [
    route("POST", answer.__name__[1:], answer)
    for answer in (_findings, _tree, _loops, _parallel, _name)
]
