"""An `Activity` for a terminal, and the loop that keeps it there."""

import os
import re
import select
import sys
import termios
import time
import tty
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from traceglass.live.activity import Activity, NameActivity, ThreadActivity
from traceglass.model.times import format_duration
from traceglass.report.terminal import cell, diagnostic_line, make_table

_TABLE_OVERHEAD = 3  # a blank line, the heading and its rule
_SHOWN_DEPTH = 6


def _time(nanoseconds: int | None) -> str:
    return "" if nanoseconds is None else format_duration(nanoseconds)


def _frames_line(activity: Activity) -> Text:
    if not (frames := activity.frames):
        return cell(f"No frames: {activity.why_no_frames}.", "dim")
    return Text.assemble(
        (f"{frames.per_second:,.1f} frames/s", "bold"),
        f"  mean {_time(frames.mean)}  max {_time(frames.max)}  ",
        "" if frames.last is None else f"last {_time(frames.last)}  ",
        cell(f"({frames.source})", "dim"),
    )


def _thread_row(thread: ThreadActivity) -> tuple[str, ...]:
    names = [span.name for span in thread.open]
    if len(names) > _SHOWN_DEPTH:
        names[1 : 2 - _SHOWN_DEPTH] = [f"({len(names) - _SHOWN_DEPTH + 1} more)"]
    return (
        thread.name,
        "" if thread.tid is None else str(thread.tid),
        _time(thread.open[-1].open_for) if thread.open else "",
        " < ".join(reversed(names)) or "(nothing)",
    )


def _names_table(names: Sequence[NameActivity]) -> Table:
    return make_table(
        [("name", False), *((each, True) for each in ("self", "share", "calls/s", "mean", "max"))],
        [
            (
                n.name,
                _time(n.self),
                f"{n.share:.1%}",
                f"{n.calls_per_second:,.{1 if n.calls_per_second < 100 else 0}f}",
                _time(n.mean),
                _time(n.max),
            )
            for n in names
        ],
    )


def _figure(column: str, value: Any) -> str:
    if value is None:
        return ""
    if column.endswith("_ns"):
        return _time(value)
    return f"{value:.1%}" if column.endswith("_share") else str(value)


def _rows_table(rows: Sequence[dict[str, Any]]) -> Table:
    columns = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    return make_table(
        [(re.sub("_(ns|share)$", "", name), index > 0) for index, name in enumerate(columns)],
        [tuple(_figure(name, row[name]) for name in columns) for row in rows],
    )


def _fitted(table: Table, widths: dict[int, int]) -> Table:
    """One line a row, so that the screen's height can be shared out."""
    for index, width in widths.items():
        column = table.columns[index]
        column.no_wrap, column.overflow, column.max_width = True, "ellipsis", max(width, 8)
    return table


def render(
    activity: Activity, title: str, state: str, size: tuple[int, int] | None = None
) -> RenderableType:
    """With a `size`, in columns and lines, it fits that screen."""
    window = _time(activity.end - activity.start)
    lines = [
        Text.assemble(cell(title, "bold"), f"  last {window}", cell(state and f"  {state}", "dim")),
        *([] if activity.rows and not activity.frames else [_frames_line(activity)]),
        *(
            diagnostic_line(each)
            for each in activity.diagnostics
            if each.severity != "info" or not (activity.names or activity.rows)
        ),
    ]
    # A format's own table tells more than the names of its spans, and takes their place.
    names: Sequence[Any] = activity.rows or activity.names
    threads, hidden = activity.threads, 0
    if size:
        for line in lines:
            line.no_wrap, line.overflow = True, "ellipsis"
        room = max(size[1] - len(lines) - 2 * _TABLE_OVERHEAD - 1, 2)
        threads = threads[: max(room // 3, room - len(names), 1)]
        names, hidden = names[: room - len(threads)], len(activity.threads) - len(threads)
    by_name = _rows_table(names) if activity.rows else _names_table(names)
    by_thread = make_table(
        [("thread", False), ("tid", True), ("for", True), ("open now, innermost first", False)],
        map(_thread_row, threads),
    )
    if size:
        others = range(1, len(by_name.columns)) if activity.rows else ()
        _fitted(by_name, {0: size[0] - max(53, 8 * len(others))} | dict.fromkeys(others, 10))
        _fitted(by_thread, {0: 18, 3: size[0] - 41})
    parts: list[RenderableType] = [*lines, ""]
    parts.append(by_name if names else cell("No span has run in this time.", "dim"))
    if threads:
        parts += ["", by_thread]
    if hidden:
        parts.append(cell(f"and {hidden:,} more threads", "dim"))
    return Group(*parts)


@contextmanager
def waiting_for_quit() -> Iterator[Callable[[float], bool]]:
    """Gives a function that sleeps for some seconds, and says whether q was pressed."""
    keys = [0] if sys.stdin and sys.stdin.isatty() else []
    before = [termios.tcgetattr(fd) for fd in keys]

    def wait(seconds: float) -> bool:
        end = time.monotonic() + seconds
        while select.select(keys, [], [], max(end - time.monotonic(), 0))[0]:
            if b"q" in (os.read(0, 64).lower() or b"q"):
                return True
        return False

    try:
        for fd in keys:
            tty.setcbreak(fd)
        yield wait
    finally:
        for fd, mode in zip(keys, before, strict=True):
            termios.tcsetattr(fd, termios.TCSAFLUSH, mode)
