import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, astuple, fields
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from traceglass.cli.opening import opened
from traceglass.cli.options import ROW_COUNT, FileName, OutputFormat, Reading, Token
from traceglass.cli.output import write_csv
from traceglass.live.address import Address, parse_address
from traceglass.model.errors import InputError
from traceglass.model.paths import user_path
from traceglass.model.times import parse_length

if TYPE_CHECKING:
    from traceglass.live.activity import Activity
    from traceglass.live.watching import Watch

_Count = Annotated[int | None, Parameter(validator=validators.Number(gte=1, lt=2**31))]
_PIPE_ROWS = 15
_SCREEN_ROWS = 500


def top(
    source: Annotated[FileName, Parameter(name="PATH|HOST:PORT", allow_leading_hyphen=True)],
    /,
    *,
    token: Token = None,
    window: str = "5s",
    interval: str = "1s",
    updates: _Count = None,
    top: Annotated[_Count, ROW_COUNT] = None,
    output_format: OutputFormat = "table",
    input_format: str | None = None,
    threads: int | None = None,
) -> None:
    """Show where a running program's time is going, in the terminal.

    ```
    traceglass top run.tgr
    traceglass top localhost:28077 --token T
    traceglass top run.tgr --updates 10 --format json
    GST_TRACERS=stats GST_DEBUG=GST_TRACER:7 ./app 2>&1 | traceglass top -
    ```

    Args:
        source: A recording or a log that is growing, - for a pipe, or a program that is listening.
        window: How much of the recent past the figures cover.
        interval: The time between updates.
        updates: Print this many updates and exit. By default a terminal shows one table until q is
            pressed, and a pipe gets one update.
        top: How many names to list; by default what fits the screen, or 15.
        input_format: Read the file as this format instead of detecting it.
        threads: How many threads to use; by default, one for each core.
    """
    from traceglass.live.sampling import watch_program
    from traceglass.live.watching import FileWatch

    length, pause = parse_length(window, "--window"), parse_length(interval, "--interval") / 1e9
    path = user_path(source)
    with ExitStack() as resources:
        watch: Watch
        reading = Reading(input_format=input_format, threads=threads)
        if source == "-" or path.is_fifo():
            watch = _watch_pipe(None if source == "-" else path, reading, pause, resources)
        elif path.exists():
            session = resources.enter_context(opened([source], reading, follow=True, warn=False))
            watch = FileWatch(path, session)
        else:
            watch = resources.enter_context(
                closing(watch_program(_address(source), token, threads))
            )
            time.sleep(pause)  # there is no past to show yet
        with suppress(KeyboardInterrupt):
            if output_format == "table" and not updates and sys.stdout.isatty():
                _show(watch, length, pause, top or _SCREEN_ROWS)
            else:
                looks = _looks(watch, length, pause, top or _PIPE_ROWS, time.sleep)
                _print(watch, islice(looks, updates or 1), output_format)


def _watch_pipe(pipe: Path | None, reading: Reading, pause: float, resources: ExitStack) -> "Watch":
    from traceglass.formats._input import HEAD_BYTES
    from traceglass.live.spooling import Spool
    from traceglass.live.watching import FileWatch

    spool = resources.enter_context(closing(Spool(pipe)))
    while True:
        is_final = spool.ended.wait(pause) or spool.path.stat().st_size >= HEAD_BYTES
        try:
            opening = opened([str(spool.path)], reading, follow=True, warn=False)
            watch = FileWatch(spool.path, resources.enter_context(opening))
        except InputError as error:  # so far there may be only the program's other output
            if is_final:
                raise InputError(str(error).replace(str(spool.path), spool.name)) from None
        else:
            watch.name = spool.name
            return watch


def _address(source: str) -> Address:
    """The port is required, so that a mistyped file's name is never looked up as a host."""
    if "/" in source or not source.rpartition(":")[2].isdigit():
        raise InputError(
            f"{source}: there is no such file. Check the path, or give a listening program as "
            "HOST:PORT, such as localhost:28077"
        )
    return parse_address(source)


def _looks(
    watch: "Watch", window: int, pause: float, top: int, wait: Callable[[float], bool | None]
) -> Iterator["Activity"]:
    while True:
        began = time.monotonic()
        yield watch.look(window, top)
        if watch.ended or wait(max(began + pause - time.monotonic(), 0)):
            return


def _show(watch: "Watch", window: int, pause: float, top: int) -> None:
    from rich.live import Live

    from traceglass.live.screen import render, waiting_for_quit
    from traceglass.report.terminal import console

    out, activity = console(), None
    try:
        with waiting_for_quit() as wait, Live(console=out, screen=True, auto_refresh=False) as live:
            for activity in _looks(watch, window, pause, top, wait):
                out.size = os.get_terminal_size() if all(os.get_terminal_size()) else out.size
                live.update(render(activity, watch.name, "q quits", out.size), refresh=True)
    finally:
        if activity:  # the last figures stay on the screen
            out.print(render(activity, watch.name, watch.ended or "", (out.width, out.height - 1)))


def _print(watch: "Watch", looks: Iterator["Activity"], output_format: str) -> None:
    from traceglass.live.activity import NameActivity
    from traceglass.live.screen import render
    from traceglass.report.terminal import console, diagnostic_line

    def csv_rows(first: "Activity") -> Iterator[tuple[object, ...]]:
        warned = set()
        for activity in chain([first], looks):
            own = [tuple(row.values()) for row in activity.rows]
            rows = own if first.rows else map(astuple, activity.names)
            yield from ((activity.start, activity.end, *row) for row in rows)
            for each in activity.diagnostics:
                if each.severity != "info" and each.code not in warned:
                    warned.add(each.code)
                    console(stderr=True).print(diagnostic_line(each), soft_wrap=True)

    if output_format == "csv":
        first = next(looks)
        columns = list(first.rows[0]) if first.rows else [f.name for f in fields(NameActivity)]
        write_csv(["start", "end", *columns], csv_rows(first))
        return
    for number, activity in enumerate(looks):
        if output_format == "json":
            print(json.dumps(asdict(activity) | {"ended": watch.ended}), flush=True)
        else:
            print(end="\n" if number else "")
            console().print(render(activity, watch.name, watch.ended or ""))
