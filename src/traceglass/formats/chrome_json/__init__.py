"""Chrome's trace event JSON. The decoder is in native/core/formats/chrome_json."""

import re
from functools import partial

from traceglass.formats._decoding import decode_text
from traceglass.formats._format import Format
from traceglass.formats._input import Input

_SIGNS = re.compile(rb'"traceEvents"\s*:|"ph"\s*:\s*"|"stackFrames"\s*:')
_EMPTY_ARRAY = re.compile(rb"\s*\[[\s,{}]*\]?\s*")
# The events may come after more metadata than the head holds.
_ANY_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')


def _detect(source: Input) -> float:
    if _SIGNS.search(source._text_head) or _EMPTY_ARRAY.fullmatch(source._text_head):
        return 0.7
    return 0.1 if _ANY_JSON.match(source._text_head) else 0


FORMAT = Format(
    name="chrome-json",
    description="Chrome trace event JSON",
    detect=_detect,
    read=partial(decode_text, "chrome-json"),
    version=2,
)
