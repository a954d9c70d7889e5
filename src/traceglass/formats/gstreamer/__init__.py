"""GstShark's CTF folders and GStreamer's tracer logs; see docs/gstreamer.md.

They are one format because they fill the same tables. The decoders are in
native/core/formats/gstreamer. A recording by our own tracer fills those tables too.
"""

import re
from collections.abc import Iterable, Sequence

from traceglass.formats._builder import Builder
from traceglass.formats._decoding import decode_lines
from traceglass.formats._format import Format, Query
from traceglass.formats._input import Input
from traceglass.formats.gstreamer.activity import element_activity
from traceglass.formats.gstreamer.following import follow_log
from traceglass.formats.gstreamer.shark import is_shark, read_shark
from traceglass.formats.gstreamer.views import VIEWS
from traceglass.model.findings import Finding
from traceglass.model.pages import Page

_CLOCK_TIME = rb"\d:\d\d:\d\d[.,]\d{9}\s"
# A thread goes by its address, which Windows writes without 0x, and from 1.28 on by its number.
_PROCESS_AND_THREAD = rb"\s*\d+\s+(0x)?[\da-fA-F]+\s+"
_LEVEL = rb"(ERROR|WARN|FIXME|INFO|DEBUG|LOG|TRACE)\s"
_LOGCAT_LINE = rb"GStreamer\+\w+.{0,16}" + _CLOCK_TIME
_LOG_LINE = _LOGCAT_LINE + rb"|" + _CLOCK_TIME + _PROCESS_AND_THREAD + _LEVEL


def _detect(source: Input) -> float:
    if is_shark(source):
        return 1
    # Other formats may quote such a line, and they know their own start.
    return 0.6 if re.search(_LOG_LINE, source._text_head) else 0


def _read(source: Input, builder: Builder) -> None:
    if is_shark(source):
        read_shark(source, builder)
    else:
        decode_lines("gstreamer_log", source, builder)


def _diagnose(query: Query, source_id: int) -> Iterable[Finding]:
    from traceglass.formats.gstreamer.diagnoses import diagnose

    return diagnose(query, source_id)


def _pages(query: Query, source_ids: Sequence[int]) -> Iterable[Page]:
    from traceglass.formats.gstreamer.pages import pages

    return pages(query, source_ids)


FORMAT = Format(
    name="gstreamer",
    description="GstShark folder, or GStreamer tracer log",
    detect=_detect,
    read=_read,
    version=2,
    views=VIEWS,
    tables=("gst_raw_proctime",),
    follow=follow_log,
    diagnose=_diagnose,
    pages=_pages,
    judged_whole=True,
    explains_spans=True,
    activity=element_activity,
)
