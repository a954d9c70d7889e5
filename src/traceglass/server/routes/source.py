"""Source text. A trace may name any file, so only the folders that the user named are read."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from traceglass.model.cancelling import raise_if_cancelled
from traceglass.server.calls import Call, integer, route

_LINES_AROUND = 400
_LONGEST_LINE = 1000
_LARGEST_FILE = 32 << 20
_MOST_FOLDERS_SEARCHED = 50_000


def _inside(folder: Path, path: Path) -> Path | None:
    with suppress(OSError, ValueError, RuntimeError):
        real = path.resolve()
        if real.is_relative_to(folder) and real.is_file():
            return real
    return None


def _shared_ending(path: Path, parts: Sequence[str]) -> int:
    pairs = zip(reversed(path.parts), reversed(parts), strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), len(parts))


def _search(folder: Path, name: str) -> list[Path]:
    found = []
    for _, (parent, children, files) in zip(
        range(_MOST_FOLDERS_SEARCHED), os.walk(folder), strict=False
    ):
        raise_if_cancelled()
        children[:] = sorted(child for child in children if not child.startswith("."))
        if name in files and (path := _inside(folder, Path(parent, name))):
            found.append(path)
    return found


def find_source(folders: Sequence[Path], recorded: str) -> Path | None:
    """The file whose path ends most like the recorded one, which may be of another machine."""
    parts = [part for part in re.split(r"[/\\]", recorded) if part not in ("", ".", "..")][-64:]
    if not parts:
        return None
    for skipped in range(max(len(parts) - 1, 1)):
        for folder in folders:
            if path := _inside(folder, folder.joinpath(*parts[skipped:])):
                return path
    named = [path for folder in folders for path in _search(folder, parts[-1])]
    return max(
        named, key=lambda path: (_shared_ending(path, parts), -len(path.parts)), default=None
    )


def _source(call: Call) -> object:
    folders = call.session.source_folders
    first = max(1, integer(call.given, "line", 1) - _LINES_AROUND)
    reply = {"folders": list(map(str, folders)), "path": None, "first": first, "lines": []}
    if path := find_source(folders, str(call.given.get("file", ""))):
        with suppress(OSError), path.open("rb") as file:
            lines = file.read(_LARGEST_FILE).removeprefix(b"\xef\xbb\xbf").splitlines()
            shown = lines[first - 1 : first + 2 * _LINES_AROUND]
            texts = [line[:_LONGEST_LINE].decode(errors="replace") for line in shown]
            return reply | {"path": str(path), "lines": texts}
    return reply


ROUTES = [route("POST", "source", _source)]
