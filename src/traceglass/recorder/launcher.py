"""`traceglass record`: runs a program with recording on, and says what came of it."""

import errno
import os
import re
import shlex
import shutil
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from traceglass.model.errors import UsageError
from traceglass.model.recording_layout import MAGIC, has_records
from traceglass.model.sizes import format_size
from traceglass.model.text import printable
from traceglass.recorder import settings
from traceglass.recorder.signals import run_forwarding_signals

_PYTHON = re.compile(r"python[\d.]*")


@dataclass
class Launch:
    """A run that is about to start. The modes of `record` change it first."""

    command: list[str]
    output: Path
    runtime: dict[str, object]
    """The recorder's settings."""
    call_filter: str
    calls: bool | None
    """Whether Python's calls are traced; None if nobody has said, and then they are."""
    variables: dict[str, str]
    records: bool = True
    """False if a mode writes the output by other means, and reports on it."""
    why_nothing: str | None = None
    """What to say if no recording appears."""
    afterwards: list[Callable[[], None]] = field(default_factory=list)
    """These add to the recording once the program has ended, before it is reported on."""


def launch(plan: Launch) -> int:
    """Gives the program's exit status."""
    command, path = plan.command, plan.output
    program = _find(command)
    environment = {**_inherited_environment(), **settings.configure(plan.runtime), **plan.variables}
    environment.pop(settings.CALLS_VARIABLE, None)
    can_record = plan.records and _clear(path)
    if can_record:
        environment["TRACEGLASS_RECORD"] = str(path.absolute())
        environment["TRACEGLASS_SESSION"] = os.urandom(8).hex()
        if plan.calls is not False:
            environment |= settings.call_tracing_variables(plan.call_filter, environment)
    try:
        status = run_forwarding_signals(program, command, environment)
    except OSError as error:
        cause = "it is no binary, and has no #! line" if error.errno == errno.ENOEXEC else ""
        raise UsageError(f"cannot run {command[0]}: {cause or error.strerror}") from None

    if status < 0:
        say(f"{command[0]} was ended by signal {-status} ({signal.strsignal(-status)})")
    if can_record:
        for add_to_recording in plan.afterwards:
            add_to_recording()
        say(_outcome(plan, environment))
    return 128 - status if status < 0 else status


def _find(command: Sequence[str]) -> str:
    if program := shutil.which(command[0]):
        return program
    is_file = Path(command[0]).is_file()
    cause = "it is not executable" if is_file else "there is no such program"
    if is_file and command[0].endswith(".py"):
        cause += f". Try: traceglass record -- python {shlex.join(command)}"
    elif is_file and os.access(command[0], os.X_OK):
        cause = f"it is not on the PATH. Try ./{command[0]}"
    raise UsageError(f"cannot run {command[0]}: {cause}")


def _inherited_environment() -> dict[str, str]:
    """Without the LC_CTYPE that Python gives itself when it starts in the C locale."""
    environment = dict(os.environ)
    with suppress(OSError):
        at_start = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
        environment.pop("LC_CTYPE", None)
        environment.update(e.partition("=")[::2] for e in at_start if e.startswith("LC_CTYPE="))
    return environment


def say(message: str) -> None:
    try:
        print("traceglass:", printable(message), file=sys.stderr, flush=True)
    except OSError:  # the terminal has hung up, and the program's status still counts
        sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115


def _is_python(command: Sequence[str]) -> bool:
    return bool(_PYTHON.fullmatch(Path(command[0]).name))


def default_name(command: Sequence[str]) -> str:
    """app.tgr for `./app`, `python app.py` and `python -m app`."""
    if _is_python(command):
        for before, word in pairwise(command):
            if before == "-c":
                break
            if before == "-m" or word.endswith(".py"):
                return Path(word).name.removesuffix(".py") + ".tgr"
    return Path(command[0]).name.removesuffix(".py") + ".tgr"


def _clear(path: Path) -> bool:
    """Makes way for the recording, so that a file found afterwards is this run's."""
    target = Path(os.path.realpath(path))
    try:
        if target.is_file():
            with target.open("rb") as file:
                if path.suffix != ".tgr" and file.read(len(MAGIC)) not in (MAGIC, b""):
                    raise UsageError(f"{path} exists and is not a recording. Choose another -o")
            target.unlink()
        elif target.exists():
            raise OSError(errno.EINVAL, "Is a folder" if target.is_dir() else "Not a regular file")
        if not target.parent.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
        target.unlink()
    except OSError as error:
        say(f"cannot record to {path}: {error.strerror}; the program runs on unrecorded")
        return False
    return True


def _outcome(plan: Launch, environment: Mapping[str, str]) -> str:
    path, command, traces_calls = plan.output, plan.command, plan.calls is not False
    if not path.exists():
        return f"nothing was recorded: {plan.why_nothing or _why_no_file(command, traces_calls)}"
    if not has_records(path):
        if environment.get("TRACEGLASS_PAUSED") == "1":
            cause = "recording was paused throughout"
        elif traces_calls and _is_python(command):
            cause = "no call passed the filters, and no mark was reached"
        else:
            cause = "the program reached no span, counter or other mark that is switched on"
        return f"{path} is empty: {cause}"
    size = format_size(path.stat().st_size)
    return f"recorded {path} ({size}). Open it: traceglass view {shlex.quote(str(path))}"


def _why_no_file(command: Sequence[str], traces_calls: bool) -> str:
    if not _is_python(command):
        return (
            f"{command[0]} ran no instrumented code. A C or C++ program must include traceglass.h "
            "and mark its code, as with TG_SPAN; a Python program needs no edit"
        )
    if not traces_calls:
        return "call tracing was off, and the program used no tg.span or other mark"
    return (
        "this Python did not start the tracer. It needs traceglass installed for its version, "
        "and must run without -I, -E and -S"
    )
