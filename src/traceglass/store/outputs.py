"""Files and folders that appear whole or not at all, and never in the place of an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from traceglass.formats._registry import companions_of
from traceglass.model.errors import UsageError
from traceglass.model.paths import user_path
from traceglass.store.manifest import is_store
from traceglass.store.staging import Staging


def input_paths(*typed: str | os.PathLike[str] | None) -> list[Path]:
    """The files and folders among a command's inputs, which no output may replace."""
    return [user_path(each).absolute() for each in typed if each and each != "-"]


def check_name(path: Path) -> None:
    if not os.path.isdir(path.absolute().parent):  # noqa: PTH112 - it never raises
        raise UsageError(f"{path}: there is no folder {path.parent}. Make it, or choose another")
    if path.name in ("", ".."):
        raise UsageError(f"{path}: the output needs a name of its own, such as {path / 'export'}")


def check_places(
    places: Iterable[Path], inputs: Iterable[Path], *, overwrite: bool, is_folder: bool = False
) -> None:
    """Refuses those that are taken. An empty folder is free for a folder."""
    present = filter(os.path.exists, inputs)
    read = [_real(file) for each in present for file in (each, *companions_of(each))]
    for place in places:
        check_name(place)
        with writing(place):
            real, exists = _real(place), os.path.lexists(place)
            for each in read:
                is_within = each in real.parents and (exists or is_store(each))
                if each.is_relative_to(real) or is_within:
                    raise UsageError(f"{place} is an input, or part of one. Choose another name")
            if not exists or (is_folder and _is_real_folder(place) and not any(place.iterdir())):
                continue
            if not (_is_real_folder(place) if is_folder else place.is_file()):
                kind = "folder" if is_folder else "file"
                raise UsageError(f"{place} exists and is not a {kind}. Choose another name")
        if not overwrite:
            raise UsageError(f"{place} exists. Choose another name, or replace it with --overwrite")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise UsageError(f"{path}: cannot write it: {cause}. Choose another place") from None


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A hidden folder beside the output, which goes with all that is left in it."""
    with writing(path), closing(Staging(path.absolute().parent)) as staging:
        yield staging.path
