"""easy_profiler's .prof files. The decoder is in native/core/formats/easy_profiler."""

from traceglass.formats._builder import Builder
from traceglass.formats._decoding import decode
from traceglass.formats._format import Format
from traceglass.formats._input import Input
from traceglass.formats.easy_profiler.code_page import code_page

_VIEWS = """
    CREATE VIEW bookmarks AS
    SELECT id, ts, name, color FROM events WHERE category = 'bookmark'"""


def _detect(source: Input) -> float:
    # A big-endian file is claimed so that it gets an explanation; its version tells it from text.
    is_big_endian = source.head.startswith(b"Easy") and source.head[4:5] in (b"\0", b"\1", b"\2")
    return float(source.head.startswith(b"ysaE") or is_big_endian)


def _read(source: Input, builder: Builder) -> None:
    decode("easy_profiler", source, builder, code_page=code_page(source.options.encoding))


FORMAT = Format(
    name="easy_profiler",
    description="easy_profiler capture (.prof)",
    detect=_detect,
    read=_read,
    views=_VIEWS,
)
