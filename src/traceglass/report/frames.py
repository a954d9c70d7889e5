"""Frame times for a terminal."""

from traceglass.analysis.frames import Frames, SlowFrame
from traceglass.model.times import format_duration as time
from traceglass.report.plain_table import print_table, print_text


def _print_slow_frame(frame: SlowFrame, start: int) -> None:
    off_cpu = f", {time(frame.off_cpu)} of it off the CPU" if frame.off_cpu else ""
    print(f"\nFrame {frame.number}, at {time(frame.ts - start)}, took {time(frame.dur)}{off_cpu}:")
    print_table(
        ["more", "self", "typical", "calls", "typical", "name"],
        [
            [
                f"+{time(each.self - each.typical_self)}",
                time(each.self),
                time(each.typical_self) if each.typical_self else "none",
                f"{each.count:,}",
                f"{each.typical_count:,}",
                each.name,
            ]
            for each in frame.differences
        ],
    )


def print_frames(frames: Frames, start: int) -> None:
    if frames.why_none:
        print_text(f"There are no frames. {frames.why_none}")
        return
    plural = "s" * (frames.count != 1)
    print_text(f"{frames.count:,} frame{plural}: {frames.source}, on {frames.thread}")
    if frames.is_guess:
        print("Nothing marks frames, so this is a guess; --span NAME chooses another.")
    figures = [
        f"{name} {time(getattr(frames, name))}"
        for name in ("min", "median", "mean", "p90", "p99", "max")
    ]
    print("  ".join(figures))
    rate = f"{frames.rate:,.1f} frames/s; " if frames.rate else ""
    print_text(
        f"{rate}{frames.over_budget:,} ({frames.over_budget / frames.count:.1%}) over the budget "
        f"of {time(frames.budget or 0)} ({frames.budget_reason})"
    )
    if frames.period and frames.jitter is not None:
        missed = frames.missed_deadlines
        print_text(
            f"Starts are {time(frames.period)} apart, with a jitter of {time(frames.jitter)} "
            f"(at worst {time(frames.max_jitter or 0)})"
            + ("" if missed is None else f"; {missed:,} missed the deadline")
        )
    for frame in frames.slowest:
        if frame.differences:
            _print_slow_frame(frame, start)
