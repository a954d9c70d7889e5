"""A trace.dat of a simulated machine, in which an interrupt makes a real-time thread late."""

from pathlib import Path

from traceglass.demos._kernel_machine import write_trace


def make(folder: Path) -> Path:
    return write_trace(folder / "trace.dat", 60_000, mishaps=True)
