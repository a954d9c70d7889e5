"""Work on a trace runs in a child of the Dask worker, which is kept for the next trace.

Dask would run a task that kills its worker on three more, and blame the tasks that waited beside
it; and it cannot stop one that hangs. A child takes the crash instead, and can be killed.
"""

import atexit
import gc
import os
import pickle
import queue
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NamedTuple

from traceglass import __version__
from traceglass.model.errors import TraceglassError

_IDLE_SECONDS = 30
_TIDYING_SECONDS = 3
# Plain `-m` would put the current folder, which may hold anybody's files, on the path.
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Failed(NamedTuple):
    cause: str


def pack(function: Callable[..., object], *arguments: object) -> bytes:
    """As bytes, so that the scheduler and the workers need not load what it refers to."""
    return pickle.dumps((function, arguments))


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.writelines([len(message).to_bytes(8, "little"), message])
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes | None:
    size = int.from_bytes(pipe.read(8), "little")
    message = pipe.read(size)
    return message if size and len(message) == size else None


class _Child:
    def __init__(self) -> None:
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        # Dask sets this for its workers. It makes malloc map and unmap every large block.
        environment.pop("MALLOC_TRIM_THRESHOLD_", None)
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *filter(None, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )

    def ask(self, request: bytes, timeout: float | None) -> bytes | None:
        """None if it dies."""
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            _send(self._process.stdin, request)
        poll = select.poll()
        poll.register(self._process.stdout, select.POLLIN)
        if not poll.poll(timeout and min(1000 * timeout, 2**31 - 1)):
            raise TimeoutError
        return _receive(self._process.stdout)

    def end(self) -> str:
        """Says how it ended."""
        with suppress(subprocess.TimeoutExpired, OSError):
            self._process.communicate(timeout=_TIDYING_SECONDS + 1)
        self._process.kill()
        status = self._process.wait()
        return (signal.strsignal(-status) if status < 0 else None) or f"exit status {status}"


_idle: list[_Child] = []


def dask_setup(worker: object) -> None:
    """For a local worker. The command stops it; Ctrl-C would make it print a traceback."""
    os.setsid()


def call(
    requests: list[tuple[bytes, float | None]], version: str
) -> tuple[list[bytes], str, float]:
    """The Dask task. Each request is a `pack` and its timeout.

    It gives their pickled results, which may be `Failed`, its host, and the seconds it took.
    """
    from distributed import get_worker
    from distributed.comm import get_address_host

    began = time.monotonic()
    if version != __version__:
        cause = f"its worker has traceglass {__version__}. Install {version} there"
        replies = [pickle.dumps(Failed(cause))] * len(requests)
    else:
        replies = [_ask_a_child(*each) for each in requests]
    return replies, get_address_host(get_worker().address), time.monotonic() - began


def _ask_a_child(request: bytes, timeout: float | None) -> bytes:
    try:
        child = _idle.pop()
    except IndexError:
        child = _Child()
    # A first death may have another cause than this trace, such as the child's long wait for it.
    for is_last_try in (False, True):
        try:
            reply = child.ask(request, timeout)
        except TimeoutError:
            child.end()
            return pickle.dumps(Failed(f"it took more than the --timeout of {timeout:g} s"))
        if reply is not None:
            _idle.append(child)
            return reply
        ending = child.end()
        if not is_last_try:
            child = _Child()
    advice = "It may need more memory than there is" if ending == "Killed" else "That is a bug"
    return pickle.dumps(Failed(f"the process that read it died twice ({ending}). {advice}"))


def _result_of(request: bytes) -> Any:
    try:
        function, arguments = pickle.loads(request)
        return function(*arguments)
    except TraceglassError as error:
        return Failed(str(error))
    except MemoryError:
        return Failed("out of memory")
    except Exception as error:  # a reader's bug must cost no other trace
        return Failed(f"{type(error).__name__}: {error}")


def serve() -> None:
    """The child's life, which ends with the worker's or after a while without work."""
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def listen() -> None:
        while request := _receive(incoming):
            requests.put(request)
        # As with Ctrl-C, so that what is half written is removed.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        time.sleep(_TIDYING_SECONDS)
        os._exit(1)

    gc.set_threshold(100_000)
    with suppress(queue.Empty, KeyboardInterrupt, BrokenPipeError):
        threading.Thread(target=listen, daemon=True).start()
        while True:
            modules = len(sys.modules)
            _send(outgoing, pickle.dumps(_result_of(requests.get(timeout=_IDLE_SECONDS))))
            gc.collect()  # a timeline is in cycles, and holds a database and open files
            if len(sys.modules) > modules:
                gc.freeze()  # so that no later collection looks through the modules
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    atexit._run_exitfuncs()  # a plain exit would trip over the thread that is reading
    os._exit(0)
