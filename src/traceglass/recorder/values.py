"""Arguments that are not plain numbers or strings."""

import json
import math
from collections.abc import Mapping
from itertools import islice

_MOST_ITEMS = 1000
_MOST_CHARACTERS = 100_000  # well under the format's limit, which would cut the JSON short
_DEEPEST = 8


def to_json(value: object) -> str:
    text = json.dumps(_plain(value, [_MOST_ITEMS], 0))
    return text if len(text) <= _MOST_CHARACTERS else json.dumps(text[:10_000] + "...")


def _plain(value: object, items_left: list[int], depth: int) -> object:
    """What JSON can hold. "..." stands where the limits leave something out."""
    items_left[0] -= 1
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, int | float | str):
        return value
    if type(value).__module__ == "numpy" and getattr(value, "size", math.inf) <= _MOST_ITEMS:
        listed = value.tolist()  # type: ignore[attr-defined]
        if type(listed) is not type(value):
            return _plain(listed, items_left, depth)
    if not isinstance(value, Mapping | list | tuple | set | frozenset):
        return str(value)

    count = max(items_left[0], 0) if depth < _DEEPEST else 0
    rest = ["..."] if len(value) > count else []
    if isinstance(value, Mapping):
        pairs = islice(value.items(), count)
        kept = {str(key): _plain(item, items_left, depth + 1) for key, item in pairs}
        return kept | dict.fromkeys(rest)
    return [_plain(item, items_left, depth + 1) for item in islice(value, count)] + rest
