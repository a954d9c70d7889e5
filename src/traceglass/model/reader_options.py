from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class ReaderOptions:
    """What the user tells the readers. Unlike a selection, a change to these needs a new import."""

    elf: Path | None = None
    time_unit: str | None = None
    clock_period: str | None = None
    rows: str = "core"
    label: str = "mnemonic"
    inline_frames: bool = False
    encoding: str | None = None


NO_READER_OPTIONS = ReaderOptions()
