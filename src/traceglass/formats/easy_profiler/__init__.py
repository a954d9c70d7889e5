"""easy_profiler's .prof files. The decoder is in native/core/formats/easy_profiler."""

from functools import partial

from traceglass.formats._decoding import decode
from traceglass.formats._format import Format
from traceglass.formats._input import Input

_VIEWS = """
    CREATE VIEW bookmarks AS
    SELECT id, ts, name, color FROM events WHERE category = 'bookmark'"""


def _detect(source: Input) -> float:
    # A big-endian file is claimed so that it gets an explanation; its version tells it from text.
    is_big_endian = source.head.startswith(b"Easy") and source.head[4:5] in (b"\0", b"\1", b"\2")
    return float(source.head.startswith(b"ysaE") or is_big_endian)


FORMAT = Format(
    name="easy_profiler",
    description="easy_profiler capture (.prof)",
    detect=_detect,
    read=partial(decode, "easy_profiler"),
    views=_VIEWS,
)
