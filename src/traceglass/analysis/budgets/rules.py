"""What a budget says."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from traceglass.model.errors import UsageError

PERCENTILE = re.compile(r"p(100|\d{1,2}(?:\.\d{1,9})?)")
_OF_EACH = ("min", "median", "mean", "max", "count")
FIGURES = {
    "span": (*_OF_EACH, "total", "self"),
    "function": (*_OF_EACH, "total", "self"),
    "frames": (*_OF_EACH, "rate"),
    "element": (*_OF_EACH, "total", "rate"),
    "latency": _OF_EACH,
    "sql": (),
}
"""By the key that gives a rule its kind. All but `sql` also have percentiles."""


def unit_of(kind: str, figure: str | None) -> str:
    if figure in (None, "count"):
        return ""
    return "fps" if figure == "rate" else "cycles" if kind == "function" else "ns"


@dataclass(frozen=True, kw_only=True)
class Rule:
    name: str
    place: str
    """The file and the line, for errors."""
    kind: str
    subject: str | None
    """A pattern or SQL. None stands for the frames that the trace itself marks."""
    figure: str | None
    unit: str
    limits: dict[str, float]
    """Some of max, min, max_growth and max_drop. The last two are shares."""
    selection: dict[str, str | tuple[str, ...]] = field(default_factory=dict)
    """Fields of a `Selection`."""
    allow_missing: bool = False
    allow_lost_data: bool | frozenset[str] = False

    @property
    def needs_baseline(self) -> bool:
        return bool(self.limits.keys() & {"max_growth", "max_drop"})

    def matching(self, names: Iterable[str]) -> list[str]:
        """In the subject, * is any text and \\* is a star."""
        pieces = [each.replace(r"\*", "*") for each in re.split(r"(?<!\\)\*", self.subject or "")]
        return sorted({name for name in names if _has_pieces(name, pieces)})


def _has_pieces(name: str, pieces: list[str]) -> bool:
    """A regular expression could take for ever over many stars."""
    if len(pieces) == 1:
        return name == pieces[0]
    at = len(pieces[0])
    for piece in pieces[1:-1]:
        if (found := name.find(piece, at)) < 0:
            return False
        at = found + len(piece)
    return name.startswith(pieces[0]) and name[at:].endswith(pieces[-1])


@dataclass(frozen=True)
class Budget:
    path: str
    rules: list[Rule]
    baseline: list[str]
    """Paths or patterns of its runs."""

    @property
    def needs_baseline(self) -> bool:
        return any(rule.needs_baseline for rule in self.rules)

    def require_baseline(self, has_one: bool) -> None:
        for rule in self.rules:
            if rule.needs_baseline and not has_one:
                raise UsageError(
                    f"{rule.place}: it needs a baseline. Give --baseline TRACE, or write "
                    'baseline = "PATH" at the top of the budget'
                )
