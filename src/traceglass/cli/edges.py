"""What the analyses do with a span that crosses an edge of the selected range."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cyclopts import Parameter

if TYPE_CHECKING:
    from traceglass.analysis.scope import Scope
    from traceglass.store.timeline import Timeline


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Edges:
    strict: bool = False
    """Count only spans wholly between --start and --end, and not all that touch that range."""

    clip: bool = False
    """Count only the time between --start and --end."""

    def scope(self, timeline: Timeline) -> Scope:
        from traceglass.analysis.scope import make_scope

        return make_scope(timeline, strict=self.strict, clip=self.clip)


DEFAULT_EDGES = Edges()
