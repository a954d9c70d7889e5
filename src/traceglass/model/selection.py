from collections.abc import Mapping
from dataclasses import dataclass, field

from traceglass.model.times import parse_duration, parse_landmark, resolve_time


@dataclass(frozen=True)
class Selection:
    """The part of some traces that the user wants, and how they line up. It needs no new import."""

    start: int | str | None = None
    end: int | str | None = None
    tracks: tuple[str, ...] = ()
    offsets: Mapping[int | str, int | str] = field(default_factory=dict)  # by source name or id

    def validate(self) -> None:
        """Raises for a mistyped time now, and not after a long import."""
        for time in (self.start, self.end):
            if time is not None and not parse_landmark(time):
                resolve_time(time, 0, 0)
        for offset in self.offsets.values():
            parse_duration(offset)
