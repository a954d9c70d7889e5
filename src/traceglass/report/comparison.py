"""A comparison for people: as a terminal's table, or as Markdown."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from traceglass.model.times import format_duration
from traceglass.report import markdown
from traceglass.report.plain_table import print_table, print_text

if TYPE_CHECKING:
    from traceglass.analysis.comparing.comparison import Comparison

_HEADER = ("verdict", "base", "new", "change", "interval", "calls", "self in all", "name")
_UNSURE_ROWS = 5
_MEASURES = {
    "mean": "the mean {} of a call",
    "median": "the median {} of a call",
    "self": "the mean self {} of a call",
    "total": "the total {} in a run",
}
_KINDS = {
    "element": "{} (element)",
    "queue": "{} (wait in the queue)",
    "latency": "{} (latency from the source)",
    "interval": "{} (time between buffers)",
    "async": "{} (async)",
}
_NOISE = {
    "between_runs": "The noise was measured between the runs.",
    "within_runs": "With so few runs the noise was measured within them, and in part assumed. "
    "Three or more runs a side give a surer answer.",
    "none": "These figures repeat exactly, so no difference is taken for noise.",
}


def _count(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == round(value) else f"{value:.1f}"


def _amount(value: float | None, unit: str) -> str:
    return "-" if value is None else format_duration(value) if unit == "ns" else _count(value)


def percent(change: float) -> str:
    if change >= 9:
        return f"{change + 1:,.0f}x"
    return f"{change:+.1%}" if abs(change) < 0.1 else f"{change:+.0%}"


def _interval(low: float | None, high: float | None) -> str:
    if low is None or low == high:
        return ""
    return "wide" if high is None or low < -0.995 else f"{percent(low)} to {percent(high)}"


def _cells(comparison: Comparison, number: int) -> list[str]:
    row, unit = comparison.row(number), comparison.unit
    change = row["change"]
    calls = dict.fromkeys(_count(row[f"{side}_calls"]) for side in ("base", "new"))
    gained = row["new_self"] - row["base_self"]
    is_additive = row["kind"] not in ("latency", "interval", "queue")
    return [
        row["verdict"],
        _amount(row["base"], unit),
        _amount(row["new"], unit),
        "" if change is None else percent(change),
        _interval(row["change_low"], row["change_high"]),
        "" if unit == "samples" else " → ".join(calls),
        f"{'-' if gained < 0 else '+'}{_amount(abs(gained), unit)}"
        if is_additive and gained
        else "",
        _KINDS.get(row["kind"], "{}").format(" > ".join(comparison.path(number))),
    ]


def _shown(comparison: Comparison, limit: int, everything: bool) -> Iterator[int]:
    """Each verdict has its own limit, so that a flood of one does not hide the others."""
    room = dict.fromkeys(comparison.counts, limit)
    if not everything:
        room |= {"unsure": min(_UNSURE_ROWS, limit), "same": 0}
    for number in comparison.order:
        verdict = comparison.columns["verdict"][number]
        room[verdict] -= 1
        if room[verdict] >= 0:
            yield number


def _side(names: list[str]) -> str:
    return names[0] + (f" and {len(names) - 1} more" if len(names) > 1 else "")


def _verdict(comparison: Comparison) -> str:
    counts = comparison.counts
    is_quiet = not any(counts[verdict] for verdict in ("slower", "faster", "new", "vanished"))
    listed = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items() if count)
    if not is_quiet:
        return f"{listed}."
    if counts["unsure"] and comparison.noise == "within_runs":
        return f"Some figures differ, but it takes more runs to tell that from noise: {listed}."
    return f"No change stands out from the noise: {listed}."


def _call_counts(comparison: Comparison) -> list[str]:
    """A figure for each call says nothing of a function that is called twice as often."""
    if comparison.measure == "total":
        return []
    base, new = (comparison.columns[f"{side}_calls"][comparison.order] for side in ("base", "new"))
    is_same = comparison.columns["verdict"][comparison.order] == "same"
    if count := int((is_same & ((2 * new >= 3 * base) | (2 * base >= 3 * new))).sum()):
        return [
            f"In {count:,} of the rows that are the same, the number of calls is far from it. "
            "If the runs did the same work, see --measure total."
        ]
    return []


def _notes(comparison: Comparison, shown: int) -> list[str]:
    figure = _MEASURES[comparison.measure].format("time" if comparison.unit == "ns" else "cycles")
    if comparison.unit == "samples":
        figure = (
            "the samples " + ("in the function itself", "in a run")[comparison.measure != "self"]
        )
    legend = f"Base and new are {figure}."
    if comparison.threshold:
        legend += f" Under {100 * comparison.threshold:g}% is the same."
    if comparison.counts["unsure"]:
        legend += " What is unsure may be noise"
        is_fragile = (comparison.measure, comparison.unit) == ("mean", "ns")
        legend += "; --measure median ignores rare slow calls." if is_fragile else "."
    notes = [*comparison.notes, *_call_counts(comparison), legend, _NOISE[comparison.noise]]
    if left := len(comparison.order) - shown:
        notes.append(
            f"Not shown: {left:,} of {len(comparison.order):,} rows; see --all and --limit."
        )
    return notes


def print_comparison(comparison: Comparison, limit: int, *, everything: bool) -> None:
    rows = [_cells(comparison, number) for number in _shown(comparison, limit, everything)]
    print_text(f"{_side(comparison.base)} → {_side(comparison.new)}")
    print_text(_verdict(comparison))
    if rows:
        print()
        print_table(_HEADER, rows, depths=[0] * len(rows), spare=(6, 5, 4))
    print()
    for note in _notes(comparison, len(rows)):
        print_text(note)


def comparison_markdown(comparison: Comparison, limit: int, *, everything: bool) -> str:
    rows = [_cells(comparison, number) for number in _shown(comparison, limit, everything)]
    base, new = (markdown.code(_side(side)) for side in (comparison.base, comparison.new))
    cells = (
        [f"**{verdict}**" if verdict == "slower" else verdict, markdown.code(name), *figures]
        for verdict, *figures, name in rows
    )
    header = [each.capitalize() for each in (_HEADER[0], _HEADER[-1], *_HEADER[1:-1])]
    blocks = [
        f"### {base} → {new}",
        _verdict(comparison),
        markdown.table(header, "llrrrrrr", cells) if rows else "",
        "\n".join(f"- {markdown.prose(note)}" for note in _notes(comparison, len(rows))),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
