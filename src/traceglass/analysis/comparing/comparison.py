"""Sets the runs of two sides against each other."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from traceglass.analysis.comparing import noise
from traceglass.analysis.comparing.cycles import why_no_cycles
from traceglass.analysis.comparing.noise import Noise, mean_of_runs
from traceglass.analysis.comparing.runs import (
    COUNT,
    SEEN,
    SELF,
    TOTAL,
    By,
    Key,
    Keys,
    Measure,
    Reader,
    figure_of,
    has_only_samples,
)
from traceglass.analysis.comparing.student import Floats
from traceglass.analysis.lost_data import losses_in
from traceglass.analysis.timings import PIPELINE_KINDS
from traceglass.model.errors import UsageError
from traceglass.store.timeline import Timeline

Unit = Literal["auto", "time", "cycles", "samples"]
VERDICTS = ("slower", "faster", "new", "vanished", "unsure", "same")
_KINDS = (*PIPELINE_KINDS, "span", "sample", "async")
_MOST_LOSS_NOTES = 5
_USUAL_THRESHOLD = 0.05


class Run(NamedTuple):
    name: str
    timeline: Timeline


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
    """Where it was measured: between_runs, within_runs, or none since the counts are exact."""
    notes: list[str]
    keys: list[Key]
    columns: dict[str, NDArray[Any]]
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


class _Side:
    """Its arrays have a row for each run."""

    def __init__(self, runs: Sequence[tuple[Floats, Noise]], size: int, measure: Measure) -> None:
        def stacked(arrays: Sequence[Floats], absent: float) -> Floats:
            whole = np.full((*arrays[0].shape[:-1], len(arrays), size), absent)
            for run, array in enumerate(arrays):
                whole[..., run, : array.shape[-1]] = array
            return whole

        self.figures = stacked([figures for figures, _ in runs], 0.0)
        self.within = Noise(*(stacked([each[i] for _, each in runs], np.nan) for i in range(2)))
        self.is_seen = self.figures[SEEN] > 0
        self.values = figure_of(self.figures, measure)

    def is_repeatable(self) -> bool:
        return bool((self.figures == self.figures[:, :1]).all())

    def per_run(self, figure: int) -> Floats:
        return np.asarray(self.figures[figure].mean(axis=0))


def _logs(values: Floats) -> Floats:
    """What took no time took less than the clock could tell."""
    return np.log(np.maximum(values, 0.5))


def _choose_unit(runs: Sequence[Run], unit: Unit) -> str:
    if unit == "samples" or (unit == "auto" and any(has_only_samples(r.timeline) for r in runs)):
        return "samples"
    reason = next(filter(None, (why_no_cycles(run.timeline) for run in runs)), None)
    if unit == "cycles" and reason:
        raise UsageError(f"cycles cannot be compared, because {reason}")
    return "ns" if unit == "time" or reason else "cycles"


def _noise_of(base: _Side, new: _Side, source: str, measure: Measure) -> Noise:
    between = noise.between_runs(_logs(base.values), _logs(new.values))
    if source == "between_runs":
        return between
    # By self time, since one slow function makes all its callers slow.
    before, after = (mean_of_runs(_logs(figure_of(s.figures, "self"))) for s in (base, new))
    has_own_time = np.minimum(base.per_run(SELF), new.per_run(SELF)) > 0
    shift = noise.run_shift((after - before)[has_own_time])
    variance, freedom = noise.within_runs(base.within, new.within, shift, between)
    if measure == "total":  # a number of calls that differs may do so by chance
        calls = base.per_run(COUNT), new.per_run(COUNT)
        variance = variance + np.where(calls[0] == calls[1], 0, 1 / calls[0] + 1 / calls[1])
    return Noise(variance, freedom)


def _weights(keys: Sequence[Key], time: Floats) -> Floats:
    """Latencies overlap, so their sum is no time that could be set against an element's."""
    kinds = np.array([_KINDS.index(key.kind) for key in keys], int)
    return np.asarray(1e9 * time / np.maximum(np.bincount(kinds, time), 1)[kinds])


