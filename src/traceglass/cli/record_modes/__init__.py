"""What `record` can trace besides the program's own marks: a dataclass of options for each."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from traceglass.recorder.launcher import Launch


class Mode(Protocol):
    def applied(self, plan: Launch) -> AbstractContextManager[None]:
        """Changes the plan if the mode was asked for. The program runs inside the block."""
