from dataclasses import dataclass
from typing import Literal

Severity = Literal["info", "warning", "error"]
SEVERITIES_WORST_FIRST: tuple[Severity, ...] = ("error", "warning", "info")


@dataclass(frozen=True)
class Diagnostic:
    """One kind of damage in a trace, or one assumption made in reading it."""

    code: str
    severity: Severity
    count: int
    message: str
    source_id: int = 0
