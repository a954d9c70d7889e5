"""The command line. Each module in `verbs` is one verb, and holds a function of its name."""

from __future__ import annotations

import gc
import os
import sys

from traceglass import __version__
from traceglass.cli.overview import overview, verb_modules
from traceglass.model.errors import TraceglassError

TYPE_CHECKING = False  # `typing` takes longer to load than `--help` takes to run
if TYPE_CHECKING:
    from typing import NoReturn

_FOLDER_FLAGS = {
    "--include-dir": "include",
    "--cmake-dir": "share/cmake/traceglass",
    "--pkgconfig-dir": "share/pkgconfig",
}
_BAD_USAGE_OR_INPUT = 2
_INTERRUPTED = 130


def _run(arguments: list[str]) -> int:
    if arguments == ["--version"]:
        print(f"traceglass {__version__}")
        return 0
    if len(arguments) == 1 and arguments[0] in _FOLDER_FLAGS:
        from traceglass.model.installation import installed_path

        print(installed_path(_FOLDER_FLAGS[arguments[0]]))
        return 0

    if arguments and arguments[0] not in ("--help", "-h", "help"):
        return _run_verb(arguments)
    if arguments[1:]:
        return _run_verb([*arguments[1:], "--help"])
    print(overview())
    return 0


def _run_verb(arguments: list[str]) -> int:
    verb, verbs = arguments[0], verb_modules()
    if verb not in verbs:
        return _fail(f"there is no verb {verb}. {_hint(verb, list(verbs))}")

    import signal

    from cyclopts import CycloptsError

    from traceglass.cli.app import make_app

    # So that `kill` also removes what is half written.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = make_app([verb])(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        return _fail(f"{error} See `traceglass {verb} --help`.")
    return status if isinstance(status, int) else 0


def _hint(typed: str, verbs: list[str]) -> str:
    from difflib import get_close_matches
    from shlex import quote

    if close := get_close_matches(typed, verbs, n=1):
        return f"Did you mean `{close[0]}`?"
    if os.path.exists(typed):
        return f"To open that trace, run `traceglass view {quote(typed)}`"
    return "`traceglass --help` lists them"


def _fail(message: str) -> int:
    from traceglass.model.text import printable

    print("traceglass:", printable(message, keep="\n"), file=sys.stderr)
    return _BAD_USAGE_OR_INPUT


def main() -> NoReturn:
    gc.set_threshold(100_000)  # loading modules makes many objects and no garbage
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except TraceglassError as error:
        status = _fail(str(error))
    except KeyboardInterrupt:
        print("traceglass: interrupted", file=sys.stderr)
        status = _INTERRUPTED
    except MemoryError:
        status = _fail("out of memory. Fewer --threads need less")
    except OSError as error:
        # Python would try the broken output again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0 if isinstance(error, BrokenPipeError) else _fail(str(error))
    gc.freeze()  # spares the exit a search through all of them
    sys.exit(status)
