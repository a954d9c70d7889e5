"""Sets the runs of two sides against each other."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from traceglass.analysis.comparing import noise
from traceglass.analysis.comparing.cycles import why_no_cycles
from traceglass.analysis.comparing.repeats import is_deterministic
from traceglass.analysis.comparing.runs import (
    By,
    Key,
    Keys,
    Measure,
    Reader,
    has_only_samples,
)
from traceglass.analysis.comparing.verdicts import (
    VERDICTS,
    Columns,
    Side,
    columns_of,
    order_of,
    shift_between,
)
from traceglass.analysis.lost_data import losses_in
from traceglass.analysis.scope import Scope, make_scope
from traceglass.analysis.timings import has_pipeline
from traceglass.model.errors import UsageError
from traceglass.store.timeline import Timeline

Unit = Literal["auto", "time", "cycles", "samples"]
_MOST_LOSS_NOTES = 5
_USUAL_THRESHOLD = 0.05


class Run(NamedTuple):
    name: str
    timeline: Timeline
    strict: bool = False
    """Whether calls that cross the edges of its selection are left out."""

    @property
    def scope(self) -> Scope:
        return make_scope(self.timeline, strict=self.strict)


@dataclass(frozen=True)
class Comparison:
    base: list[str]
    new: list[str]
    by: By
    measure: Measure
    unit: str
    """ns, cycles or samples."""
    threshold: float
    noise: str
    """Where it was measured: between_runs, within_runs, or none since the figures are exact."""
    notes: list[str]
    keys: list[Key]
    columns: Columns
    """By key."""
    order: list[int]
    """The keys to report, the most important first."""

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(self.columns["verdict"][self.order].tolist())
        return {verdict: found[verdict] for verdict in VERDICTS}

    def row(self, number: int) -> dict[str, Any]:
        key = self.keys[number]
        values = {name: column[number].item() for name, column in self.columns.items()}
        return {"kind": key.kind, "name": key.name} | {
            name: None if isinstance(value, float) and not math.isfinite(value) else value
            for name, value in values.items()
        }

    def path(self, number: int) -> list[str]:
        names = []
        while number >= 0:
            _, number, name = self.keys[number]
            names.append(name)
        return names[::-1]

    def rows(self) -> Iterator[dict[str, Any]]:
        for number in self.order:
            yield self.row(number) | ({"path": self.path(number)} if self.by == "path" else {})

    def description(self) -> dict[str, Any]:
        plain = ("base", "new", "by", "measure", "unit", "threshold", "noise", "notes", "counts")
        return {name: getattr(self, name) for name in plain}


def _choose_unit(runs: Sequence[Run], unit: Unit) -> str:
    if unit == "samples" or (unit == "auto" and any(has_only_samples(r.timeline) for r in runs)):
        return "samples"
    reason = next(filter(None, (why_no_cycles(run.timeline) for run in runs)), None)
    if unit == "cycles" and reason:
        raise UsageError(f"cycles cannot be compared, because {reason}")
    return "ns" if unit == "time" or reason else "cycles"


def _notes(base: Sequence[Run], new: Sequence[Run], left_out: set[str], unit: str) -> list[str]:
    notes = []
    if left_out:
        notes.append(f"Left out, since only one side has any: {', '.join(sorted(left_out))} rows.")
    timelines = [run.timeline for run in (*base, *new)]
    sources = [source for timeline in timelines for source in timeline.sources]
    if len(formats := sorted({source.format for source in sources})) > len(
        {source.format for source in timelines[0].sources}
    ):
        notes.append(f"The formats differ ({', '.join(formats)}), and so may what tracing costs.")
    if unit != "cycles":
        notes += [
            f"{run.name} counts as one run. If its {len(run.timeline.sources)} traces are runs "
            f"of their own, give '{run.name.rstrip('/')}/*'."
            for side in (base, new)
            for run in side
            if len(side) == 1 and len(run.timeline.sources) > 1
        ]
    lossy = [(run.name, lost) for run in (*base, *new) if (lost := losses_in(run.timeline))]
    notes += [
        f"{name} has lost data ({', '.join(lost)}), so calls may be missing."
        for name, lost in lossy[:_MOST_LOSS_NOTES]
    ]
    if len(lossy) > _MOST_LOSS_NOTES:
        notes.append(f"So have {len(lossy) - _MOST_LOSS_NOTES} more runs.")
    return notes


def compare(
    base: Sequence[Run],
    new: Sequence[Run],
    *,
    by: By = "name",
    measure: Measure = "mean",
    unit: Unit = "auto",
    threshold: float | None = None,
) -> Comparison:
    """`threshold` is a share. Memory follows the names or paths, times the runs."""
    for given, choices in ((by, By), (measure, Measure), (unit, Unit)):
        if given not in get_args(choices):
            raise UsageError(f"{given!r} is not one of {', '.join(get_args(choices))}")
    if not base or not new:
        raise UsageError("each side needs at least one run")
    counted = _choose_unit([*base, *new], unit)
    if measure == "median" and counted != "ns":
        raise UsageError(f"medians are only of time, and these are {counted}. Give another measure")
    has_few_runs = len(base) + len(new) < noise.ENOUGH_RUNS
    source = "within_runs" if has_few_runs and counted != "cycles" else "between_runs"
    reader = Reader(Keys(), by, measure, counted)
    with np.errstate(all="ignore"):  # NaN stands for what is unknown
        read = [
            [
                reader.read(
                    run.timeline,
                    run.scope,
                    sliced=counted != "cycles" and (has_few_runs or len(runs) == 1),
                )
                for run in runs
            ]
            for runs in (base, new)
        ]
        keys = list(reader.keys)
        sides = [Side(runs, len(keys), measure) for runs in read]
        del read
        kinds = [{keys[i].kind for i in np.flatnonzero(side.is_seen.any(0))} for side in sides]
        for runs, own in zip((base, new), kinds, strict=True):
            if not own:
                wanted = "stack samples" if counted == "samples" else "spans or timed elements"
                raise UsageError(f"{runs[0].name} has no {wanted} to compare in what is selected")
        shared = kinds[0] | kinds[1]
        if any(
            has_pipeline(run.timeline) for run in (*base, *new)
        ):  # tracers differ in their kinds
            shared = kinds[0] & kinds[1] or shared
        if counted == "cycles" and all(side.is_repeatable() for side in sides):
            source = "none"
        if threshold is None:
            threshold = 0.0 if source == "none" else _USUAL_THRESHOLD
        if source == "within_runs" and counted == "ns" and is_deterministic(*sides):
            source = "none"
        shift = (
            shift_between(keys, sides[0], sides[1], measure) if source == "within_runs" else None
        )
        columns = columns_of(
            keys,
            *sides,
            measure=measure,
            threshold=threshold,
            shift=shift,
            is_exact=source == "none",
        )
        order = order_of(keys, columns, shared)
    if by == "name":  # an element's spans hold all that follows it, and would blame it for that
        elements = {key.name for key in keys if key.kind in shared & {"element", "queue"}}
        order = [n for n in order if keys[n].kind != "span" or keys[n].name not in elements]
    notes = _notes(base, new, (kinds[0] | kinds[1]) - shared, counted)
    if shift and abs(common := math.expm1(shift.common)) >= max(threshold, _USUAL_THRESHOLD):
        notes.insert(
            0,
            f"Nearly everything takes {abs(common):.0%} {'more' if common > 0 else 'less'} time. "
            + (
                "With so few runs that may be the machine, so it counts as unsure."
                if shift.excused
                else "Make sure that the machine was the same, and no busier on one side."
            ),
        )
    names = [run.name for run in base], [run.name for run in new]
    return Comparison(*names, by, measure, counted, threshold, source, notes, keys, columns, order)
