import os
from contextlib import ExitStack
from typing import Annotated

from cyclopts import Parameter

from traceglass.cli.options import Output
from traceglass.cli.record_modes import Mode
from traceglass.cli.record_modes.ftrace import Ftrace
from traceglass.cli.record_modes.gst import Gst
from traceglass.cli.record_modes.opencv import OpenCv
from traceglass.model.errors import UsageError
from traceglass.model.paths import user_path

_PYTHON = Parameter(group="Python calls")
_RECORDER = Parameter(group="Recorder")


def record(
    *command: str,
    output: Output = None,
    include: Annotated[list[str] | None, _PYTHON] = None,
    exclude: Annotated[list[str] | None, _PYTHON] = None,
    depth: Annotated[int | None, _PYTHON] = None,
    min_duration: Annotated[str | None, _PYTHON] = None,
    builtins: Annotated[bool, _PYTHON, Parameter(negative="--no-builtins")] = True,
    calls: Annotated[bool | None, _PYTHON, Parameter(negative="--no-calls")] = None,
    ring: Annotated[str | None, _RECORDER] = None,
    snapshot_signal: Annotated[str | None, _RECORDER] = None,
    snapshot_slower_than: Annotated[str | None, _RECORDER] = None,
    off_cpu: Annotated[str | None, _RECORDER] = None,
    level: Annotated[str | None, _RECORDER] = None,
    sites: Annotated[str | None, _RECORDER, Parameter(allow_leading_hyphen=True)] = None,
    paused: Annotated[bool, _RECORDER] = False,
    listen: Annotated[str | None, _RECORDER] = None,
    gst: Gst | None = None,
    opencv: OpenCv | None = None,
    ftrace: Ftrace | None = None,
) -> int:
    """Run a program with recording on, and exit with its status.

    ```
    traceglass record -- python app.py
    traceglass record --exclude stdlib --min-duration 10us -- python -m app
    traceglass record --opencv -- python vision.py
    traceglass record --gst -o run.tgr -- gst-launch-1.0 videotestsrc ! fakesink
    traceglass record -o run.tgr --ring 64MB --snapshot-signal USR1 -- ./server
    ```

    Args:
        command: The program and its arguments, after `--`.
        output: The recording to write; by default the program's name with .tgr.
        include: Trace only these functions, classes, modules, files or folders. Can be repeated.
        exclude: Trace none of these. `stdlib` stands for the standard library.
        depth: Trace calls down to this depth.
        min_duration: Drop shorter calls: a time such as 10us.
        builtins: Trace calls of functions written in C.
        calls: Trace Python's calls, as is the default. Without, only marks such as tg.span record.
        ring: Keep only the newest records: a size such as 64MB.
        snapshot_signal: Save a snapshot on this signal, such as USR1.
        snapshot_slower_than: Save a snapshot after a slow span: 50ms, or decode=50ms.
        off_cpu: Measure the time off the CPU for each span, each thread, or both.
        level: The finest level to record: major, info, detail or debug.
        sites: Switch call sites by name or category: -name off, name on, name/ without what is
            nested. Separate several with commas.
        paused: Start paused, until the program or `traceglass capture` resumes.
        listen: Accept `traceglass capture` at this PORT or HOST:PORT.
    """
    if not command:
        raise UsageError("give the program to run: traceglass record -- python app.py")
    # Loading the recorder acts on these, and the launcher itself must neither record nor listen.
    inherited_path = os.environ.pop("TRACEGLASS_RECORD", None)
    inherited_address = os.environ.pop("TRACEGLASS_LISTEN", None)

    from traceglass.recorder.launcher import Launch, default_name, launch
    from traceglass.recorder.settings import encode_filter

    call_filter = encode_filter(include or (), exclude or (), depth, min_duration, builtins)
    runtime: dict[str, object] = {
        "ring": ring,
        "snapshot_signal": snapshot_signal,
        "snapshot_slower_than": snapshot_slower_than,
        "off_cpu": off_cpu,
        "level": level,
        "sites": sites,
        "paused": paused or None,
    }
    address = listen or inherited_address
    plan = Launch(
        command=list(command),
        output=user_path(output or inherited_path or default_name(command)),
        runtime=runtime,
        call_filter=call_filter,
        calls=calls,
        variables={"TRACEGLASS_LISTEN": address} if address else {},
    )
    modes: list[Mode] = [mode for mode in (ftrace, gst, opencv) if mode]
    with ExitStack() as applied:
        for mode in modes:
            applied.enter_context(mode.applied(plan))
        return launch(plan)
