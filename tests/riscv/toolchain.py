"""Builds programs with Debian's RISC-V GCC, and steps through them in QEMU."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

PROGRAMS = Path(__file__).with_name("programs")
RV32 = ("-march=rv32imc", "-mabi=ilp32")
RV64 = ("-march=rv64imac", "-mabi=lp64")


class Step(NamedTuple):
    """One instruction that ran. Registers are numbers, each with its value."""

    pc: int
    word: int
    mnemonic: str
    operands: str = ""
    cycles: int = 1
    written: tuple[int, int] | None = None
    read: tuple[tuple[int, int], ...] = ()
    address: int | None = None


def tool(name, *arguments):
    if name in ("gcc", "objdump", "addr2line", "strip"):
        name = f"riscv64-linux-gnu-{name}"
    if (path := shutil.which(name)) is None:
        pytest.skip(f"{name} is not on PATH")
    done = subprocess.run([path, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def link(elf, *arguments):
    flags = ["-fno-pie", "-static", "-nostdlib", "-Wl,--no-warn-rwx-segments,--build-id=none"]
    tool("gcc", *flags, *arguments, "-o", elf)
    return elf


def build(elf, *flags, machine=RV32, source=PROGRAMS / "workload.c"):
    flags = flags or ("-O2", "-g")
    sections = ["-ffunction-sections", "-Wl,--gc-sections"]
    return link(elf, *machine, *sections, *flags, PROGRAMS / "start.S", source)


def assemble(elf, text, machine=("-march=rv32im_zicsr", "-mabi=ilp32")):
    source = elf.with_suffix(".S")
    source.write_text(f".globl _start\n{text}\n")
    return link(elf, *machine, "-g", "-Wl,-Ttext=0x1000,--no-relax", source)


def listing(elf):
    """Each instruction by its address, as objdump reads it."""
    text = tool("objdump", "-d", "-M", "no-aliases,numeric", elf)
    found = re.findall(r"(?m)^ *([\da-f]+):\t([\da-f]+) +\t(\S+)\t?(\S*)", text)
    return {int(pc, 16): Step(int(pc, 16), int(word, 16), *rest) for pc, word, *rest in found}


def _with_effects(step, before, after, next_pc):
    name = step.mnemonic.removeprefix("c.")
    registers = [int(number) for number in re.findall(r"\bx(\d+)", step.operands)]
    written = None
    if step.mnemonic in ("c.jal", "c.jalr"):
        written = 1
    elif registers and not re.fullmatch(r"s[bhwd](sp)?|b(eq|ne|lt|ge).*|jr", name):
        written = registers.pop(0)
    access = re.search(r"(-?\d+)\(x(\d+)\)", step.operands) if name != "jalr" else None
    return step._replace(
        cycles=35 if name.startswith("div") else 1 if 0 < next_pc - step.pc <= 4 else 3,
        written=(written, after[written]) if written else None,
        read=tuple((number, before[number]) for number in registers if number),
        address=access and before[int(access[2])] + int(access[1]),
    )


def execute(elf, bits=32):
    """The PCs and values are QEMU's. A division takes 35 cycles, and a jump 3."""
    log = elf.with_suffix(".qemu")
    tool(f"qemu-riscv{bits}", "-singlestep", "-d", "cpu,nochain", "-D", log, elf)
    states = [
        (int(state.split()[0], 16), [int(v, 16) for v in re.findall(r"x\d+/\w+ +(\w+)", state)])
        for state in re.split(r"(?m)^ pc +", log.read_text())[1:]
    ]
    code = listing(elf)
    steps = [
        _with_effects(code[pc], before, after, next_pc)
        for (pc, before), (next_pc, after) in zip(states, [*states[1:], states[-1]], strict=True)
    ]
    return [*steps[:-1], steps[-1]._replace(cycles=0)]


def chains(elf, pcs):
    """What addr2line says of each PC: (function, file, line), innermost first."""
    pcs = sorted(set(pcs))
    text = tool("addr2line", "-e", elf, "-a", "-f", "-i", "-C", *map(hex, pcs))
    found = {}
    for pc, block in zip(pcs, re.split(r"(?m)^0x\w+\n", text)[1:], strict=True):
        frames = re.findall(r"(.+)\n(.*):(\d+|\?).*\n", block)
        found[pc] = [(name, file, int(line.replace("?", "0"))) for name, file, line in frames]
    return found
