"""Finding the source files that an ELF names, on this machine."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

# An ELF or a store from someone else could name any file, so only what is plainly source is shown.
_SOURCE_SUFFIX = re.compile(r"\.([ch](c|h|pp|xx|\+\+)?|in[cl]|ipp|tcc|sx?|asm|rs|zig|adb)", re.I)
_MAX_BYTES = 16 << 20
_MAX_PARTS = 64


def _candidates(recorded: str, chosen: Sequence[Path], guessed: Sequence[Path]) -> Iterator[Path]:
    parts = PurePosixPath(recorded.replace("\\", "/").lstrip("/")).parts[-_MAX_PARTS:]

    def under(folders: Sequence[Path]) -> Iterator[Path]:
        # The longer the end of the path that matches, the surer it is the same file.
        for start in range(len(parts)):
            yield from (folder.joinpath(*parts[start:]) for folder in folders)

    yield from under(chosen)
    yield Path(recorded)
    yield from under(guessed)


def seek_source(recorded: str, chosen: Sequence[Path], elves: Sequence[Path]) -> Path | None:
    """It is sought in the `chosen` folders, where it was compiled, and near the ELF."""
    guessed = [folder for elf in elves for folder in (elf.parent, elf.parent.parent)] + [Path()]
    for path in _candidates(recorded, chosen, guessed):
        with suppress(OSError, ValueError, RuntimeError):
            if path.is_file() and _SOURCE_SUFFIX.fullmatch(path.resolve().suffix):
                return path
    return None


def read_lines(path: Path | None) -> list[str] | None:
    with suppress(OSError):
        if path and path.stat().st_size <= _MAX_BYTES:
            text = path.read_text("utf-8-sig", errors="replace")
            return text.expandtabs(4).removesuffix("\n").split("\n")
    return None
