"""A pipe as a growing file, which any format that can follow a file can then follow."""

import os
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from traceglass.model.errors import InputError
from traceglass.store.staging import Staging


class Spool:
    def __init__(self, pipe: Path | None) -> None:
        """None stands for standard input."""
        self._folder = Staging(Path(tempfile.gettempdir()))
        self.path = self._folder.path / "pipe"
        self.name = str(pipe or "standard input")
        self.ended = threading.Event()
        try:
            source = os.open(pipe, os.O_RDONLY) if pipe else os.dup(0)
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror}") from None
        copy = os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o600)
        threading.Thread(target=self._copy, args=(source, copy), daemon=True).start()

    def close(self) -> None:
        self._folder.close()

    def _copy(self, source: int, copy: int) -> None:
        with suppress(OSError):
            while piece := os.read(source, 1 << 20):
                while piece:
                    piece = piece[os.write(copy, piece) :]
        os.close(source)
        os.close(copy)
        self.ended.set()
