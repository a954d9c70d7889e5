"""Finding the files that make up the trace of one process."""

import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from traceglass.formats._input import Input
from traceglass.model.errors import InputError

_PACKED = ("", ".gz", ".xz", ".zst", ".bz2")
_EXTENSION = r"\.txt(?:\.gz|\.xz|\.zst|\.bz2)?"
_HEADER = re.compile(rb"^[ \t]*#description: OpenCV trace file\s", re.MULTILINE)
_FIRST_LINE = re.compile(rb'\s*(l,\d+,".*",\d+,".*",0x\w+|b(,\d+){4}(,\w+=\d+)*)\s')
_LISTING = re.compile(rb"#thread file: ([^\r\n\0]{1,1024})")
_LONGEST_LISTING = 1100


def is_trace_file(source: Input) -> bool:
    start = source._text_head[:4096]
    return bool(_HEADER.search(start) or _FIRST_LINE.match(start))


def prefix_of(name: str) -> str:
    """What OPENCV_TRACE_LOCATION ended with."""
    return re.sub(f"{_EXTENSION}$", "", name)


def listed_names(pieces: Iterator[bytes]) -> list[str]:
    """The thread files that a main file lists. Whatever folder it gives, they lie beside it."""
    listed: list[bytes] = []
    rest = b""
    for piece in pieces:
        lines, _, rest = (rest[-_LONGEST_LISTING:] + piece).rpartition(b"\n")
        listed += _LISTING.findall(lines)
    listed += _LISTING.findall(rest)
    names = (os.fsdecode(re.split(rb"[/\\]", path)[-1].rstrip()) for path in listed)
    return list(dict.fromkeys(filter(None, names)))


def find_beside(path: Path, name: str) -> Path | None:
    """The file of that name in the same folder, perhaps compressed since."""
    candidates = (path.parent / f"{name}{suffix}" for suffix in _PACKED)
    return next(filter(os.path.isfile, candidates), None)


def named_after(main: Path) -> list[Path]:
    """All files with a thread file's name for this prefix, which includes those of older runs."""
    pattern = re.compile(re.escape(prefix_of(main.name)) + r"-\d{3,}" + _EXTENSION)
    try:
        return sorted(path for path in main.parent.iterdir() if pattern.fullmatch(path.name))
    except OSError:
        return []


def main_file_of(source: Input) -> Path | None:
    """If this is a thread file, the main file beside it."""
    numbered = source.path and re.fullmatch(r"(.*)-\d{3,}" + _EXTENSION, source.path.name)
    if source.path and numbered and not _has_locations(source):
        return find_beside(source.path, f"{numbered[1]}.txt")
    return None


def _has_locations(source: Input) -> bool:
    return bool(re.search(rb"^[ \t]*(l,\d|#thread file: )", source._text_head, re.MULTILINE))


def _peek_at(path: Path) -> Input:
    return Input(path, path.name, Path(tempfile.gettempdir()))


def companions(path: Path) -> list[Path]:
    try:
        source = _peek_at(path)
        if not is_trace_file(source) or not _has_locations(source):
            return []
        listed = (find_beside(path, name) for name in listed_names(source._lines()))
        # With the prefixes `run` and `run-123`, the second's main file is named like a thread's.
        others = (each for each in named_after(path) if not _has_locations(_peek_at(each)))
        return [each for each in dict.fromkeys([*listed, *others]) if each and each != path]
    except InputError:  # reading the file will say what is wrong with it
        return []
