"""One capture, from a program to a file."""

from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path

from traceglass.live.capture_file import CaptureFile, RecordingFile
from traceglass.live.program import Ending, Program
from traceglass.model.errors import InputError, StoreError


def capture_to(
    program: Program, path: Path, should_stop: Callable[[], bool], *, past: bool = True
) -> Generator[int, None, None]:
    """Runs a capture, and gives the size of the file many times a second. However it ends, the file
    keeps what arrived, and `program.ending` says why it ended."""
    pieces = program.capture(should_stop, past=past)
    try:
        with closing((RecordingFile if program.streams else CaptureFile)(path)) as file:
            try:
                for piece in pieces:
                    file.write(piece)
                    yield file.size
            except InputError as error:
                program.ending = Ending(str(error), False)
            finally:
                program.ending = program.ending or Ending("it was interrupted", False)
                if not program.ending.is_complete:
                    file.mark_incomplete(program.ending.cause)
    except OSError as error:
        raise StoreError(
            f"{path}: {error.strerror}. Free some space there, or choose another place"
        ) from None
    if not file.size:
        if path.is_file():
            path.unlink()
        raise InputError(f"{program.name}: nothing was captured: {program.ending.cause}")
    yield file.size