def _columns(
    keys: Sequence[Key], base: _Side, new: _Side, source: str, measure: Measure, threshold: float
) -> dict[str, NDArray[Any]]:
    before, after = (mean_of_runs(_logs(side.values)) for side in (base, new))
    difference = after - before
    if source == "none":
        p, margin = np.full(len(keys), np.nan), difference * 0
    else:
        time = _weights(keys, base.per_run(TOTAL) + new.per_run(TOTAL))
        p, margin = noise.judge(difference, _noise_of(base, new, source, measure), time)
    change = np.expm1(difference)
    is_small = np.abs(change) < max(threshold - 1e-12, 1e-12)
    is_clear = (np.abs(difference) > margin) & ~is_small
    cases = {
        "new": new.is_seen.all(0) & ~base.is_seen.any(0),
        "vanished": base.is_seen.all(0) & ~new.is_seen.any(0),
        "slower": is_clear & (change > 0),
        "faster": is_clear & (change < 0),
        "same": is_small,
    }
    columns = {"verdict": np.select(list(cases.values()), list(cases), "unsure")}
    for name, side, logs in (("base", base, before), ("new", new, after)):
        plain = mean_of_runs(side.values)  # exact where the runs agree
        agree = np.fmax.reduce(side.values) == np.fmin.reduce(side.values)
        columns[name] = np.where(agree, plain, np.exp(logs))
    columns |= {
        "change": change,
        "change_low": np.expm1(difference - margin),
        "change_high": np.expm1(difference + margin),
        "p": p,
    }
    for name, figure in (("calls", COUNT), ("total", TOTAL), ("self", SELF)):
        columns |= {f"base_{name}": base.per_run(figure), f"new_{name}": new.per_run(figure)}
    return columns | {"base_runs": base.is_seen.sum(0), "new_runs": new.is_seen.sum(0)}


def _order(keys: Sequence[Key], columns: dict[str, NDArray[Any]], kinds: set[str]) -> list[int]:
    """A cause comes before the callers that it slows: by the self time that was gained or lost."""
    calls = columns["new_calls"] / columns["base_calls"]
    scale = np.where(np.isfinite(calls) & (calls > 0), calls, 1)
    own, total = (
        np.abs(columns[f"new_{name}"] - columns[f"base_{name}"] * scale)
        for name in ("self", "total")
    )
    verdicts = [VERDICTS.index(verdict) for verdict in columns["verdict"].tolist()]
    ranks = [_KINDS.index(key.kind) for key in keys]
    order = np.lexsort(np.array([-columns["new_total"], -total, -own, ranks, verdicts]))
    return [number for number in order.tolist() if keys[number].kind in kinds]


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
    has_few_runs = len(base) + len(new) < noise.ENOUGH_RUNS
    source = "within_runs" if has_few_runs and counted != "cycles" else "between_runs"
    reader = Reader(Keys(), by, counted)
    with np.errstate(all="ignore"):  # NaN stands for what is unknown
        read = [
            reader.read(run.timeline, measure, sliced=source == "within_runs")
            for run in (*base, *new)
        ]
        keys = list(reader.keys)
        sides = [_Side(runs, len(keys), measure) for runs in (read[: len(base)], read[len(base) :])]
        del read
        kinds = [{keys[i].kind for i in np.flatnonzero(side.is_seen.any(0))} for side in sides]
        for runs, own in zip((base, new), kinds, strict=True):
            if not own:
                wanted = "stack samples" if counted == "samples" else "spans or timed elements"
                raise UsageError(f"{runs[0].name} has no {wanted} to compare in what is selected")
        shared = kinds[0] & kinds[1] or kinds[0] | kinds[1]
        if counted == "cycles" and all(side.is_repeatable() for side in sides):
            source = "none"
        if threshold is None:
            threshold = 0.0 if source == "none" else _USUAL_THRESHOLD
        columns = _columns(keys, sides[0], sides[1], source, measure, threshold)
        order = _order(keys, columns, shared)
    notes = _notes(base, new, (kinds[0] | kinds[1]) - shared, counted)
    names = [run.name for run in base], [run.name for run in new]
    return Comparison(*names, by, measure, counted, threshold, source, notes, keys, columns, order)
