import json
import math
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, astuple, fields
from pathlib import Path
from shlex import quote
from typing import Annotated

from cyclopts import Parameter

from traceglass.cli.options import Output, OutputFormat, Overwrite, Token
from traceglass.cli.output import say, write_csv
from traceglass.live.address import parse_address
from traceglass.live.program import Program, Site, parse_switches
from traceglass.model.errors import UsageError
from traceglass.model.paths import user_path
from traceglass.model.sizes import format_size
from traceglass.model.times import format_duration, parse_length


def capture(
    address: Annotated[str, Parameter(name="HOST[:PORT]")],
    /,
    *,
    output: Output = None,
    token: Token = None,
    duration: str | None = None,
    sites: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    list_sites: bool = False,
    output_format: OutputFormat = "table",
    overwrite: Overwrite = False,
) -> None:
    """Record from a running program, or list and switch its call sites.

    The program must be listening: start it with TRACEGLASS_LISTEN=1. Ctrl-C ends the capture, and
    `traceglass view` can follow the file meanwhile. An application that uses easy_profiler and has
    called startListen needs no token, and gives a .prof file when the capture ends.

    ```
    traceglass capture localhost --token T -o run.tgr
    traceglass capture board:9000 -o run.tgr --duration 10s --sites='-alloc*'
    traceglass capture localhost --token T --list-sites
    traceglass capture localhost:28077 -o game.prof
    ```

    Args:
        address: Where the program listens. The port is 28077 unless it is given.
        output: The recording to write.
        duration: End the capture after this long, as in 10s.
        sites: Switch call sites first, by name or category: a,-b,c/ switches a on and b off, and
            skips what is nested in c. They stay so after the capture.
        list_sites: Print the program's call sites.
    """
    from traceglass.live.connecting import connect

    where = parse_address(address)
    switches = [] if sites is None else parse_switches(sites)
    seconds = math.inf if duration is None else parse_length(duration, "--duration") / 1e9
    path = user_path(output) if output else None
    if not path and (duration or not (switches or list_sites)):
        raise UsageError("say where the recording goes, as in -o run.tgr, or give --list-sites")
    if path and not overwrite and path.is_file() and path.stat().st_size:
        raise UsageError(f"{path} exists. Choose another name, or replace it with --overwrite")

    with closing(connect(where, token)) as program:
        for pattern, status in switches:
            count = program.switch(pattern, status)
            say(f"{pattern} matches {count} of the call sites that the program has reached so far.")
        if list_sites:
            _print_sites(program.discover_sites(), output_format)
        if path:
            _capture(program, path, seconds)


@contextmanager
def _stop_request() -> Iterator[threading.Event]:
    """The first signal sets the event, and a second one interrupts."""
    request = threading.Event()

    def handle(*_: object) -> None:
        if request.is_set():
            raise KeyboardInterrupt
        request.set()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield request
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _capture(program: Program, path: Path, seconds: float) -> None:
    from rich.live import Live

    from traceglass.live.capturing import capture_to
    from traceglass.report.terminal import cell, console

    start, size, errors = time.monotonic(), 0, console(stderr=True)

    def amount() -> str:
        elapsed = format_duration((time.monotonic() - start) * 1e9)
        return f"{format_size(size)} in {elapsed}" if size else elapsed

    def should_stop() -> bool:
        return request.is_set() or time.monotonic() - start >= seconds

    def status() -> str:
        hint = "; fetching the rest, which Ctrl-C gives up" if should_stop() else ""
        return amount() + hint if errors.is_terminal else ""

    with (
        _stop_request() as request,
        Live(console=errors, get_renderable=lambda: cell(status(), "dim"), transient=True),
        closing(capture_to(program, path, should_stop)) as sizes,
    ):
        is_announced = False
        for size in sizes:
            if not is_announced and (size or not program.streams):
                say(f"Capturing {program.name} to {path}. Ctrl-C stops.")
                is_announced = True
    if program.ending and not program.ending.is_complete:
        say(f"warning: {program.ending.cause}. What had arrived is kept.")
    elif program.ending and program.ending.cause:
        say(f"The capture is over: {program.ending.cause}.")
    say(f"Captured {amount()}. To see it: traceglass view {quote(str(path))}")


def _print_sites(sites: Sequence[Site], output_format: str) -> None:
    from traceglass.report.terminal import console, make_table

    if output_format == "json":
        print(json.dumps([asdict(site) for site in sites], indent=2))
    elif output_format == "csv":
        write_csv([field.name for field in fields(Site)], map(astuple, sites))
    elif sites:
        columns = [(name, False) for name in ("name", "status", "category", "place")]
        rows = [(s.name, s.status, s.category, s.file and f"{s.file}:{s.line}") for s in sites]
        console().print(make_table(columns, sorted(rows)))
    if not sites:
        say("The program has reached no call site while it was recording.")
