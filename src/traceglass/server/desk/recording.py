"""`traceglass record --ftrace`, run for the page. Only `view --allow-record` leads here."""

import os
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from traceglass.model.errors import TraceglassError, UsageError
from traceglass.model.text import printable
from traceglass.server.desk.shelf import Shelf
from traceglass.server.routes.events import listed, text
from traceglass.store.session import OpenOptions, Session

_SHOWN_BYTES = 16 << 10
_LIST_SECONDS = _CLOSING_SECONDS = 10
# The first step drops the current folder, whose files must not stand in for modules.
_MAIN = """import sys; sys.path[:] = filter(None, sys.path)
import runpy; runpy.run_module("traceglass", run_name="__main__")"""


def kernel_offers() -> dict[str, list[str]]:
    """The events and tracers that trace-cmd lists. There are none if it may not look."""

    def ask(option: str) -> list[str]:
        with suppress(OSError, subprocess.SubprocessError):
            return subprocess.check_output(
                ["trace-cmd", "list", option],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                text=True,
                errors="replace",
                timeout=_LIST_SECONDS,
            ).split()
        return []

    return {"events": sorted(each for each in ask("-e") if ":" in each), "tracers": ask("-t")}


def _at_home(word: str) -> str:
    return f"{Path.home()}{word[1:]}" if word.startswith("~/") else word


def _arguments(given: Mapping[str, Any]) -> tuple[list[str], Path]:
    """Those of `traceglass`, and the output. No shell reads them."""
    from traceglass.recorder.launcher import default_name

    program = [_at_home(word) for word in listed(given, "program", str)]
    if not program:
        raise UsageError("name the program to run")
    output = Path(_at_home(text(given, "output")) or default_name(program))
    if not output.name:
        raise UsageError(f"{output} cannot be the name of a recording")
    options = {
        "ftrace-event": listed(given, "events", str),
        "ftrace-tracer": [text(given, "tracer")],
        "ftrace-function": listed(given, "functions", str),
        "ftrace-graph": listed(given, "graphed", str),
        "ftrace-buffer-kb": [text(given, "bufferKb")],
        "output": [str(output)],
    }
    words = ["record", "--ftrace", *["--ftrace-only"] * bool(given.get("only"))]
    words += [f"--{name}={each}" for name, values in options.items() for each in values if each]
    return [*words, "--", *program], output


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return path.stat().st_ino, path.stat().st_mtime_ns
    return None


class Recording:
    """One run. It outlasts a reload, and tabs share it."""

    def __init__(self, shelf: Shelf, given: Mapping[str, Any]) -> None:
        arguments, output = _arguments(given)
        self._shelf = shelf
        self._said = b""
        self._phase = "recording"
        self._error: str | None = None
        self._opened: int | None = None
        self._is_stopping = self._is_closed = False
        self._stops = iter((signal.SIGINT, signal.SIGTERM))
        command = printable(shlex.join(["traceglass", *arguments]))
        print(f"traceglass: the page runs: {command}", file=sys.stderr)
        try:
            self._stamps = {path: _stamp(path) for path in (output.with_suffix(".dat"), output)}
            self._process = subprocess.Popen(
                [sys.executable, "-c", _MAIN, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise UsageError(f"the command cannot be run: {error}") from None
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._thread = threading.Thread(target=self._finish, daemon=True)
        self._listener.start()
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._phase != "over"

    def describe(self) -> dict[str, object]:
        phase = self._phase
        return {
            "phase": "stopping" if self._is_stopping and phase == "recording" else phase,
            "said": self._said.decode(errors="replace"),
            "error": self._error,
            "opened": self._opened,
        }

    def stop(self) -> None:
        """As Ctrl-C would. Each further time it is less polite."""
        self._is_stopping = True
        self._signal(next(self._stops, signal.SIGKILL))

    def close(self) -> None:
        self._is_closed = True
        self._signal(signal.SIGTERM)
        self._thread.join(_CLOSING_SECONDS)
        self._signal(signal.SIGKILL)

    def _signal(self, number: int) -> None:
        # trace-cmd is in another group, and ends when the launcher does.
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            while piece := os.read(pipe.fileno(), _SHOWN_BYTES):
                self._said = (self._said + piece)[-_SHOWN_BYTES:]

    def _finish(self) -> None:
        self._process.wait()
        self._listener.join(1)  # a child of the program may keep the pipe open
        self._phase = "opening"
        try:
            if not self._is_closed:
                self._open()
        except TraceglassError as error:
            self._error = str(error)
        finally:
            self._phase = "over"

    def _open(self) -> None:
        written = [path for path, old in self._stamps.items() if _stamp(path) not in (None, old)]
        if next(iter(self._stamps)) not in written:
            raise UsageError("No kernel trace was written.")
        with ExitStack() as resources:
            session = Session(written, OpenOptions())
            resources.callback(session.close)
            self._opened = self._shelf.add(session, resources.pop_all())
