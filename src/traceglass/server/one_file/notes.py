"""Says what a file leaves out."""

from traceglass.model.times import format_duration
from traceglass.server.one_file.answers import Answers
from traceglass.server.one_file.sheets import Placed, Sheets
from traceglass.store.timeline import Timeline

_NOUNS = {"events": "instants", "losses": "marks of lost data"}


def _noun(placed: Placed) -> str:
    lane = placed.share.lane
    name = lane.layer.table.name
    return "values" if lane.is_values else _NOUNS.get(name, name.replace("_", " "))


def _of_lanes(noun: str, lanes: list[Placed]) -> str | None:
    thinned = [each for each in lanes if each.kept < each.share.lane.count]
    if not thinned:
        return None
    total = sum(each.share.lane.count for each in lanes)
    missing = sum(each.share.lane.count - each.kept for each in thinned)
    tracks = len({each.share.lane.track for each in thinned})
    bucket = format_duration(float(max(each.share.bucket for each in thinned)))
    lane, where = thinned[0].share.lane, f"on {tracks:,} track{'s' * (tracks > 1)}"
    start, stretch = f"{missing:,} of {total:,} {noun}, {where},", f"stretch of up to {bucket}"
    if lane.is_values:
        return f"{start} are merged: each {stretch} keeps its lowest, highest and last."
    if not lane.has_items:
        return f"{start} are merged into a mark for each {stretch}."
    if not lane.layer.table.has_durations:
        return f"{start} are only counted: each {stretch} keeps its first."
    return (
        f"{start} are only counted. All that last {bucket} or more are kept, "
        "and so is the longest in each such stretch of each row."
    )


def _listed(things: dict[str, None]) -> str:
    *others, last = things
    return f"{', '.join(others)} and {last}" if others else last


def left_out(sheets: Sheets, answers: Answers) -> list[str]:
    by_noun: dict[str, list[Placed]] = {}
    for placed in sheets.placed:
        by_noun.setdefault(_noun(placed), []).append(placed)
    notes = [note for noun, lanes in by_noun.items() if (note := _of_lanes(noun, lanes))]
    counts = sheets.counts
    if missing := counts["flows"] - counts["kept flows"]:
        notes.append(f"{missing:,} of {counts['flows']:,} flows are left out.")
    if counts["long texts"]:
        notes.append(
            f"Names or arguments of over {sheets.longest_text:,} characters are cut, "
            f"in {counts['long texts']:,} place{'s' * (counts['long texts'] > 1)}."
        )
    if answers.shortened:
        notes.append(f"There is less detail in {_listed(answers.shortened)}.")
    if answers.left_out:
        notes.append(f"There was no room for {_listed(answers.left_out)}.")
    if answers.not_asked:
        notes.append(f"It would take too long to work out {_listed(answers.not_asked)}.")
    return notes


def of_plots(timeline: Timeline, answers: Answers) -> str | None:
    if not (bins := answers.limits.get("plots/draw")):
        return None
    start, end = timeline.window or (timeline.start, timeline.end)
    width = format_duration(max((min(end, timeline.end) - max(start, timeline.start)) / bins, 1))
    return f"Plots were drawn once, in bins of up to {width}. Zooming in further adds no shapes."


def selection_of(timeline: Timeline) -> str | None:
    parts = []
    if timeline.window:
        start, end = (format_duration(max(each - timeline.start, 0)) for each in timeline.window)
        parts.append(f"the time from {start} to {end}")
    if timeline.selected_tracks is not None:
        parts.append("the chosen tracks")
    return f"It holds only {' on '.join(parts)}, as was asked." if parts else None
