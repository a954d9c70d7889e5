"""GitHub's Markdown. Text from a trace makes no markup, no link and no mention."""

import re
from collections.abc import Iterable, Sequence

from traceglass.model.text import printable

_PROSE = re.compile(r"(?!.*(?://|www\.|:\w+:|\b_|_\b))[^\W\d][\w ,.;:%()'+/=?-]*", re.IGNORECASE)


def code(text: str) -> str:
    text = printable(text)
    if text and text == text.strip() and not re.search(r"[`|]", text):
        return f"`{text}`"
    # Renderers disagree on a bar within backticks, and all agree on entities.
    return "<code>" + re.sub(r"[^\w]|_", lambda found: f"&#{ord(found[0])};", text) + "</code>"


def prose(text: str) -> str:
    """As it is where that is harmless, and otherwise as code."""
    return text if not text or _PROSE.fullmatch(text) else code(text)


def table(header: Sequence[str], aligns: str, rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already. `aligns` has an l or an r for each column."""
    rule = ["---:" if each == "r" else "---" for each in aligns]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
