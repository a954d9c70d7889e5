"""Zip and tar archives, which are unpacked and then read as a folder."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path

from traceglass.formats._compression import refuse_bomb
from traceglass.formats._input import Input, damage_of
from traceglass.model.errors import InputError

_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError)


def is_archive(source: Input) -> bool:
    return source.head.startswith(b"PK\x03\x04") or source.head[257:263] in (b"ustar\0", b"ustar ")


def extract(source: Input, folder: Path) -> list[str]:
    """Unpacks all that can be; returns what was wrong with the rest."""
    unpack = _extract_zip if source.head.startswith(b"PK\x03\x04") else _extract_tar
    return unpack(source.plain_path(), folder) + list(filter(None, [damage_of(source)]))


def _extract_zip(path: Path, folder: Path) -> list[str]:
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise InputError(
            f"the zip archive is cut short or damaged ({error}). `zip -FF` may mend it"
        ) from None
    problems = []
    with archive:
        members = [m for m in archive.infolist() if not m.filename.startswith("__MACOSX/")]
        refuse_bomb(path.stat().st_size, sum(member.file_size for member in members))
        for member in members:
            try:
                archive.extract(member, folder)  # it keeps names inside the folder
            except _ZIP_DAMAGE as error:
                if getattr(error, "errno", None):  # the disk's fault; bzip2's errors have no number
                    raise
                problems.append(f"{member.filename} in the zip archive: {error}")
    return problems


def _extract_tar(path: Path, folder: Path) -> list[str]:
    """Plain files only: no link or device is made, and no name leaves the folder."""
    try:
        with tarfile.open(path, "r:") as archive:
            for member in archive:
                steps = [step for step in member.name.split("/") if step not in ("", ".", "..")]
                if steps and member.isfile() and (content := archive.extractfile(member)):
                    refuse_bomb(path.stat().st_size, member.size)
                    target = folder.joinpath(*steps)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as file:
                        shutil.copyfileobj(content, file)
    except tarfile.TarError as error:
        return [f"the rest of the tar archive: {error}"]
    return []
