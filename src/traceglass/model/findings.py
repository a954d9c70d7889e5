from dataclasses import asdict, dataclass, field
from typing import Any

from traceglass.model.diagnostics import Severity


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One conclusion about the traced program. Damage to the trace is a Diagnostic instead."""

    kind: str
    subject: str
    """What it is about, by the name that it has in the trace."""
    severity: Severity
    message: str
    advice: str = ""
    evidence: dict[str, Any] = field(default_factory=dict)
    """The figures behind the message, as values that JSON can hold."""
    ts: int | None = None
    dur: int | None = None
    source_id: int = 0

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
