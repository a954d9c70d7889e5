"""Frames, for the viewer alone. They are found in the whole trace, so that the strip and every
selection agree on their numbers, their budget and what is typical."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from traceglass.analysis.scope import make_scope
from traceglass.model.errors import UsageError
from traceglass.server.calls import Call, amount, integer, route
from traceglass.server.replies import exact
from traceglass.server.selection import scope_of, text_of

if TYPE_CHECKING:
    from traceglass.analysis.columns import Numbers
    from traceglass.analysis.frame_series import Series
    from traceglass.analysis.frames import Frames

_SECOND = 10**9


def _series(call: Call) -> Series | str:
    """The frames, or why there are none."""
    from traceglass.analysis.frame_series import NoFramesError, find_series

    timeline, chosen, span = call.timeline, scope_of(call).tracks, text_of(call, "span")
    whole = make_scope(timeline)
    try:
        series = find_series(timeline, whole, span)
        if chosen is not None and series.track.id not in chosen:
            series = find_series(timeline, whole.on(chosen), span)
    except NoFramesError as reason:
        return f"{reason}."
    except UsageError:  # a name is not a mistake while it is being typed
        return f"No span is named {span}."
    return series


def _measured(call: Call, series: Series) -> Frames:
    from traceglass.analysis.frames import measure

    return measure(series, text_of(call, "budget"), text_of(call, "period"))


def _listed(series: Series, numbers: Numbers) -> dict[str, list[Any]]:
    return {
        "number": numbers.tolist(),
        "id": series.id[numbers].tolist(),
        "track_id": series.track_id[numbers].tolist(),
        "ts": [exact(ts) for ts in series.ts[numbers].tolist()],
        "dur": series.dur[numbers].tolist(),
    }


def _frames(call: Call) -> object:
    from traceglass.analysis.frames import Frames, measure

    series = _series(call)
    if isinstance(series, str):
        return Frames(why_none=series).to_dict()
    frames = _measured(call, series)
    is_selected = series.selected_by(scope_of(call))
    if not is_selected.any():
        return Frames(why_none="None lies in the selection. Widen it, or clear it.").to_dict()
    if not is_selected.all():
        period = None if frames.missed_deadlines is None else frames.period
        part = measure(series.kept(is_selected), frames.budget, period)
        frames = replace(part, budget_reason=frames.budget_reason)
    numbers = np.flatnonzero(is_selected)
    slowest = np.argsort(-series.dur[numbers], kind="stable")[: amount(call.given, "limit", 5000)]
    return frames.to_dict() | {"columns": _listed(series, np.sort(numbers[slowest]))}


def _frame(call: Call) -> object:
    from traceglass.analysis.frames import FrameComparison

    series, number = _series(call), integer(call.given, "number")
    if isinstance(series, str) or not 0 <= number < len(series.ts):
        return {"differences": [], "off_cpu": None}
    frame = FrameComparison(call.timeline, series).explain(number)
    return asdict(frame) | {"ts": exact(frame.ts)}


def _frame_strip(call: Call) -> object:
    """The frames from `start` to `end`; if they are many, the slowest of each slice of time."""
    series = _series(call)
    if isinstance(series, str):
        return {"count": 0}
    frames, slices = _measured(call, series), amount(call.given, "slices", 2000)
    numbers = np.flatnonzero(series.selected_by(scope_of(call)))
    is_complete = len(numbers) <= slices
    if not is_complete:
        ts = series.ts[numbers]
        slice_of = (ts - ts[0]) // ((ts[-1] - ts[0]) // slices + 1)
        pieces = np.split(numbers, np.flatnonzero(np.diff(slice_of)) + 1)
        numbers = np.array([piece[series.dur[piece].argmax()] for piece in pieces])
    latest = _measured(call, series.kept(series.ts >= series.ts[-min(2, frames.count)] - _SECOND))
    return {
        "count": frames.count,
        "is_guess": frames.is_guess,
        "is_complete": is_complete,
        "budget": frames.budget,
        "over_budget": frames.over_budget,
        "rate": frames.rate,
        "latest": {"rate": latest.rate, "mean": latest.mean, "max": latest.max},
        "columns": _listed(series, numbers),
    }


def _sure_series(call: Call) -> Series | None:
    series = _series(call)
    return None if isinstance(series, str) or series.is_guess else series


def _frame_count(call: Call) -> object:
    series, track = _sure_series(call), integer(call.given, "track")
    return {"count": int((series.track_id == track).sum()) if series else 0}


def _frame_around(call: Call) -> object:
    """The frame that holds all of a span, unless the span is that frame."""
    series = _sure_series(call)
    span_id, ts, dur = (integer(call.given, name) for name in ("id", "ts", "dur"))
    number = int(np.searchsorted(series.ts, ts, "right")) - 1 if series else -1
    if not series or number < 0 or series.id[number] == span_id:
        return None
    start, length = int(series.ts[number]), int(series.dur[number])
    return {"number": number, "share": dur / length} if 0 < dur <= start + length - ts else None


ROUTES = [
    route("POST", answer.__name__[1:], answer)
    for answer in (_frames, _frame, _frame_strip, _frame_count, _frame_around)
]
