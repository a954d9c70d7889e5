"""Zip and tar archives, which are unpacked and then read as a folder.

Only plain files are made, so no link or device, and no name leaves the folder.
"""

import copy
import errno
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

from traceglass.formats._compression import DamagedStreamError, decompress
from traceglass.formats._input import Input, damage_of
from traceglass.model.errors import InputError

MAX_MEMBERS = 100_000

_PIECE_BYTES = 1 << 20
_MAX_TAR_HEADER_BYTES = 4 << 20
# What the libraries raise for a damaged archive, besides their own errors.
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, DamagedStreamError),
    *(EOFError, RuntimeError, ValueError, OverflowError, IndexError, OSError),
)
# A name can cause these, and an offset the last. Any other is the disk's fault.
_CAUSED_BY_CONTENT = (errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL)


def is_archive(source: Input) -> bool:
    return source.head.startswith(b"PK\x03\x04") or source.head[257:263] in (b"ustar\0", b"ustar ")


def extract(source: Input, folder: Path) -> list[str]:
    """Unpacks all that can be; returns what was wrong with the rest."""
    extraction = _Extraction(source, folder)
    extraction.add_zip() if source.head.startswith(b"PK\x03\x04") else extraction.add_tar()
    return extraction.problems + list(filter(None, [damage_of(source)]))


def _cause(error: Exception) -> str:
    if not isinstance(error, OSError) or not error.errno:
        return str(error) or "it is cut short"
    if error.errno not in _CAUSED_BY_CONTENT:
        raise error
    return str(error.strerror)


def _pieces(member: IO[bytes], size: int = _PIECE_BYTES) -> Iterator[bytes]:
    with member:
        yield from iter(partial(member.read1, size), b"")  # type: ignore[attr-defined]


def _zip_pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    # zipfile limits the output of deflate alone. A few kilobytes of bzip2 may hold gigabytes.
    if member.compress_type == zipfile.ZIP_BZIP2:
        packed = copy.copy(member)
        packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
        del packed.CRC  # which is that of the content; bzip2 has its own
        return decompress("bzip2", _pieces(archive.open(packed)))
    is_lzma = member.compress_type == zipfile.ZIP_LZMA
    return _pieces(archive.open(member), 4096 if is_lzma else _PIECE_BYTES)


class _TarBytes(io.FileIO):
    """tarfile reads a long name or an extended header at once, whatever size it declares."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= _MAX_TAR_HEADER_BYTES:
            raise tarfile.ReadError(f"at byte {self.tell()}, a header gives its size as {size}")
        return super().read(size)


class _Extraction:
    def __init__(self, source: Input, folder: Path) -> None:
        self.problems: list[str] = []
        self._path, self._folder = source.plain_path(), folder
        self._allowance = source._allowance
        source._credit_size()

    def add_zip(self) -> None:
        try:
            archive = zipfile.ZipFile(self._path)
        except _DAMAGE as error:
            raise InputError(
                f"the zip archive is cut short or damaged ({_cause(error)}). `zip -FF` may mend it"
            ) from None
        with archive:
            members = [m for m in archive.infolist() if not m.filename.startswith("__MACOSX/")]
            self._check_count(len(members))
            self._allowance.check(sum(member.file_size for member in members))
            for member in members:
                try:
                    if not member.filename.endswith("/"):
                        pieces = self._allowance.spent_on(_zip_pieces(archive, member))
                        self._write(member.filename, pieces)
                except _DAMAGE as error:
                    self.problems.append(f"{member.filename} in the zip archive: {_cause(error)}")

    def add_tar(self) -> None:
        try:
            with _TarBytes(self._path) as file, tarfile.open(fileobj=file, mode="r:") as archive:
                for count, member in enumerate(archive, 1):
                    self._check_count(count)
                    if member.size < 0:  # tarfile would go back, and round in a circle
                        raise tarfile.ReadError("a member has a negative size")
                    if member.isfile():
                        self._add_tar_member(archive, member)
                file.seek(archive.offset)
                if any(file.read(tarfile.BLOCKSIZE)):
                    raise tarfile.ReadError("a header is cut short or damaged")
        except _DAMAGE as error:
            self.problems.append(f"the rest of the tar archive: {_cause(error)}")

    def _add_tar_member(self, archive: tarfile.TarFile, member: tarfile.TarInfo) -> None:
        if member.issparse():
            self._allowance.spend(member.size)
        else:  # one that is cut short keeps all it has
            member = copy.copy(member)
            member.size = min(member.size, max(self._path.stat().st_size - member.offset_data, 0))
        try:
            if content := archive.extractfile(member):
                self._write(member.name, _pieces(content))
        except (OSError, ValueError) as error:
            self.problems.append(f"{member.name} in the tar archive: {_cause(error)}")

    def _check_count(self, count: int) -> None:
        if count > MAX_MEMBERS:
            raise InputError(f"it holds more than {MAX_MEMBERS:,} files, which is the limit")

    def _write(self, name: str, pieces: Iterator[bytes]) -> None:
        steps = [step for step in name.split("/") if step not in ("", ".", "..")]
        if not 0 < len(steps) <= 100:
            raise ValueError("its name is empty, or more than 100 folders deep")
        target = self._folder.joinpath(*steps)
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            file.writelines(pieces)
