from pathlib import Path
from typing import NamedTuple

import pytest
from support import write
from viewer.fixtures import serve, view  # noqa: F401

from riscv import logs, toolchain


class Workload(NamedTuple):
    elf: Path
    steps: list[toolchain.Step]
    log: Path


@pytest.fixture(scope="session")
def workload(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workload")
    elf = toolchain.build(folder / "workload.elf")
    steps = toolchain.execute(elf)
    return Workload(elf, steps, write(folder / "trace_core_00_0.log", logs.ri5cy(steps)))


@pytest.fixture(scope="session")
def radar(tmp_path_factory):
    """The logs of the demo's four cores."""
    from traceglass.demos.riscv import write_logs

    return write_logs(tmp_path_factory.mktemp("radar"))
