"""traceglass's own recordings (.tgr). The decoder is in native/core/formats/recording."""

from functools import partial

from traceglass import _native
from traceglass.formats._builder import Builder
from traceglass.formats._decoding import decode, make_decoder
from traceglass.formats._format import Format
from traceglass.formats._input import Input

_MAGIC = b"\x89TGR\r\n\x1a\n"

# The kernel does not tell an ordinary user who got the CPU, and a stored column has no NULL.
_VIEWS = """
    CREATE OR REPLACE VIEW context_switches AS
    SELECT * EXCLUDE (site) REPLACE (nullif(target, '') AS target, nullif(reason, '') AS reason)
    FROM stored.context_switches"""


class _Follower:
    def __init__(self, cursor: _native.RecordingCursor, builder: Builder) -> None:
        self._cursor = cursor
        self._decoder = make_decoder("recording", builder)

    def poll(self) -> bool:
        # Asked first, so that the read sees all that a writer did before it left.
        is_growing = self._cursor.has_writers()
        self._cursor.read(self._decoder, False)
        return is_growing

    def finish(self) -> None:
        self._cursor.read(self._decoder, True)
        self._decoder.finish()


def _follow(source: Input, builder: Builder) -> _Follower | None:
    if source.path is None or not source.path.is_file():
        return None
    with source.path.open("rb") as file:
        cursor = _native.RecordingCursor(file.fileno())
    return _Follower(cursor, builder) if cursor.has_writers() else None


FORMAT = Format(
    name="recording",
    description="traceglass recording (.tgr)",
    detect=lambda source: float(source.head.startswith(_MAGIC)),
    read=partial(decode, "recording"),
    version=2,
    views=_VIEWS,
    span_figures=True,
    closes_spans=True,
    tables=("context_switches",),
    follow=_follow,
)
