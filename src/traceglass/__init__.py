"""Record, read, show and explain performance traces.

The names in `__all__`, and those of `traceglass.formats`, are the public API. All else is private.
"""

from __future__ import annotations

# Even `typing` would double the time that importing this package takes.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from traceglass._recorder import counter as counter
    from traceglass._recorder import frame as frame
    from traceglass._recorder import instant as instant
    from traceglass._recorder import span as span
    from traceglass._trace import Trace as Trace
    from traceglass._trace import open as open
    from traceglass.analysis.frames import Frames as Frames
    from traceglass.analysis.summary import Summary as Summary
    from traceglass.model.diagnostics import Diagnostic as Diagnostic
    from traceglass.model.errors import InputError as InputError
    from traceglass.model.errors import QueryError as QueryError
    from traceglass.model.errors import StoreError as StoreError
    from traceglass.model.errors import TraceglassError as TraceglassError
    from traceglass.model.errors import UsageError as UsageError
    from traceglass.model.findings import Finding as Finding
    from traceglass.recorder.recording import record as record
    from traceglass.recorder.recording import snapshot as snapshot
    from traceglass.server.viewer import Viewer as Viewer
    from traceglass.store.result import Result as Result

__version__ = "0.1.0"

_HOMES = {
    "Diagnostic": "model.diagnostics",
    "Finding": "model.findings",
    "Frames": "analysis.frames",
    "InputError": "model.errors",
    "QueryError": "model.errors",
    "Result": "store.result",
    "StoreError": "model.errors",
    "Summary": "analysis.summary",
    "Trace": "_trace",
    "TraceglassError": "model.errors",
    "UsageError": "model.errors",
    "Viewer": "server.viewer",
    "counter": "_recorder",
    "frame": "_recorder",
    "instant": "_recorder",
    "open": "_trace",
    "record": "recorder.recording",
    "snapshot": "recorder.recording",
    "span": "_recorder",
}
__all__ = list(_HOMES)


def load_ipython_extension(shell: object) -> None:
    """`%load_ext traceglass` adds the cell magic `%%traceglass`."""
    __import__("traceglass.notebook.magic", fromlist=["register"]).register(shell)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'traceglass' has no attribute {name!r}")
        value = getattr(__import__(f"traceglass.{_HOMES[name]}", fromlist=[name]), name)
        globals()[name] = value
        return value
