"""Whether the selected part of a timeline may lack what happened."""

from traceglass.analysis.scope import NO_END, NO_START
from traceglass.model.selection import Selection
from traceglass.store.timeline import Timeline

# Warnings that cost no event and no time. Any other one, as of a format yet to come, may.
_HARMLESS = frozenset(
    {
        "ambiguous_pairs",
        "arguments_cut",
        "bad_graph",
        "bad_metadata",
        "bare_word",
        "control_character",
        "foreign_text",
        "invalid_utf8",
        "missing_parent",
        "overlapping_spans",
        "trailing_data",
        "unescaped_backslash",
        "unescaped_quote",
    }
)
# The table `losses` says when and where these happened.
LOCATED = frozenset(
    {"end_lost", "lost_events", "lost_packets", "missing_records", "records_dropped"}
)


def _gaps(timeline: Timeline) -> int:
    """A loss on a CPU or a process may be of any thread, so only other threads' are ruled out."""
    whole = timeline
    if timeline.is_cut:
        whole = Timeline(timeline.sources, Selection(), timeline.files, threads=timeline.threads)
    start, end = timeline.window or (NO_START + 1, NO_END)
    selected = timeline.selected_tracks
    others = {
        track.id
        for track in whole.tracks
        if track.kind == "thread" and selected is not None and track.id not in selected
    }
    # A loss of no length is noticed after the fact, and may reach back any distance.
    by_track = whole.database.rows(f"""
        SELECT track_id, count(*) FROM losses
        WHERE ts + dur >= {start} AND (ts < {end} OR dur = 0) GROUP BY track_id""")
    return sum(count for track, count in by_track if track not in others)


def losses_in(timeline: Timeline) -> dict[str, str]:
    """What may be missing, by the code of its diagnostic, or under "losses"."""
    found = {}
    has_losses = [source.row_count("losses") > 0 for source in timeline.sources]
    if any(has_losses) and (gaps := _gaps(timeline)):
        found["losses"] = f"The tracer dropped data in {gaps:,} place{'s' * (gaps != 1)}"
    for each in timeline.diagnostics:
        is_located = each.code in LOCATED and has_losses[each.source_id]
        if each.severity != "info" and each.code not in _HARMLESS and not is_located:
            found.setdefault(each.code, each.message)
    return found
