"""A small RV32IM core that logs as RI5CY does, for the demo and the benchmark.

The instructions and values are those of a real run of radar.c. The cycles follow a simple model.
"""

import operator
import struct
from collections.abc import Callable, Iterator
from pathlib import Path

ELF = Path(__file__).with_name("radar.elf")
HEADER = "                Time          Cycles PC       Instr    Mnemonic\n"
_PERIOD_PS = 10_000
_MEMORY_BYTES = 1 << 16
_MASK = 2**32 - 1
_WFI = 0x10500073


def _signed(value: int, bits: int = 32) -> int:
    return value - (value >> (bits - 1) << bits)


# By funct7 and funct3. Those with an immediate share them.
_OPERATIONS: dict[tuple[int, int], tuple[str, Callable[[int, int], int]]] = {
    (0, 0): ("add", operator.add),
    (32, 0): ("sub", operator.sub),
    (0, 1): ("sll", lambda a, b: a << (b & 31)),
    (0, 2): ("slt", lambda a, b: int(_signed(a) < _signed(b))),
    (0, 4): ("xor", operator.xor),
    (0, 5): ("srl", lambda a, b: a >> (b & 31)),
    (32, 5): ("sra", lambda a, b: _signed(a) >> (b & 31)),
    (0, 6): ("or", operator.or_),
    (0, 7): ("and", operator.and_),
    (1, 0): ("mul", operator.mul),
    (1, 4): ("div", lambda a, b: int(_signed(a) / _signed(b))),
}
_BRANCHES: dict[int, tuple[str, Callable[[int, int], bool]]] = {
    0: ("beq", operator.eq),
    1: ("bne", operator.ne),
    4: ("blt", lambda a, b: _signed(a) < _signed(b)),
    5: ("bge", lambda a, b: _signed(a) >= _signed(b)),
    6: ("bltu", operator.lt),
    7: ("bgeu", operator.ge),
}
_LOADS = {1: ("lh", "<h"), 2: ("lw", "<i")}


def log_line(cycle: int, tail: str) -> str:
    return f"{cycle * _PERIOD_PS:20} {cycle:15} {tail}\n"


class Core:
    def __init__(self, number: int) -> None:
        elf = ELF.read_bytes()
        self._pc, table = struct.unpack_from("<II", elf, 24)
        segments = (struct.unpack_from("<5I", elf, table + 32 * i) for i in range(elf[44]))
        _, offset, self._base, _, size = next(each for each in segments if each[0] == 1)
        self._memory = bytearray(elf[offset : offset + size].ljust(_MEMORY_BYTES, b"\0"))
        self._x = [0] * 32
        self._x[2], self._x[10] = self._base + _MEMORY_BYTES - 16, number
        self.cycle = 12 + 3 * number

    def sweep(self) -> Iterator[tuple[int, str]]:
        """Runs up to the barrier. Gives each instruction's cycle, and its line from the PC on."""
        word = 0
        while word != _WFI:
            pc, cycle = self._pc, self.cycle
            word = self._word(pc)
            self._pc += 4
            self.cycle += 1
            mnemonic, operands, effects = self._execute(pc, word)
            yield cycle, f"{pc:08x} {word:08x} {mnemonic:16} {operands:19}{effects}"

    def _word(self, address: int) -> int:
        return int(struct.unpack_from("<I", self._memory, address - self._base)[0])

    def _read(self, register: int) -> str:
        return f" {f'x{register}':>3}:{self._x[register]:08x}" if register else ""

    def _write(self, register: int, value: int) -> str:
        if not register:
            return ""
        self._x[register] = value & _MASK
        return f" {f'x{register}':>3}={value & _MASK:08x}"

    def _jump(self, target: int, penalty: int) -> None:
        self._pc = target & _MASK
        self.cycle += penalty

    def _execute(self, pc: int, word: int) -> tuple[str, str, str]:
        opcode, rd, funct3 = word & 127, word >> 7 & 31, word >> 12 & 7
        rs1, rs2, funct7 = word >> 15 & 31, word >> 20 & 31, word >> 25
        a, b, immediate = self._x[rs1], self._x[rs2], _signed(word >> 20, 12)
        read = self._read(rs1)
        if opcode == 0x13:
            name, operation = _OPERATIONS[funct7 if funct3 == 5 else 0, funct3]
            written = self._write(rd, operation(a, immediate & _MASK))
            shown = rs2 if funct3 in (1, 5) else immediate
            return f"{name}i", f"x{rd}, x{rs1}, {shown}", written + read
        if opcode == 0x33:
            name, operation = _OPERATIONS[funct7, funct3]
            self.cycle += 34 * (name == "div")
            read += self._read(rs2)
            return name, f"x{rd}, x{rs1}, x{rs2}", self._write(rd, operation(a, b)) + read
        if opcode == 0x03:
            (name, layout), address = _LOADS[funct3], a + immediate
            (value,) = struct.unpack_from(layout, self._memory, address - self._base)
            following = self._word(pc + 4)
            self.cycle += rd in (following >> 15 & 31, following >> 20 & 31)
            effects = f"{self._write(rd, value)}{read}  PA:{address:08x}"
            return name, f"x{rd}, {immediate}(x{rs1})", effects
        if opcode == 0x23:
            offset = _signed(funct7 << 5 | rd, 12)
            struct.pack_into("<I", self._memory, a + offset - self._base, b)
            return (
                "sw",
                f"x{rs2}, {offset}(x{rs1})",
                f"{self._read(rs2)}{read}  PA:{a + offset:08x}",
            )
        if opcode == 0x63:
            name, holds = _BRANCHES[funct3]
            offset = _signed(funct7 >> 6 << 12 | (rd & 1) << 11 | (funct7 & 63) << 5 | rd & 30, 13)
            if holds(a, b):
                self._jump(pc + offset, 2)
            return name, f"x{rs1}, x{rs2}, {offset}", read + self._read(rs2)
        if opcode == 0x6F:
            low = (rs2 & 1) << 11 | word >> 20 & 0x7FE
            offset = _signed(word >> 31 << 20 | word & 0xFF000 | low, 21)
            self._jump(pc + offset, 1)
            return "jal", f"x{rd}, {offset}", self._write(rd, pc + 4)
        if opcode == 0x67:
            self._jump(a + immediate, 1)
            return "jalr", f"x{rd}, x{rs1}, {immediate}", self._write(rd, pc + 4) + read
        if opcode in (0x37, 0x17):
            upper = word & ~0xFFF
            written = self._write(rd, upper + pc * (opcode == 0x17))
            return "lui" if opcode == 0x37 else "auipc", f"x{rd}, {upper:#x}", written
        assert word == _WFI, f"radar.elf has an instruction that is not simulated: {word:#x}"
        return "wfi", "", ""
