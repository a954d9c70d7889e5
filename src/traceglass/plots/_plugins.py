"""Plugins. Their code runs in other processes, so that none can hang or crash this one."""

import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from traceglass.model.errors import TraceglassError, UsageError
from traceglass.model.paths import user_path
from traceglass.plots._functions import Function, Remote, with_functions
from traceglass.plots._plots import Plot

ENTRY_POINT_GROUP = "traceglass.plots"
_DEFAULT_SECONDS = 10
_START_SECONDS = 20  # beside its own time, for Python and NumPy to load on a busy machine
# The first step drops the current folder, whose files must not stand in for modules.
_MAIN = """import sys; sys.path[:] = filter(None, sys.path)
from traceglass.plots._worker import main; main()"""
_DEFAULT_SETTINGS = {"OPENBLAS_NUM_THREADS": "1", "PYTHONUNBUFFERED": "1"}
# Functions go by number, so a file that loops over a set must make them in one order at each run.
_SAME_ORDER = {"PYTHONHASHSEED": "0"}


class PluginError(TraceglassError):
    """A plugin raised, hung or crashed."""


def patience() -> float:
    """How many seconds a plugin has to load, and for each batch."""
    written = os.environ.get("TRACEGLASS_PLUGIN_SECONDS") or str(_DEFAULT_SECONDS)
    with suppress(ValueError):
        if 0 < float(written) < 1e6:
            return float(written)
    raise UsageError(f"TRACEGLASS_PLUGIN_SECONDS is {written!r}; give a number of seconds")


@dataclass(frozen=True)
class Plugin:
    name: str
    origin: str  # a file's absolute path, or an entry point's module:attribute

    @property
    def is_installed(self) -> bool:
        """If so, its plots are meant only for the traces that have their events."""
        return not Path(self.origin).is_absolute()


def plugin_file(given: str | os.PathLike[str]) -> Plugin:
    path = user_path(os.fspath(given)).absolute()
    if not path.is_file():
        raise UsageError(f"{given}: there is no such file. A plugin is a Python file")
    return Plugin(path.name, str(path))


def installed_plugins() -> list[Plugin]:
    return [Plugin(entry.name, entry.value) for entry in entry_points(group=ENTRY_POINT_GROUP)]


class Loaded(NamedTuple):
    plots: list[Plot]
    files: list[str]  # a change to one of these changes the plugin
    error: str | None


class Worker:
    """One process of a plugin. It starts when it is first needed, and a failure is its end."""

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._calling = threading.Lock()
        self._starting = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def _load(self) -> Loaded:
        ours, theirs = socket.socketpair()
        self._connection = Connection(ours.detach())
        with theirs, self._starting:
            if self._is_closed:
                return Loaded([], [], "the plugin was unloaded")
            self._process = subprocess.Popen(
                [sys.executable, "-B", "-c", _MAIN, str(theirs.fileno()), self._plugin.origin],
                stdin=subprocess.PIPE,
                stdout=2,  # what it prints must not mix with results
                pass_fds=[theirs.fileno()],
                env=_DEFAULT_SETTINGS | os.environ | _SAME_ORDER,
                start_new_session=True,
            )
            with suppress(OSError, AttributeError):  # this thread may be off some cores for now
                os.sched_setaffinity(self._process.pid, os.sched_getaffinity(os.getpid()))
        try:
            self._receive(_START_SECONDS)
            error, (plots, files) = self._receive(patience())
        except PluginError as failure:
            return Loaded(
                [], [] if self._plugin.is_installed else [self._plugin.origin], str(failure)
            )
        if not plots and not error:
            error = "it makes no plot. Assign each to a global name, or put them in a global list"
        return Loaded(plots, files, error)

    def describe(self) -> Loaded:
        """Loads the plots and ends. Each needs a worker to adopt it, so that one can fail alone."""
        try:
            return self._load()
        finally:
            self.close()

    def adopt(self, plot: Plot) -> Plot:
        """The plot, with functions that run in this worker."""

        def bound(function: Function) -> Function:
            return replace(function, send=self._call) if isinstance(function, Remote) else function

        return with_functions(plot, bound)

    def _call(self, number: int, job: Function, arguments: tuple[Any, ...]) -> Any:
        with self._calling:
            error = self._load().error if self._process is None else None
            if error is None:
                with suppress(OSError):  # it has died, and receiving will say how
                    self._connection.send((number, job, arguments))
                error, reply = self._receive(patience())
            if error is not None:
                raise PluginError(error.rstrip())
            return reply

    def _receive(self, seconds: float) -> Any:
        assert self._process
        try:
            if self._connection.poll(seconds):
                return self._connection.recv()
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            self.close()
            status = self._process.returncode
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise PluginError(f"the plugin crashed: {cause}") from None
        except (ImportError, AttributeError) as error:  # it sent a class that only it has
            raise PluginError(f"a plot holds something of the plugin's own: {error}") from None
        self.close()
        raise PluginError(
            f"the plugin gave no answer in {seconds:g} s and was stopped. "
            "TRACEGLASS_PLUGIN_SECONDS gives it longer"
        )

    def close(self) -> None:
        with self._starting:
            was_closed, self._is_closed = self._is_closed, True
            if (process := self._process) and not was_closed:
                # Even if it has died: whatever it started is in its group.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                if process.stdin:
                    process.stdin.close()
