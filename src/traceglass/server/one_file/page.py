"""The viewer's bundle and a trace's data as one page."""

import re
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from pathlib import Path

from traceglass.model.text import printable

_STATIC = Path(__file__).parents[1] / "static"
_MOST_PLAIN_LINES, _LONGEST_PLAIN_LINE = 10, 500


def _bundled(name: str) -> str:
    """With `<` escaped where it could end the element. There it can only be inside a string."""
    text = (_STATIC / name).read_text(encoding="utf-8")
    less_than = r"\\x3c" if name.endswith(".js") else r"\\3c "
    return re.sub(r"<(?=/script|/style|!--)", less_than, text, flags=re.IGNORECASE)


def _allowed(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _plain(text: str) -> str:
    return escape(printable(text[:_LONGEST_PLAIN_LINE]))


class Page:
    def __init__(self, title: str, findings: Sequence[str]) -> None:
        """The findings are for a reader that runs no script, such as a mail program's preview."""
        script, style = _bundled("viewer.js"), _bundled("viewer.css")
        icon = re.search(r'<link\s+rel="icon"[^>]*>', (_STATIC / "index.html").read_text("utf-8"))
        policy = (
            f"default-src 'none'; script-src {_allowed(script)}; style-src {_allowed(style)}; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        )
        listed = "".join(f"<li>{_plain(each)}</li>" for each in findings[:_MOST_PLAIN_LINES])
        self._start = f"""<!doctype html>
<html lang="en" data-state="loading" data-one-file>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{_plain(title)} · traceglass</title>
{icon[0] if icon else ""}
<style>{style}</style>
<script type="module">{script}</script>
<script type="text/plain" id="licenses">{_bundled("licenses.txt")}</script>
</head>
<body>
<noscript><h1>{_plain(title)}</h1><ul>{listed}</ul>
<p>The timeline needs JavaScript. Open this file in a browser.</p></noscript>
<script type="application/octet-stream" id="trace">""".encode()
        self._end = b"</script>\n</body>\n</html>\n"

    def size_with(self, data: int) -> int:
        return len(self._start) + (data + 2) // 3 * 4 + len(self._end)

    def room_within(self, size: int) -> int:
        return (size - self.size_with(0)) // 4 * 3

    def with_data(self, data: bytes) -> bytes:
        return self._start + b64encode(data) + self._end
