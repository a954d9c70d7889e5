"""A format whose files tell their reader to misbehave: `hazard WHAT`."""

import os
import resource
import signal
import time

from traceglass.formats import Format


def read(source, builder):
    what = source.head.split()[1].decode()
    started = source.path.with_name(f".{source.name}.started")
    if what == "crash":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.kill(os.getpid(), signal.SIGSEGV)
    elif what == "bug":
        raise ZeroDivisionError("a reader's bug")
    elif what == "kill-worker":
        os.kill(os.getppid(), signal.SIGKILL)
        time.sleep(600)
    elif what == "hang" or (what == "hang-once" and not started.exists()):
        started.write_text(f"{os.getppid()}\n")
        time.sleep(600)


FORMAT = Format(
    name="hazard",
    description="for tests",
    detect=lambda source: float(source.head.startswith(b"hazard ")),
    read=read,
)
