"""The output of the tracevis project's parse.pl, which native/core/formats/riscv writes."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from traceglass import _native
from traceglass.formats._input import Input, damage_of
from traceglass.formats.riscv.options import open_elf
from traceglass.model.diagnostics import Diagnostic
from traceglass.model.errors import InputError

_MAX_THREADS = 4  # one thread writes, and these keep it busy


@dataclass(frozen=True, kw_only=True)
class Style:
    enclosing: bool
    label_by_pc: bool
    text: bool


def _text_core(trace: str) -> str:
    match = re.search(r"core_([\da-f]+)_([\da-f]+)[^/]*$", trace)
    return " ".join(match.groups()) if match else trace


def _convert_one(
    elf_fd: int, trace: str, style: Style, warn: Callable[[str, Diagnostic], None]
) -> Iterator[bytes | memoryview]:
    source = Input(None if trace == "-" else Path(trace), trace, Path(tempfile.gettempdir()))
    if source.is_folder:
        raise InputError("it is a folder; give the logs in it")
    source._allowance.credit(os.fstat(elf_fd).st_size)
    writer = _native.TracevisWriter(
        elf_fd,
        os.fsencode(trace),
        os.fsencode(_text_core(trace)),
        style.enclosing,
        style.label_by_pc,
        style.text,
        min(os.cpu_count() or 1, _MAX_THREADS),
        source._allowance.unpack_block,
    )
    for piece in source._lines():
        yield writer.feed(piece).data
    yield writer.finish().data
    for code, count, message, place in writer.warnings():
        warn(
            trace,
            Diagnostic(code, "warning", count, f"{message} ({place})" if place else message, 0),
        )
    if damage := damage_of(source):
        warn(trace, Diagnostic("damaged_compression", "warning", 1, damage, 0))


def convert(
    elf: Path, traces: Sequence[str], style: Style, warn: Callable[[str, Diagnostic], None]
) -> Iterator[bytes | memoryview]:
    opening = b"" if style.text else b'{"traceEvents": [\n'
    with open_elf(elf) as program:
        for trace in traces:
            try:
                # Nothing is printed if the first log cannot be read.
                for piece in filter(len, _convert_one(program.fileno(), trace, style, warn)):
                    yield opening
                    yield piece
                    opening = b""
            except (InputError, _native.InputError) as error:
                raise InputError(f"{trace}: {error}") from None
    yield opening + (b"" if style.text else b"{}]}\n")
