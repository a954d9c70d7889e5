"""The cuts that only an export makes. Those by time and track are the timeline's."""

import fnmatch
import re
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Cuts:
    names: tuple[str, ...] = ()
    min_duration: int = 0
    tables: tuple[str, ...] = ()
    begins: tuple[int, int] | None = None
    """For one part of several: the rows that begin in this range."""

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        # A name such as `operator[]` or `f[int]` also stands for itself.
        spellings = (s for name in self.names for s in (fnmatch.translate(name), re.escape(name)))
        return re.compile("|".join(spellings), re.IGNORECASE)

    def keeps_name(self, name: str) -> bool:
        return not self.names or self._pattern.fullmatch(name) is not None

    def keeps_table(self, table: str) -> bool:
        return not self.tables or table in self.tables or public_name(table) in self.tables


def public_name(table: str) -> str:
    """A typed table A_raw_B lies behind the view A_B."""
    return table.replace("_raw_", "_")
