"""What `compare --view` adds to the viewer. Only the viewer calls this."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from traceglass.model.errors import UsageError
from traceglass.server.calls import Call, route
from traceglass.server.selection import text_of
from traceglass.store.session import Session

if TYPE_CHECKING:
    from traceglass.analysis.comparing.comparison import Comparison, Run

_MAX_ROWS = 10_000
_UNITS: dict[str, Any] = {"ns": "time", "cycles": "cycles", "samples": "samples"}


class _Sides:
    def __init__(self, base: Sequence[Run], new: Sequence[Run], first: Comparison) -> None:
        self.base, self.new, self.first = base, new, first
        self._made: dict[tuple[str, str], Comparison] = {(first.by, first.measure): first}
        self._lock = threading.Lock()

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
    comparison = _sides(call).compared(text_of(call, "by"), text_of(call, "measure"))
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

    sides = _sides(call)
    kind, name = text_of(call, "kind") or "span", text_of(call, "name") or ""
    found = distributions(sides.base, sides.new, kind, name, sides.first.unit)
    return found._asdict() if found else {"edges": None}


ROUTES = [
    route("POST", answer.__name__[1:], answer)
    for answer in (_compared, _comparison, _distributions)
]
