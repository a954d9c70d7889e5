"""`record --ftrace`: trace-cmd records the kernel while the program runs."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

from traceglass.model.errors import UsageError

if TYPE_CHECKING:
    from traceglass.recorder.launcher import Launch

_DEFAULT_EVENTS = (
    "sched:sched_switch sched:sched_wak* sched:sched_migrate_task sched:sched_process_exec "
    "sched:sched_process_exit task irq irq_vectors:local_timer_* power:cpu_idle power:cpu_frequency"
)
_MAGIC = b"\x17\x08\x44tracing"
_READY = "traceglass: tracing is on"
# trace-cmd records for as long as this runs, which is until its input closes. The program itself is
# not its child, so it keeps its terminal, its signals and its exit status.
_GATE = ("sh", "-c", f"echo '{_READY}'; read -r line; exit 0")


@Parameter(name="*", group="Linux kernel")
@dataclass(frozen=True, kw_only=True)
class Ftrace:
    ftrace: bool = False
    """Also record the kernel's scheduling, interrupts and power states, to NAME.dat. Needs
    trace-cmd and the right to trace."""
    ftrace_event: list[str] | None = None
    """Record this event or system as well, such as syscalls or block:block_rq_issue. Can be
    repeated."""
    ftrace_graph: list[str] | None = None
    """Record the kernel's calls under this function, with function_graph. Can be repeated."""
    ftrace_buffer_kb: int | None = None
    """The size of the kernel's buffer for each CPU."""
    ftrace_tracer: str | None = None
    """Run this tracer of the kernel's too, such as function, function_graph or irqsoff."""
    ftrace_function: list[str] | None = None
    """Limit the tracer to this function, which may have a * in it. Can be repeated."""
    ftrace_only: bool = False
    """Record only the events of --ftrace-event, without scheduling, interrupts and power states."""

    @contextmanager
    def applied(self, plan: Launch) -> Iterator[None]:
        if not any(vars(self).values()):
            yield
            return
        from traceglass.recorder.launcher import say

        path = plan.output.with_suffix(".dat")
        plan.records &= path != plan.output
        plan.why_nothing = plan.why_nothing or "the program has no marks of its own"
        _refuse_to_overwrite(path)
        with _recording([*self._options(), "-o", str(path.absolute())]) as failure:
            yield
        if failure or not path.is_file():
            say(f"trace-cmd failed, and may have saved nothing: {''.join(failure) or 'no file'}")
        else:
            traces = [path, plan.output] if plan.records and plan.output.is_file() else [path]
            say(f"recorded the kernel. Open it: traceglass view {shlex.join(map(str, traces))}")

    def _options(self) -> list[str]:
        # The clock is that of recordings. With -i, events that this kernel lacks are no error.
        options = ["-C", "mono", "-i"]
        defaults = [] if self.ftrace_only else _DEFAULT_EVENTS.split()
        events = [*defaults, *(self.ftrace_event or ())]
        implied = "function_graph" if self.ftrace_graph else self.ftrace_function and "function"
        tracer = self.ftrace_tracer or implied
        if self.ftrace_graph and tracer != "function_graph":
            raise UsageError(f"--ftrace-graph needs the tracer function_graph, not {tracer}")
        if not events and not tracer:
            raise UsageError("--ftrace-only leaves nothing to record. Add --ftrace-event NAME")
        for flag, values in (
            ("-e", events),
            ("-p", [tracer] if tracer else ()),
            ("-g", self.ftrace_graph or ()),
            ("-l", self.ftrace_function or ()),
        ):
            options += [word for value in values for word in (flag, value)]
        return options + (["-b", str(self.ftrace_buffer_kb)] if self.ftrace_buffer_kb else [])


def _refuse_to_overwrite(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            with path.open("rb") as file:
                if file.read(len(_MAGIC)) not in (_MAGIC, b""):
                    raise UsageError(f"{path} exists and is not a kernel trace. Choose another -o")
    except OSError as error:
        raise UsageError(f"cannot record to {path}: {error.strerror}. Choose another -o") from None


def _last_words(output: str) -> str:
    return "; ".join(filter(None, map(str.strip, output.splitlines()[-4:]))) or "it gave no reason"


@contextmanager
def _recording(options: list[str]) -> Iterator[list[str]]:
    """Afterwards, the list holds what trace-cmd said if it failed."""
    import subprocess
    import tempfile

    from traceglass.doctor.ftrace import kernel_tracing, trace_cmd

    program = trace_cmd()
    if not program.ok:
        raise UsageError(f"trace-cmd is {program.detail}. {program.advice}")
    failure: list[str] = []
    with (
        tempfile.TemporaryFile("w+", errors="replace") as errors,
        subprocess.Popen(
            [program.detail, "record", *options, *_GATE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            errors="replace",
            start_new_session=True,  # Ctrl-C is for the program
        ) as recorder,
    ):
        has_started = any(_READY in line for line in recorder.stdout or ())
        try:
            if has_started:
                yield failure
        finally:
            recorder.communicate()
        errors.seek(0)
        if not has_started:
            kernel = kernel_tracing()
            cause = "" if kernel.ok else f" Here {kernel.detail}. {kernel.advice}"
            said = _last_words(errors.read())
            raise UsageError(
                f"trace-cmd could not start ({said}), so the program was not run.{cause}"
            )
        if recorder.returncode:
            failure.append(_last_words(errors.read()))
