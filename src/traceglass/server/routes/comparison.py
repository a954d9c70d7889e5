"""What `compare --view` adds to the viewer. Only the viewer calls this."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from traceglass.model.errors import UsageError
from traceglass.server.calls import Call, route
from traceglass.server.selection import scope_of, text_of
from traceglass.store.session import Session

if TYPE_CHECKING:
    from traceglass.analysis.comparing.comparison import Comparison, Run
    from traceglass.analysis.scope import Scope

_MAX_ROWS = 10_000
_UNITS: dict[str, Any] = {"ns": "time", "cycles": "cycles", "samples": "samples"}


class _Sides:
    def __init__(self, base: Sequence[Run], new: Sequence[Run], first: Comparison) -> None:
        self.base, self.new, self.first = base, new, first
        self._made: dict[tuple[str, str], Comparison] = {}
        self._lock = threading.Lock()
        self._latest: tuple[Scope, _Sides] | None = None

    def within(self, area: Scope) -> _Sides:
        """The area is of the first new run, which is the one on the screen."""
        from traceglass.analysis.comparing.areas import part_like

        shown = self.new[0]
        if area == shown.scope:
            return self
        latest = self._latest
        if latest is None or latest[0] != area:
            base, new = (
                [part_like(area, shown.timeline, run) for run in runs]
                for runs in (self.base, self.new)
            )
            latest = self._latest = area, _Sides(base, new, self.first)
        return latest[1]

    def remember(self, comparison: Comparison) -> None:
        self._made[comparison.by, comparison.measure] = comparison

    def compared(self, by: Any, measure: Any) -> Comparison:
        from traceglass.analysis.comparing.comparison import compare

        unit, least = _UNITS[self.first.unit], self.first.threshold
        with self._lock:
            if (by, measure) not in self._made:
                self._made[by, measure] = compare(
                    self.base, self.new, by=by, measure=measure, unit=unit, threshold=least
                )
            return self._made[by, measure]


_shown: WeakKeyDictionary[Session, _Sides] = WeakKeyDictionary()


def show_comparison(
    session: Session, base: Sequence[Run], new: Sequence[Run], first: Comparison
) -> None:
    """The page starts with the choices of `first`. The runs must stay open while it is served."""
    _shown[session] = _Sides(base, new, first)
    _shown[session].remember(first)


def _sides(call: Call) -> _Sides:
    if call.session not in _shown:
        raise UsageError("nothing is being compared; run `traceglass compare BASE NEW --view`")
    return _shown[call.session]


def _compared(call: Call) -> object:
    sides = _shown.get(call.session)
    return sides and {"measure": sides.first.measure, "unit": sides.first.unit}


def _kept(comparison: Comparison) -> list[int]:
    """The most important rows, and the widest, with their callers."""
    import numpy as np

    columns, reported = comparison.columns, np.array(comparison.order)
    widths = np.maximum(columns["base_total"], columns["new_total"])[reported]
    widest = reported[np.argsort(-widths, kind="stable")]
    kept: set[int] = set()
    for ranked, room in ((reported, _MAX_ROWS // 2), (widest, _MAX_ROWS)):
        for number in map(int, ranked):
            if len(kept) >= room:
                break
            while number >= 0 and number not in kept:
                kept.add(number)
                number = comparison.keys[number].parent
    return sorted(kept) if comparison.by == "path" else [n for n in comparison.order if n in kept]


def _comparison(call: Call) -> object:
    sides, area = _sides(call), scope_of(call)
    try:
        comparison = sides.within(area).compared(text_of(call, "by"), text_of(call, "measure"))
    except UsageError as error:
        if area == sides.new[0].scope:
            raise
        return {"why_none": str(error)}
    places = {number: place for place, number in enumerate(_kept(comparison))}
    return comparison.description() | {
        "rows": [
            comparison.row(n) | {"parent": places.get(comparison.keys[n].parent)} for n in places
        ],
        "first": places[comparison.order[0]],
        "hidden": len(comparison.order) - len(places),
    }


def _distributions(call: Call) -> object:
    from traceglass.analysis.comparing.distributions import distributions

    try:
        sides = _sides(call).within(scope_of(call))
    except UsageError:  # the comparison says why
        return {"edges": None}
    kind, name = text_of(call, "kind") or "span", text_of(call, "name") or ""
    found = distributions(sides.base, sides.new, kind, name, sides.first.unit)
    return found._asdict() if found else {"edges": None}


ROUTES = [
    route("POST", answer.__name__[1:], answer)
    for answer in (_compared, _comparison, _distributions)
]
