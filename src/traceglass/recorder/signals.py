"""Runs a program so that it gets each signal exactly once.

The program stays in the launcher's process group, so the terminal and job control treat it as
usual. A signal sent to the group, as Ctrl-C is, then reaches it directly, and only one sent to the
launcher alone must be passed on. The kernel does not say which it was, so a witness, an idle third
process of the group, is asked whether it got the signal too.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

_FORWARDED = {
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGALRM,
    signal.SIGWINCH,
    *range(signal.SIGRTMIN, signal.SIGRTMAX + 1),
}
# It inherits them blocked. The short wait is for a sender that has yet to reach it.
_WITNESS = """import os, _signal
while asked := os.read(0, 1):
    os.write(1, b"y" if _signal.sigtimedwait(asked, 0.02) else b"n")
"""


class _Witness:
    def __init__(self) -> None:
        # Under a name of its own, so that a `pkill` for the launcher passes it by.
        self._process = subprocess.Popen(
            ["signal-witness", "-S", "-c", _WITNESS],
            executable=sys.executable,
            env={
                "PYTHONHOME": f"{sys.base_prefix}:{sys.base_exec_prefix}",
                "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""),
            },
            cwd="/",
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def got(self, number: int) -> bool:
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):
            self._process.stdin.write(bytes([number]))
            return self._process.stdout.read(1) == b"y"
        return False

    def close(self) -> None:
        with self._process:
            self._process.kill()


def _restore_signals(mask: Iterable[int]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def run_forwarding_signals(
    program: str, arguments: Sequence[str], environment: Mapping[str, str]
) -> int:
    """Gives the exit status, or minus the number of the signal that ended the program.

    The signals stay blocked afterwards: a late one is meant for the program, which is gone.
    """
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    awaited = {*_FORWARDED, signal.SIGCHLD}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    # Not posix_spawn, which leaves the C library's own signals ignored.
    child = subprocess.Popen(
        arguments,
        executable=program,
        env=environment,
        close_fds=False,
        preexec_fn=lambda: _restore_signals(mask),
    )
    witness = _Witness()
    try:
        while True:
            received = signal.sigwaitinfo(awaited)
            if received.si_signo == signal.SIGCHLD:
                if (status := child.poll()) is not None:
                    return status
                continue
            has_it = witness.got(received.si_signo) and os.getpgid(child.pid) == os.getpgrp()
            if not has_it and received.si_pid != child.pid:
                with suppress(PermissionError):
                    os.kill(child.pid, received.si_signo)
    finally:
        witness.close()
