"""The newest frames of a growing trace, for the page's frame-rate monitor."""

from traceglass.server.calls import Call, route

_WINDOW_NANOSECONDS = 1_000_000_000


def _frame_rate(call: Call) -> object:
    from traceglass.live.activity import measure

    end = call.timeline.end
    activity = measure(call.timeline, end - _WINDOW_NANOSECONDS, end, 0)
    if not (frames := activity.frames):
        return {"times": None, "why": activity.why_no_frames}
    return {"times": {"mean": frames.mean, "max": frames.max, "rate": frames.per_second}}


ROUTES = [route("POST", "frame-rate", _frame_rate)]
