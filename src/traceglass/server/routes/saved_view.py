"""Remembers how the user left each trace, in the cache: a browser's storage goes by port."""

import hashlib
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from traceglass.server.calls import Call, route
from traceglass.store.cache import cache_folder

_MOST_KEPT = 1000


def _file(call: Call) -> Path | None:
    """Named after what the trace holds, so that it may be moved or imported again."""
    folder = cache_folder()
    if folder == Path(tempfile.gettempdir()):  # where anyone could plant one
        return None
    identity = [
        (s.name, s.time_range(), [(table, s.row_count(table)) for table in sorted(s.tables)])
        for s in call.timeline.sources
    ]
    return folder / "views" / hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]


def _load(call: Call) -> object:
    with suppress(OSError):
        if file := _file(call):
            return {"view": file.read_text("ascii", errors="replace")}
    return {"view": ""}


def _save(call: Call) -> object:
    with suppress(OSError):  # the address still holds the view
        if file := _file(call):
            file.parent.mkdir(exist_ok=True)
            if not file.exists():
                for old in sorted(file.parent.iterdir(), key=_age)[_MOST_KEPT:]:
                    old.unlink()
            draft = file.with_suffix(f".{secrets.token_hex(4)}")
            draft.write_text(str(call.given.get("view", "")), "ascii", errors="replace")
            draft.replace(file)
    return {}


def _age(file: Path) -> float:
    return -file.stat().st_mtime


ROUTES = [route("GET", "saved-view", _load), route("POST", "saved-view", _save)]
