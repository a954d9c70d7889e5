from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Clock:
    """How the stored ticks of a source become nanoseconds on the timeline."""

    domain: str = "unknown"
    tick: Fraction = Fraction(1)  # in nanoseconds
    origin: int | None = None  # the wall-clock time of tick 0, in nanoseconds since 1970
    offset: int | None = None  # None until the source has been placed among others

    def nanoseconds(self, ticks: int) -> int:
        return ticks * self.tick.numerator // self.tick.denominator + (self.offset or 0)

    def first_tick_from(self, nanoseconds: int | Fraction) -> int:
        """The earliest tick that is not before a time on the timeline."""
        return -(((self.offset or 0) - nanoseconds) * self.tick.denominator // self.tick.numerator)
