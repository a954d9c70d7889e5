"""Holds a timeline against a budget."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Any, Literal, NamedTuple

from traceglass.analysis.budgets.figures import Figure, Figures, NothingMatchesError, figures_of
from traceglass.analysis.budgets.rules import Budget, Rule
from traceglass.analysis.lost_data import losses_in
from traceglass.model.errors import UsageError
from traceglass.model.selection import Selection
from traceglass.store.timeline import Timeline

Status = Literal["passed", "skipped", "breached", "missing", "lost_data"]

_ROUNDING = 1e-12


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """Of one rule, for one name that it matches."""

    rule: Rule
    subject: str
    status: Status
    value: float | None = None
    baseline: float | None = None
    breached: list[str] = field(default_factory=list)
    """The keys of the limits."""
    lost: dict[str, str] = field(default_factory=dict)
    """By code, whether allowed or not."""
    why_missing: str | None = None
    stall: int = 0
    """As in `Figure`."""

    @property
    def has_failed(self) -> bool:
        return self.status not in ("passed", "skipped")

    @property
    def change(self) -> float | None:
        if self.value is None or not self.baseline:
            return None
        return (self.value - self.baseline) / abs(self.baseline)


class _Reading(NamedTuple):
    figures: Figures
    lost: dict[str, str]
    why_none: str = ""

    def lost_for(self, name: str) -> dict[str, str]:
        if count := self.figures.get(name, Figure(None)).unfinished:
            return self.lost | {"unfinished": f"{count:,} call{'s' * (count != 1)} did not finish"}
        return self.lost


class _Run:
    """Keeps its latest cut, since neighbouring rules often select the same."""

    def __init__(self, timeline: Timeline, selection: Selection) -> None:
        self._whole, self._selection = timeline, replace(selection, offsets={})
        self._latest = self._selection, timeline, losses_in(timeline)

    def read(self, rule: Rule) -> _Reading:
        changes: dict[str, Any] = rule.selection
        selection, whole = replace(self._selection, **changes), self._whole
        if selection != self._latest[0]:
            try:
                cut = Timeline(whole.sources, selection, whole.files, threads=whole.threads)
            except UsageError as error:
                return _Reading({}, losses_in(whole), str(error)[:1].upper() + str(error)[1:])
            self._latest = selection, cut, losses_in(cut)
        _, timeline, lost = self._latest
        try:
            return _Reading(figures_of(timeline, rule), lost)
        except NothingMatchesError as reason:
            return _Reading({}, lost, str(reason))


def _breaches(limits: Mapping[str, float], value: float, baseline: float | None) -> list[str]:
    is_past = {
        "max": value > limits.get("max", value),
        "min": value < limits.get("min", value),
    }
    for key, sign in (("max_growth", 1), ("max_drop", -1)):
        if baseline is not None and key in limits:
            is_past[key] = sign * (value - baseline) > (limits[key] + _ROUNDING) * abs(baseline)
    return [key for key, is_breached in is_past.items() if is_breached]


def _outcome(
    rule: Rule, name: str, new: _Reading, old: Sequence[_Reading], *, may_lack_baseline: bool
) -> Outcome:
    value, _, stall = new.figures.get(name, Figure(None))
    known = [v for run in old if (v := run.figures.get(name, Figure(None)).value) is not None]
    baseline = median(known) if known else None
    lost = dict(new.lost_for(name))
    for run in old:
        for code, message in run.lost_for(name).items():
            lost.setdefault(code, f"In the baseline: {message}")
    why_missing = None
    if value is None:
        why_missing = new.why_none or (
            "The query gave NULL or no finite number" if rule.kind == "sql" else "No call finished"
        )
    elif old and baseline is None:
        why_missing = f"The baseline has no such figure. {old[0].why_none}".strip()
    breached = [] if value is None else _breaches(rule.limits, value, baseline)
    allowed = rule.allow_lost_data
    is_lossy = (
        bool(lost) if allowed is False else allowed is not True and bool(lost.keys() - allowed)
    )
    may_be_missing = rule.allow_missing or (value is not None and may_lack_baseline)
    status: Status = "passed"
    if breached:
        status = "breached"
    elif why_missing and not may_be_missing:
        status = "missing"
    elif is_lossy:  # even if nothing matches, since that may be what was lost
        status = "lost_data"
    elif why_missing:
        status = "skipped"
    return Outcome(
        rule=rule,
        subject=name,
        status=status,
        value=value,
        baseline=baseline,
        breached=breached,
        lost=lost,
        why_missing=why_missing,
        stall=stall,
    )


def _outcomes(rule: Rule, run: _Run, baseline: Sequence[_Run]) -> Iterator[Outcome]:
    new = run.read(rule)
    old = [each.read(rule) for each in baseline if rule.needs_baseline]
    # A pattern that has something to compare is not failed by a name that is new.
    has_compared = any(name in each.figures for each in old for name in new.figures)
    for name in sorted(new.figures) or ["" if rule.kind == "sql" else rule.subject or ""]:
        yield _outcome(rule, name, new, old, may_lack_baseline=has_compared)


def check(
    timeline: Timeline, budget: Budget, baseline: Sequence[Timeline], selection: Selection
) -> list[Outcome]:
    """`selection` is the one that all the timelines were opened with."""
    budget.require_baseline(bool(baseline))
    run, *old = (_Run(each, selection) for each in (timeline, *baseline))
    return [outcome for rule in budget.rules for outcome in _outcomes(rule, run, old)]
