"""The process in which a plugin runs: see `_plugins`.

It sends the plugin's plots without their functions, and then calls those as it is asked.
"""

import importlib
import os
import sys
import traceback
import types
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from traceglass.plots._functions import Function, Remote, parameters_of, with_functions
from traceglass.plots._plots import Plot

_OWN_FOLDER = str(Path(__file__).parent)


def plots_in(namespace: object) -> list[Plot]:
    """A module's global plots, and those in its global lists."""
    values = vars(namespace).values() if isinstance(namespace, types.ModuleType) else [namespace]
    found = (each for v in values for each in (v if isinstance(v, list | tuple) else [v]))
    return list({id(each): each for each in found if isinstance(each, Plot)}.values())


def _load(origin: str, watched: list[str]) -> object:
    if Path(origin).is_absolute():
        module = sys.modules["traceglass_plugin"] = types.ModuleType("traceglass_plugin")
        module.__file__ = origin
        sys.path.append(str(Path(origin).parent))
        exec(compile(Path(origin).read_bytes(), origin, "exec"), vars(module))
        return module
    from importlib.util import find_spec

    name, _, attribute = origin.partition(":")
    if (spec := find_spec(name)) and spec.origin:
        watched.append(spec.origin)
    found = importlib.import_module(name)
    return getattr(found, attribute) if attribute else found


def _neighbours(files: list[str], error: BaseException | None) -> list[str]:
    """The modules beside the plugin that it imported, or failed to."""
    loaded = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
    if error is not None:
        loaded += [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
        loaded.append(getattr(error, "filename", None))
    folders = {Path(file).parent for file in files}
    return [file for file in loaded if isinstance(file, str) and Path(file).parent in folders]


def _described(error: BaseException) -> str:
    """The error on the first line, and then the plugin's part of the traceback."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((_OWN_FOLDER, "<"))
    ]
    place = f" ({Path(frames[0].filename).name}, line {frames[0].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}\n{''.join(traceback.format_list(frames[-20:]))}"


def _die_with_parent() -> None:
    """A plugin that hangs would never see its socket close, so the kernel is asked to kill it,
    and whatever it has started."""
    if sys.platform == "linux":
        import fcntl
        import signal

        lifeline = os.dup(0)  # a pipe that stays silent until the parent is gone
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())  # its process group
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def serve(connection: Connection, origin: str) -> None:
    functions: list[Function] = []

    def keep(function: Function) -> Remote:
        functions.append(function)
        return Remote(len(functions) - 1, parameters_of(function))

    watched = [origin] if Path(origin).is_absolute() else []
    try:
        plots = [with_functions(plot, keep) for plot in plots_in(_load(origin, watched))]
        connection.send((None, (plots, watched + _neighbours(watched, None))))
    except BaseException as error:
        connection.send((_described(error), ([], watched + _neighbours(watched, error))))
        return
    while True:
        try:
            number, job, arguments = connection.recv()
        except (EOFError, OSError):
            return
        reply: tuple[str | None, Any]
        try:
            reply = None, job(functions[number], *arguments)
        except BaseException as error:
            reply = _described(error), None
        connection.send(reply)


def main() -> None:
    _die_with_parent()
    import numpy  # noqa: F401  (on our time, not the plugin's)

    connection = Connection(int(sys.argv[1]))
    os.set_inheritable(connection.fileno(), False)  # or a child would hide its crash
    connection.send("started")
    serve(connection, sys.argv[2])
