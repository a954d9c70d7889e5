"""Four RISC-V cores with an uneven split of their work, and a division in a hot loop."""

import shutil
from pathlib import Path

from traceglass.demos._riscv import ELF, HEADER, Core, log_line
from traceglass.model.reader_options import ReaderOptions
from traceglass.store.saving import save
from traceglass.store.session import OpenOptions, Session

_CORES, _SWEEPS = 4, 2


def write_logs(folder: Path) -> Path:
    cores = [Core(number) for number in range(_CORES)]
    logs = [[HEADER] for _ in cores]
    for _ in range(_SWEEPS):
        for core, log in zip(cores, logs, strict=True):
            log += (log_line(*line) for line in core.sweep())
        released = max(core.cycle for core in cores) + 6
        for core in cores:
            core.cycle = released
    (run := folder / "radar").mkdir()
    for number, log in enumerate(logs):
        (run / f"trace_core_00_{number}.log").write_text("".join(log))
    return run


def make(folder: Path) -> Path:
    """A store, because the logs alone would not bring their ELF along."""
    (folder / "sources").mkdir()
    shutil.copy(ELF.with_suffix(".c"), folder / "sources")
    options = OpenOptions(workspace=folder, reader=ReaderOptions(elf=ELF))
    session = Session([write_logs(folder)], options)
    try:
        save(session.timeline, folder / "radar.tg", overwrite=False)
    finally:
        session.close()
    return folder / "radar.tg"
