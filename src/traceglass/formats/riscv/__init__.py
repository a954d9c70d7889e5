"""Instruction logs of RISC-V simulators; see docs/riscv.md.

The decoder and the symbolizer are in native/core/formats/riscv.
"""

import re
from collections.abc import Iterable, Sequence

from traceglass import _native
from traceglass.formats._builder import Builder
from traceglass.formats._decoding import decode_lines
from traceglass.formats._format import Format, Query
from traceglass.formats._input import Input
from traceglass.formats.riscv.options import decoder_options, open_elf
from traceglass.formats.riscv.views import VIEWS
from traceglass.model.findings import Finding
from traceglass.model.pages import Page

_ANY_GVSOC_LINE = rb"(?m)^ *\d+: +-?\d+: \[/"


def _detect(source: Input) -> float:
    if _native.is_instruction_log(source._text_head):
        return 0.7  # other formats may quote such a line, and they know their own start
    # The other components of a chip may talk for a long time before a core starts.
    return 0.3 if re.search(_ANY_GVSOC_LINE, source._text_head) else 0


def _read(source: Input, builder: Builder) -> None:
    options, elf = decoder_options(source), source.options.elf
    if elf is None:
        return decode_lines("riscv", source, builder, **options)
    builder.set_metadata("elf", str(elf.absolute()).encode(errors="replace").decode())
    with open_elf(elf) as file:
        source._allowance.credit(elf.stat().st_size)  # its sections may be compressed
        return decode_lines("riscv", source, builder, **options, elf_fd=str(file.fileno()))


def _diagnose(query: Query, source_id: int) -> Iterable[Finding]:
    from traceglass.formats.riscv.diagnoses import diagnose

    return diagnose(query, source_id)


def _pages(query: Query, source_ids: Sequence[int]) -> Iterable[Page]:
    from traceglass.formats.riscv.pages import pages

    return pages(query, source_ids)


FORMAT = Format(
    name="riscv",
    description="RISC-V instruction log of RI5CY, CV32E40P, Ibex, GVSOC, Snitch, CVA6 or Spike",
    detect=_detect,
    read=_read,
    version=2,
    views=VIEWS,
    diagnose=_diagnose,
    pages=_pages,
    explains_spans=True,
)
