"""The cell magic `%%traceglass`."""

import argparse
import ast
import io
import shlex
import tokenize
from contextlib import ExitStack, closing
from pathlib import Path
from types import CodeType
from typing import Any, NoReturn

import traceglass as tg
from traceglass.notebook.kernel import open_without_kernel, outside_any_task
from traceglass.store.cache import cache_folder
from traceglass.store.staging import Staging


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise tg.UsageError(message)


def _parser() -> _Parser:
    parser = _Parser(
        prog="%%traceglass",
        description="Record the cell with its calls, and show the trace.",
        add_help=False,
    )
    add = parser.add_argument
    add("variable", nargs="?", help="keep the Trace under this name")
    add("-o", "--output", metavar="PATH", help="keep the recording in this file")
    add("--no-calls", action="store_true", help="record only what tg.span and the like mark")
    add("--include", action="append", default=[], metavar="PATTERN", help="trace only these")
    add("--exclude", action="append", default=[], metavar="PATTERN", help="trace none of these")
    add("--depth", type=int, help="trace calls down to this depth")
    add("--min-duration", metavar="TIME", help="drop shorter calls, as in 10us")
    return parser


def _is_quiet(source: str) -> bool:
    """A semicolon at its end hides a cell's value."""
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    code = [each.string for each in tokens if each.type != tokenize.COMMENT and each.string.strip()]
    return code[-1] == ";"


def _check_writable(path: Path) -> None:
    """The recorder would let the whole cell run without a trace."""
    try:
        path.open("ab").close()
    except OSError as error:
        raise tg.UsageError(f"{path}: {error.strerror}. Choose another place") from None


def _compiled(shell: Any, cell: str) -> tuple[CodeType, CodeType | None]:
    """The cell's statements, and its last expression if that gives the cell a value."""
    source = shell.transform_cell(cell)
    name = shell.compile.cache(source, shell.execution_count)  # so that tracebacks show its lines
    module, value = ast.parse(source, name), None
    if module.body and isinstance(last := module.body[-1], ast.Expr) and not _is_quiet(source):
        value = compile(ast.Expression(last.value), name, "eval")
        module.body.pop()
    return compile(module, name, "exec"), value


def _record_cell(shell: Any, line: str, cell: str) -> object:
    from IPython.display import display

    try:
        options = _parser().parse_args(shlex.split(line))
    except ValueError as error:
        raise tg.UsageError(str(error)) from None
    if options.variable and not options.variable.isidentifier():
        raise tg.UsageError(f"{options.variable!r} cannot be the name of a variable")
    statements, value = _compiled(shell, cell)
    namespaces = shell.user_global_ns, shell.user_ns
    with ExitStack() as resources:
        if options.output:
            path = Path(options.output).expanduser()
        else:
            path = resources.enter_context(closing(Staging(cache_folder()))).path / "cell.tgr"
        recording = tg.record(
            path,
            calls=not options.no_calls,
            include=options.include,
            exclude=options.exclude,
            depth=options.depth,
            min_duration=options.min_duration,
        )
        _check_writable(path)
        try:
            with outside_any_task(), recording:
                exec(statements, *namespaces)
                return value and eval(value, *namespaces)
        finally:  # a cell that failed or was interrupted is the one worth seeing
            trace = open_without_kernel(recording.path)
            if options.variable:
                shell.user_ns[options.variable] = trace
            display(trace)  # type: ignore[no-untyped-call]


def register(shell: Any) -> None:
    from IPython.core.error import UsageError

    def traceglass(line: str, cell: str) -> object:
        try:
            return _record_cell(shell, line, cell)
        except tg.UsageError as error:
            raise UsageError(f"%%traceglass: {error}") from None

    traceglass.__doc__ = _parser().format_help()
    shell.register_magic_function(traceglass, "cell")
