"""The command line. Each module in `verbs` is one verb, and holds a function of its name."""

import gc
import os
import pkgutil
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from traceglass import __version__
from traceglass.model.errors import TraceglassError
from traceglass.model.text import printable

_HELP = """Record, read, show and explain performance traces.

```
traceglass demo
traceglass view trace.json.gz
traceglass summary trace.json.gz
traceglass query trace.json.gz "SELECT name, sum(dur) FROM spans GROUP BY name"
```

`--include-dir`, `--cmake-dir` and `--pkgconfig-dir` print where the C and C++ recorder is.
"""
_FOLDER_FLAGS = {
    "--include-dir": "include",
    "--cmake-dir": "share/cmake/traceglass",
    "--pkgconfig-dir": "share/pkgconfig",
}
_BAD_USAGE_OR_INPUT = 2


def _run(arguments: list[str]) -> int:
    if arguments == ["--version"]:
        print(f"traceglass {__version__}")
        return 0
    if len(arguments) == 1 and arguments[0] in _FOLDER_FLAGS:
        from traceglass.model.installation import installed_path

        print(installed_path(_FOLDER_FLAGS[arguments[0]]))
        return 0

    from cyclopts import App, CycloptsError, Parameter

    app = App(
        name="traceglass",
        help=_HELP,
        version=f"traceglass {__version__}",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    # A trailing underscore lets a verb be called `import`.
    modules = {
        m.name.rstrip("_").replace("_", "-"): m.name
        for m in pkgutil.iter_modules([str(Path(__file__).with_name("verbs"))])
    }
    for verb in [arguments[0]] if arguments and arguments[0] in modules else modules:
        module = import_module(f"traceglass.cli.verbs.{modules[verb]}")
        app.command(getattr(module, modules[verb]), name=verb)
    try:
        status = app(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        verb = f" {arguments[0]}" if arguments[0] in modules else ""
        return _fail(f"{error} See `traceglass{verb} --help`.")
    return status if isinstance(status, int) else 0


def _fail(message: str) -> int:
    print("traceglass:", printable(message, keep="\n"), file=sys.stderr)
    return _BAD_USAGE_OR_INPUT


def main() -> NoReturn:
    # So that `kill` also removes what is half written.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(100_000)  # loading modules makes many objects and no garbage
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except TraceglassError as error:
        status = _fail(str(error))
    except KeyboardInterrupt:
        print("traceglass: interrupted", file=sys.stderr)
        status = 128 + signal.SIGINT
    except MemoryError:
        status = _fail("out of memory. Fewer --threads need less")
    except OSError as error:
        # Python would try the broken output again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0 if isinstance(error, BrokenPipeError) else _fail(str(error))
    gc.freeze()  # spares the exit a search through all of them
    sys.exit(status)
