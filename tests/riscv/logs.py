"""Writes one run in the layout of each simulator."""

from itertools import accumulate

PERIOD_PS = 10_000
FIRST_CYCLE = 20


def timed(steps, first=FIRST_CYCLE):
    return zip(accumulate((step.cycles for step in steps), initial=first), steps, strict=False)


def _effects(step, prefix=""):
    written = [f"x{step.written[0]}={prefix}{step.written[1]:08x}"] if step.written else []
    read = [f"x{number}:{prefix}{value:08x}" for number, value in step.read]
    address = [] if step.address is None else [f" PA:{prefix}{step.address:08x}"]
    return "".join(f" {effect:>12}" for effect in written + read + address)


def _text(step):
    return f"{step.mnemonic:16} {step.operands.replace(',', ', '):19}"


def ri5cy(steps, period=PERIOD_PS, first=FIRST_CYCLE, unit=""):
    header = "                Time          Cycles PC       Instr    Mnemonic\n"
    return header + "".join(
        f"{cycle * period:20}{unit} {cycle:15} {s.pc:08x} {s.word:08x} {_text(s)}{_effects(s)}\n"
        for cycle, s in timed(steps, first)
    )


def cv32e40p(steps):
    header = "            Time           Cycle PC       Instr    Ctx Decoded instruction\n"
    return header + "".join(
        f"{cycle * 10:9}.000 ns {cycle:15} {s.pc:08x} {s.word:08x}     {_text(s)}{_effects(s)}"
        + (f" {cycle + 34:15} {cycle * 10 + 340}.000 ns\n" if s.mnemonic == "div" else "\n")
        for cycle, s in timed(steps)
    )


def ibex(steps):
    header = "Time\tCycle\tPC\tInsn\tDecoded instruction\tRegister and memory contents\n"
    return header + "".join(
        f"{cycle * PERIOD_PS:15}\t{cycle:10}\t{s.pc:08x}\t{s.word:0{8 if s.word & 3 == 3 else 4}x}"
        f"\t{s.mnemonic}\t{s.operands}\t{_effects(s, '0x')}\n"
        for cycle, s in timed(steps)
    )


def _gvsoc_operands(step):
    """It names the link register of every jump."""
    link = {"c.j": "0, ", "c.jr": "0, ", "c.jal": "ra, ", "c.jalr": "ra, "}.get(step.mnemonic, "")
    operands = step.operands.split(",")
    if step.mnemonic in ("jal", "c.j", "c.jal"):
        operands[-1] = str(int(operands[-1], 16) - step.pc)
    return link + ", ".join(operands)


def gvsoc_lines(steps, core="pe0", colour=True, source=lambda step: "-:0", first=FIRST_CYCLE):
    path = f"{f'/sys/board/chip/cluster/{core}/insn':40}"
    path = f"\x1b[34m{path}\x1b[0m" if colour else path
    return [
        f"{cycle * PERIOD_PS}: {cycle}: [{path}] {f'{source(s):32} ' if source else ''}"
        f"M {s.pc:08x} {s.mnemonic:19} {_gvsoc_operands(s):17}{_effects(s)} \n"
        for cycle, s in timed(steps, first)
    ]


def gvsoc_short(steps):
    return "".join(
        f"{cycle * PERIOD_PS}ps {cycle} M {s.pc:08x} {s.word:08x} {s.mnemonic} {s.operands}"
        f"{_effects(s)} \n"
        for cycle, s in timed(steps)
    )


def _snitch_fields(**fields):
    return "#; {" + "".join(f"'{name}': {value:#x}, " for name, value in fields.items()) + "}"


def snitch(steps):
    lines = []
    for cycle, step in timed(steps):
        (rd, value), start = step.written or (0, 0), f"{cycle * PERIOD_PS:20} {cycle} {3:8}"
        fields = _snitch_fields(
            source=0,
            stall=0,
            rd=rd,
            is_load=step.address is not None,
            write_rd=bool(rd),
            writeback=value,
            alu_result=step.address or 0,
        )
        lines.append(f"{start} {step.pc:#010x} DASM({step.word:08x}) {fields}\n")
        if step.cycles > 1:
            lines.append(f"{start} 0x00000004 DASM(00000013) {_snitch_fields(source=0, stall=1)}\n")
            lines.append(f"{start} 0xzzzzzzzz DASM(00000000d2000053) {_snitch_fields(source=1)}\n")
    return "".join(lines)


def cva6_dasm(steps):
    return "".join(
        f"{cycle:20} {s.pc:#x} M ({s.word:#010x}) DASM({s.word:08x})\n" for cycle, s in timed(steps)
    )


def cva6_log(steps, digits=8):
    def effects(step):
        registers = [*filter(None, [step.written]), *step.read]
        address = "" if (at := step.address) is None else f" VA: {at:016x} PA: {at:014x}"
        return "".join(f" {f'x{number}':4}:{value:016x}" for number, value in registers) + address

    return "".join(
        f"{cycle * 10:8}ns {cycle:8} M {s.pc:0{digits}x} 0 {s.word:08x} {_text(s)}{effects(s)}\n"
        for cycle, s in timed(steps)
    )


def _commit(step, core):
    written = " x{:<2} {:#010x}".format(*step.written) if step.written else ""
    address = "" if step.address is None else f" mem {step.address:#010x}"
    return f"{core}3 {step.pc:#010x} ({step.word:#010x}){written}{address}\n"


def spike(steps, *, text=True, commits=True, core="core   0: "):
    return "".join(
        f"core   0: {s.pc:#010x} ({s.word:#010x}) {s.mnemonic:7} {s.operands}\n" * text
        + _commit(s, core) * commits
        for s in steps
    )


LAYOUTS = {
    "ri5cy": ri5cy,
    "ri5cy in ns": lambda steps: ri5cy(steps, period=10, unit="ns"),
    "cv32e40p": cv32e40p,
    "ibex": ibex,
    "gvsoc": lambda steps: "".join(gvsoc_lines(steps)),
    "gvsoc plain": lambda steps: "".join(gvsoc_lines(steps, colour=False, source=None)),
    "gvsoc short": gvsoc_short,
    "snitch": snitch,
    "cva6 dasm": cva6_dasm,
    "cva6 log": cva6_log,
    "cva6 rvfi": lambda steps: spike(steps, core=""),
    "spike": lambda steps: spike(steps, commits=False),
    "spike with commits": spike,
    "spike commits alone": lambda steps: spike(steps, text=False),
}
