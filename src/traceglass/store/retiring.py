"""Removing the segments that a followed source has replaced, once nobody can be reading them."""

import gc
import shutil
import time
import weakref
from pathlib import Path

from traceglass.store.manifest import Segment

_COLLECTING_SECONDS = 30


class Retired:
    """A reader holds a segment's files by holding the `Segment`, as each timeline does."""

    def __init__(self) -> None:
        self._segments: dict[Path, weakref.ref[Segment]] = {}
        self._last_collection = time.monotonic()

    def add(self, segment: Segment) -> None:
        self._segments[segment.folder] = weakref.ref(segment)

    def remove_unused(self) -> None:
        if self._segments and time.monotonic() - self._last_collection > _COLLECTING_SECONDS:
            gc.collect()  # an old timeline may be in a cycle, and the command seldom collects
            self._last_collection = time.monotonic()
        for folder in [folder for folder, held in self._segments.items() if held() is None]:
            del self._segments[folder]
            shutil.rmtree(folder, ignore_errors=True)
