import os
import sys
from typing import Annotated

from cyclopts import Parameter

from traceglass.cli.options import FileName
from traceglass.cli.output import write_data
from traceglass.model.diagnostics import Diagnostic
from traceglass.model.errors import UsageError
from traceglass.model.paths import user_path

_ELF_MAGIC = b"\x7fELF"


def _warn(trace: str, diagnostic: Diagnostic) -> None:
    from traceglass.report.terminal import console, diagnostic_line

    console(stderr=True).print(diagnostic_line(diagnostic, trace), soft_wrap=True)


def _is_elf(argument: str) -> bool:
    path = user_path(argument)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # noqa: PTH113 - it never raises
        return False
    with path.open("rb") as file:
        return file.read(len(_ELF_MAGIC)) == _ELF_MAGIC


def tracevis(
    *arguments: Annotated[
        FileName,
        Parameter(name="BINARY TRACE…", help="The program's ELF, and the log of each core."),
    ],
    enclosing: Annotated[bool, Parameter(name=["-i", "--enclosing"])] = False,
    label_by_pc: Annotated[bool, Parameter(name=["-p", "--label-by-pc"])] = False,
    text: Annotated[bool, Parameter(name=["-t", "--text"])] = False,
    gvsoc: Annotated[bool, Parameter(name=["-g", "--gvsoc"])] = False,
) -> None:
    """Print instruction logs as parse.pl does: as JSON or enriched text.

    It is for scripts that expect that output. `traceglass view --elf` opens the logs themselves.

    ```
    traceglass tracevis app.elf trace_core_*.log > chrome.json
    traceglass tracevis -i -t app.elf trace_core_00_0.log
    ```

    Args:
        enclosing: Give instructions to the enclosing function, and not to an inlined one.
        label_by_pc: Start each label with the PC.
        text: Print a line of text for each instruction.
        gvsoc: Changes nothing, since the layout of a log is detected.
    """
    if len(arguments) < 2:
        raise UsageError("give the program and its logs: traceglass tracevis BINARY TRACE…")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from traceglass.formats.riscv.tracevis import Style, convert

    traces = list(arguments)
    elf = traces.pop(next((i for i, each in enumerate(traces) if _is_elf(each)), 0))
    style = Style(enclosing=enclosing, label_by_pc=label_by_pc, text=text)
    pieces = convert(user_path(elf), traces, style, _warn)
    if sys.stdout.isatty():
        write_data(map(bytes, pieces))
    else:
        sys.stdout.buffer.writelines(pieces)  # without a copy
