"""Linux kernel traces; see docs/kernel.md. The decoders are in native/core/formats/ftrace."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from traceglass.formats._builder import Builder
from traceglass.formats._decoding import decode_lines, decode_seeking, feed, make_decoder
from traceglass.formats._format import Format, Query
from traceglass.formats._input import Input, without_start
from traceglass.formats._text import plain_pieces
from traceglass.model.findings import Finding
from traceglass.model.pages import Page

_MAGIC = b"\x17\x08\x44tracing"
_PAGE = rb"(?i)\s*<(!doctype html|html)"
_SYSTRACE = rb'Android System Trace|<script class="trace-data"|linuxPerfData|systrace'
_PACKED_ATRACE = rb"(capturing trace.{0,20}\n)?TRACE:\r?\n(?=x[\x01\x5e\x9c\xda])"
_HEADER = rb"(?m)^(\[[ \d.]+\] )?(# tracer: \w|cpus=\d+\r?$|Dumping ftrace buffer)"
_EVENT = (
    rb"-\d+ +(\([ \d-]+\) +)?(\[\d+\] +([\w.]{4,7} +)?|\d+[a-zA-Z.][\w.]{3,6} +)\d[\d.,]*(us.?)?: "
    rb"| \d+\) [^\n]{0,60}\| +[\w.]+( \[\w+\])?\([^\n()]{0,400}\)( \{|;)"
)


def _is_page(source: Input) -> bool:
    return bool(re.match(_PAGE, source._text_head))


def _detect(source: Input) -> float:
    if source.head.startswith(_MAGIC) or re.match(_PACKED_ATRACE, source.head):
        return 1
    head = source._text_head
    if _is_page(source):
        return 0.9 if re.search(_SYSTRACE, head) else 0.05
    if re.match(rb'\s*\{\s*"', head):  # Chrome's JSON may quote a kernel trace
        return 0
    if re.search(_HEADER, head) or re.search(_EVENT, head):
        return 0.65
    # A dump may come after more of the kernel's log than the head holds.
    return 0.05 if re.match(rb"(<\d>)?\[ *\d+\.\d{6}\]", head) else 0


def _read(source: Input, builder: Builder) -> None:
    if source.head.startswith(_MAGIC):
        decode_seeking("ftrace-dat", source, builder)
    elif packed := re.match(_PACKED_ATRACE, source.head):  # by atrace -z
        text = source._unpacked("zlib", without_start(source.pieces(), packed.end()))
        feed(make_decoder("ftrace-text", builder), plain_pieces(text), builder)
    elif _is_page(source):
        decode_lines("ftrace-text", source, builder, html="")
    else:
        decode_lines("ftrace-text", source, builder)


def _make_views(rows: Callable[[str], list[tuple[Any, ...]]]) -> str:
    from traceglass.formats.ftrace.views import make_views

    return make_views(rows)


def _diagnose(query: Query, source_id: int) -> Iterable[Finding]:
    from traceglass.formats.ftrace.diagnoses import diagnose

    return diagnose(query, source_id)


def _pages(query: Query, source_ids: Sequence[int]) -> Iterable[Page]:
    from traceglass.formats.ftrace.pages import pages

    return pages(query, source_ids)


FORMAT = Format(
    name="ftrace",
    description="Linux kernel trace: trace.dat, ftrace or trace-cmd text, Android systrace",
    detect=_detect,
    read=_read,
    version=3,
    make_views=_make_views,
    tables=("kernel_events",),
    diagnose=_diagnose,
    pages=_pages,
)
