"""A running program, whatever protocol it speaks."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from traceglass.model.errors import UsageError

_DISCOVERY_SECONDS = 1
_ON, _SKIP_NESTED = 1, 4
STATUS_NAMES = {
    0: "off",
    1: "on",
    3: "forced",
    4: "off, skips nested",
    5: "on, skips nested",
    7: "forced, skips nested",
}


@dataclass(frozen=True)
class Site:
    id: int
    name: str
    status: str
    category: str
    file: str
    line: int


class Ending(NamedTuple):
    cause: str  # empty when the client asked for it
    is_complete: bool  # whether all that was recorded has arrived


class FrameTimes(NamedTuple):
    """In nanoseconds."""

    mean: int
    max: int


class Program(ABC):
    name: str
    suffix = ".tgr"
    streams = True
    """Whether records arrive during a capture, and not all at its end."""
    is_recording = False
    """Known only of a program that does not stream, whose records a capture takes away."""
    clock: int | None = None
    """The time, on the program's clock, up to which its records have arrived."""
    ending: Ending | None = None
    """Why the capture is over; None until it is."""

    @abstractmethod
    def sites(self) -> list[Site]: ...

    def discover_sites(self) -> list[Site]:
        """A program learns of a call site by reaching it while recording, so it records briefly."""
        end = time.monotonic() + _DISCOVERY_SECONDS
        for _ in self.capture(lambda: time.monotonic() > end, past=False):
            pass
        return self.sites()

    def frame_times(self) -> FrameTimes | None:
        """Those since the previous call, if the program keeps them by itself."""
        return None

    @abstractmethod
    def switch_site(self, site: int, status: int) -> None: ...

    @abstractmethod
    def switch(self, pattern: str, status: int) -> int:
        """Gives a status to the call sites that match. Returns how many do so far."""

    @abstractmethod
    def capture(self, should_stop: Callable[[], bool], *, past: bool = True) -> Iterator[bytes]:
        """Starts a capture and gives its bytes, empty ones while it waits, until it has ended.

        `past` includes what the program had recorded by itself before.
        """

    @abstractmethod
    def close(self) -> None: ...


def parse_switches(text: str) -> list[tuple[str, int]]:
    """Patterns with their statuses, from the syntax of TRACEGLASS_SITES."""
    switches = []
    for entry in text.split(","):
        pattern = entry.removeprefix("-").removesuffix("/")
        if not pattern:
            raise UsageError(f"--sites {text!r} has an empty pattern. Write it as in '-*,decode*'")
        status = (0 if entry.startswith("-") else _ON) | (_SKIP_NESTED * entry.endswith("/"))
        switches.append((pattern, status))
    return switches
