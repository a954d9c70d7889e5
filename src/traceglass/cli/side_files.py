"""Files that a verb writes beside what it prints. Each run replaces them, as a CI job expects."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from traceglass.model.errors import UsageError
from traceglass.model.paths import user_path
from traceglass.store.outputs import check_places, input_paths, writing


def side_files(typed: Mapping[str, str | None], inputs: Iterable[str | None]) -> dict[str, Path]:
    """Those that were asked for, by option. Call it before the work, so that it fails at once."""
    files = {option: user_path(name) for option, name in typed.items() if name}
    if len(set(map(os.path.realpath, files.values()))) < len(files):
        raise UsageError(f"--{' and --'.join(files)} name one file. Give each its own")
    for path in files.values():
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
    check_places(files.values(), input_paths(*inputs), overwrite=True)
    return files


def write_side_file(path: Path, text: str) -> None:
    with writing(path):
        path.write_text(text, encoding="utf-8")
