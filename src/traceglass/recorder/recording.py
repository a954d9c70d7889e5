"""`tg.record` and `tg.snapshot`."""

import errno
import os
import sys
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path

from traceglass import _recorder
from traceglass.model.errors import UsageError
from traceglass.model.paths import user_path
from traceglass.recorder import settings
from traceglass.recorder.settings import Patterns

_Path = str | os.PathLike[str]


class Recording:
    """Records while its `with` block runs. `path` is the file, as an absolute path."""

    def __init__(self, path: Path, call_filter: str | None, runtime: Mapping[str, object]) -> None:
        self.path = path
        self._call_filter = call_filter
        self._runtime = runtime
        # Not an ExitStack, whose own calls would be traced.
        self._undo: list[Callable[[], object]] = []
        self._is_tracing = False

    def __enter__(self) -> "Recording":
        if self._undo:
            raise UsageError(f"{self.path} is being recorded already")
        variables = settings.configure(self._runtime)
        self._undo.append(lambda: settings.reset(self._runtime))
        error = _recorder.start(self.path)
        if error == errno.EBUSY:
            self._share_open_recording()
        elif error:
            return self  # the runtime has said why
        else:
            self._undo.append(_recorder.stop)
            for name in ("TRACEGLASS_RECORD", "TRACEGLASS_SESSION"):
                variables[name] = _recorder.variable(name) or ""
        if self._call_filter is not None:
            variables |= settings.call_tracing_variables(self._call_filter, os.environ)
        before = {name: os.environ.get(name) for name in variables}
        self._undo.append(lambda: _set_variables(before))
        _set_variables(variables)
        if self._call_filter is not None:
            self._is_tracing = _recorder.trace_calls(self._call_filter)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._is_tracing:
            _recorder.stop_tracing_calls()
        self._is_tracing = False
        while self._undo:
            self._undo.pop()()

    def _share_open_recording(self) -> None:
        """A process has one recording. The program still gets the file that it asked for."""
        if _recorder.is_paused():
            _recorder.configure("paused", "0")
            self._undo.append(lambda: _recorder.configure("paused", "1"))
        if os.path.realpath(self.path) != os.path.realpath(_recorder.path() or "/"):
            self._undo.append(lambda: snapshot(self.path))


def _set_variables(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def record(
    path: _Path,
    *,
    calls: bool = False,
    include: Patterns = (),
    exclude: Patterns = (),
    depth: int | None = None,
    min_duration: int | str | None = None,
    builtins: bool = True,
    ring: str | None = None,
    snapshot_signal: int | str | None = None,
    snapshot_slower_than: str | None = None,
    off_cpu: str | None = None,
) -> Recording:
    """Record a `with` block to `path`: all threads, and the processes that start in it.

    Args:
        path: The file to write. If that fails, one line on stderr says why and the block runs on.
        calls: Also trace every call. Each of the next four options implies it.
        include: Trace only these functions, classes, modules, files or folders.
        exclude: Trace none of these.
        depth: Trace calls down to this depth.
        min_duration: Drop shorter calls: a time such as "10us", or nanoseconds.
        builtins: Whether calls of functions written in C are traced, too.
        ring: Keep only the newest records: a size such as "64MB".
        snapshot_signal: Save a snapshot on this signal, such as "USR1".
        snapshot_slower_than: Save a snapshot after a slow span: "50ms" or "decode=50ms".
        off_cpu: Measure the time off the CPU for each "span", each "thread" or "both".
    """
    traces_calls = calls or include or exclude or depth is not None or min_duration is not None
    encoded = settings.encode_filter(include, exclude, depth, min_duration, builtins)
    runtime = {
        "ring": ring,
        "snapshot_signal": snapshot_signal,
        "snapshot_slower_than": snapshot_slower_than,
        "off_cpu": off_cpu,
    }
    return Recording(_absolute(path), encoded if traces_calls else None, runtime)


def snapshot(path: _Path | None = None) -> Path | None:
    """Copy what the recording holds by now to `path`, or to a numbered file beside it.

    Returns the file. With nothing recording it returns None, as it does after a failure, which it
    reports in one line on stderr.
    """
    recording = _recorder.path()
    if recording is None:
        return None
    if path is None:
        stem = (recording or "traceglass").removesuffix(".tgr")
        names = (f"{stem}.snapshot-{number}.tgr" for number in count(1))
        path = next(name for name in names if not os.path.lexists(name))
    target = _absolute(path)
    if error := _recorder.snapshot(target):
        cause = "It is the recording itself" if error == errno.EBUSY else os.strerror(error)
        print(f"traceglass: cannot save a snapshot to {target}: {cause}", file=sys.stderr)
        return None
    return target


def _absolute(path: _Path) -> Path:
    return user_path(path).absolute()
