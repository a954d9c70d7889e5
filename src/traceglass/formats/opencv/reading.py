"""Feeding the files of one process to the native decoder."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from traceglass import _native
from traceglass.formats._builder import Builder
from traceglass.formats._input import Input, damage_of
from traceglass.formats._registry import companions_of
from traceglass.formats._text import plain_pieces, plain_text, refusing_endless_lines
from traceglass.formats.opencv import files
from traceglass.model.errors import InputError

_PIECE_BYTES = 1 << 20


def make_process(builder: Builder, file_name: str) -> _native.OpenCvProcess:
    return _native.OpenCvProcess(builder._native, _printable(files.prefix_of(Path(file_name).name)))


def read_files(
    source: Input, builder: Builder, process: _native.OpenCvProcess, *, is_fork: bool = False
) -> None:
    """Reads a main file with its thread files, or one thread file with its main file's names.

    A forked child lists the threads of its parent, and has written nothing for most of them.
    """
    if source.is_folder:
        raise InputError("it is a folder; name the main file in it")
    plain = {source.name: _plain_path(source)}
    if main := files.main_file_of(source):
        _feed(process.survey, _unpacked([main], source, builder))
    else:
        threads = _unpacked(_thread_files(source, plain[source.name], builder), source, builder)
        for name in (name for name, path in threads.items() if not is_fork and _is_bare(path)):
            message = "A thread's file has no regions, because the program did not exit cleanly"
            builder.report("empty_thread_file", "warning", message, place=_printable(name))
        plain |= threads
    _feed(process.survey, plain)
    _feed(process.read, plain, source)
    process.finish()


def _plain_path(source: Input) -> Path:
    """Each file is read twice."""
    _ = source.head
    return source.plain_path() if source._is_stored_plain else source._copy_of(source._lines())


def _thread_files(main: Input, content: Path, builder: Builder) -> Iterator[Path]:
    listed = files.listed_names(_pieces(content))
    found = {name: main.path and files.find_beside(main.path, name) for name in listed}
    for name, path in found.items():
        if path is None:
            message = "A thread's file is not beside the main file, so its regions are missing"
            builder.report("missing_thread_file", "warning", message, place=_printable(name))
        elif path != main.path:
            yield path
    for path in companions_of(main.path) if main.path else ():
        if path not in found.values():
            message = "A thread's file is not in the main file's list, so it is an older run's"
            builder.report("unlisted_thread_file", "info", message, place=_printable(path.name))


def _unpacked(paths: Iterable[Path], like: Input, builder: Builder) -> dict[str, Path]:
    plain = {}
    for path in paths:
        file, place = like._other(path, path.name), _printable(path.name)
        try:
            plain[path.name] = _plain_path(file)
        except InputError as error:
            message = f"A file of the trace cannot be read: {error}"
            builder.report("unreadable_file", "warning", message, place=place)
        if damage := damage_of(file):
            message = f"{damage}; what came before was read"
            builder.report("damaged_compression", "warning", message, place=place)
    return plain


def _is_bare(path: Path) -> bool:
    """OpenCV makes a thread's file at its first region, so one with none has lost them."""
    with path.open("rb") as file:
        lines = plain_text(file.read(4096)).splitlines()
    return all(line.startswith(b"#") for line in lines if line.strip())


def _feed(
    make_decoder: Callable[[str], _native.Decoder],
    plain: dict[str, Path],
    shown_as: Input | None = None,
) -> None:
    done, total = 0, sum(path.stat().st_size for path in plain.values())
    for name, path in plain.items():
        decoder = make_decoder(_printable(name))
        for piece in _pieces(path):
            decoder.feed(piece)
            done += len(piece)
            if shown_as:
                shown_as._progress(f"Reading {shown_as.name}", done, total)
        decoder.finish()


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        pieces = plain_pieces(iter(partial(file.read, _PIECE_BYTES), b""))
        yield from refusing_endless_lines(pieces, allows_holes=True)


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()
