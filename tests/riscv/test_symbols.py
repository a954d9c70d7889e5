"""Names and lines of real programs, against binutils."""

import random
import re

import pytest
from support import problems, rows, write

import traceglass as tg
from riscv import logs, toolchain
from riscv.toolchain import PROGRAMS, RV32, RV64


def whole_program(elf):
    """A log that visits every instruction, and has only their words."""
    return write(elf.with_suffix(".log"), logs.cva6_dasm(toolchain.listing(elf).values()))


def our_chains(elf):
    with tg.open(whole_program(elf), elf=elf) as trace:
        assert not problems(trace)
        found = trace.query("SELECT pc, frames, function, inlined, file, line FROM instructions")
        for _, frames, function, *innermost in found.rows():
            assert [function, *innermost] == [frames[-1]["function"], *frames[0].values()]
        return {pc: [tuple(frame.values()) for frame in frames] for pc, frames, *_ in found.rows()}


def enclosing_symbols(elf):
    text = toolchain.tool("objdump", "-t", elf)
    found = re.findall(r"(?m)^(\w+) .* F \.text\t(\w+) (\S+)", text)
    return {
        pc: name
        for start, size, name in found
        for pc in range(int(start, 16), int(start, 16) + int(size, 16), 2)
    }


@pytest.mark.parametrize(
    ("machine", "flags"),
    [
        (RV32, "-O2 -gdwarf-5"),
        (RV32, "-O2 -gdwarf-4"),
        (RV32, "-O0 -gdwarf-3 -fno-function-sections"),
        (RV32, "-O2 -gdwarf-4 -flto"),
        (RV64, "-O3 -g -gz"),
    ],
)
def test_every_chain_agrees_with_addr2line(tmp_path, machine, flags):
    elf = toolchain.build(tmp_path / "a.elf", *flags.split(), machine=machine)
    ours, symbols = our_chains(elf), enclosing_symbols(elf)
    theirs = toolchain.chains(elf, ours)
    # Where _start's stale range misleads addr2line, the symbol table is right.
    stale = {pc for pc in symbols if pc in ours and theirs[pc][-1][0] == "_start" != symbols[pc]}
    for pc in ours.keys() & symbols.keys():
        if pc in stale:
            assert ours[pc][-1][:2] == (symbols[pc], str(PROGRAMS / "workload.c"))
        else:
            assert ours[pc] == theirs[pc], hex(pc)
    assert max(map(len, ours.values())) == 3
    assert len(stale) < 10


@pytest.mark.parametrize("machine", [RV32, RV64])
def test_the_compressed_sections_of_older_linkers_are_read(tmp_path, machine):
    plain = toolchain.build(tmp_path / "a.elf", "-O2", "-g", machine=machine)
    flag = "-Wl,--compress-debug-sections=zlib-gnu"
    packed = toolchain.build(tmp_path / "b.elf", "-O2", "-g", flag, machine=machine)
    assert b".zdebug_info" in packed.read_bytes()
    assert our_chains(packed) == our_chains(plain)


def test_a_dropped_function_does_not_claim_code_at_address_0(tmp_path):
    elf = toolchain.build(tmp_path / "a.elf", "-O2", "-g", "-mno-relax", "-Wl,-Ttext=0")
    moved = toolchain.build(tmp_path / "b.elf", "-O2", "-g", "-mno-relax", "-Wl,-Ttext=0x8000")
    assert our_chains(elf) == {pc - 0x8000: chain for pc, chain in our_chains(moved).items()}


def test_cpp_from_clang_is_demangled(tmp_path):
    flags = ["--target=riscv32", "-march=rv32imc", "-mno-relax", "-O2", "-gdwarf-5", "-c"]
    toolchain.tool("clang", *flags, PROGRAMS / "shapes.cpp", "-o", tmp_path / "shapes.o")
    elf = toolchain.build(tmp_path / "a.elf", "-g", "-mno-relax", source=tmp_path / "shapes.o")
    chains = [[name for name, _, _ in chain] for chain in our_chains(elf).values()]
    assert ["geometry::Square::edge() const", "geometry::Square::area() const"] in chains
    assert any(
        len(chain) == 2 and "operator()" in chain[0] and chain[1].startswith("int geometry::sum<")
        for chain in chains
    )
    assert not [name for chain in chains for name in chain if name.startswith("_Z")]


def test_a_name_that_would_expand_without_end_stays_mangled(tmp_path):
    digits = "0123456789ABCDEFGHIJKL"  # each doubles its length
    name = "_Z1f1AIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    elf = toolchain.assemble(tmp_path / "a.elf", f"_start: nop\n{name}: nop")
    assert our_chains(elf)[0x1004][0][0] == name


def test_without_dwarf_the_symbol_table_names_functions(tmp_path):
    elf = toolchain.build(tmp_path / "a.elf", "-O2")
    ours, symbols = our_chains(elf), enclosing_symbols(elf)
    assert all(ours[pc] == [(name, None, None)] for pc, name in symbols.items() if pc in ours)
    log = whole_program(elf)
    toolchain.tool("strip", elf)
    assert problems(tg.open(log, elf=elf)) == {"no_symbols": 1}


def test_words_are_disassembled_as_objdump_does(tmp_path):
    shuffled = random.Random(7)
    words = [
        shuffled.getrandbits(32) & ~0x7F | 3 | shuffled.randrange(32) << 2 for _ in range(9000)
    ]
    words += [word & ~(shuffled.getrandbits(7) << 25) & ~(0x1C << 20) for word in words]
    lines = [f".insn 4, {word:#x}" for word in words if word & 0x1F != 0x1F]
    lines += [f".insn 2, {word:#x}" for word in range(5, 2**16, 7) if word & 3 != 3]
    machine = ("-march=rv64gc_zba_zbb_zbs", "-mabi=lp64")
    elf = toolchain.assemble(tmp_path / "a.elf", "\n".join(["_start:", *lines]), machine)
    ours = rows(whole_program(elf), "SELECT pc, mnemonic, operands FROM instructions", elf=elf)
    listed = toolchain.tool("objdump", "-d", "-M", "no-aliases", elf)
    theirs = {
        int(pc, 16): (len(word), re.sub(r"\.(aq|rl|aqrl)$", "", name), operands)
        for pc, word, name, operands in re.findall(
            r"(?m)^ *(\w+):\t(\w+) +\t(\w\S*)\t?(\S*)", listed
        )
    }
    compared = 0
    for pc, mnemonic, operands in ours:
        length, name, expected = theirs.get(pc, (0, "", ""))
        if re.match(r"[bj]|c\.[bj]", name) and re.fullmatch(r".*\b[\da-f]{4,}", expected):
            target = int(expected.split(",")[-1], 16)
            assert (pc + int(operands.split()[-1])) % 2**64 == target
        elif length == 4 and "(" in expected:
            assert (mnemonic, operands.replace(" ", "")) == (name[2:].removesuffix("sp"), expected)
        elif length == 8 and not re.match(r"fence|csr|s?[hs]fence|[hs]inval", name):
            assert mnemonic == name
            registers = (
                re.findall(r"\b(?:zero|[a-z]p|ra|f?[ast]\d+)\b", t) for t in (operands, expected)
            )
            assert next(registers) == next(registers)
        else:
            continue
        compared += 1
    assert compared > 8000


def test_another_build_is_a_warning(workload, tmp_path):
    other = toolchain.build(tmp_path / "other.elf", "-O1", "-g")
    moved = toolchain.build(tmp_path / "moved.elf", "-O2", "-g", "-Wl,-Ttext=0x80000")
    gvsoc = write(tmp_path / "gvsoc.log", logs.LAYOUTS["gvsoc"](workload.steps))
    for log, elf in ((workload.log, other), (gvsoc, other), (gvsoc, moved), (gvsoc, "/bin/sh")):
        with tg.open(log, elf=elf) as trace:
            assert list(problems(trace)) == ["elf_mismatch"]
            assert len(trace.query("FROM instructions")) == len(workload.steps)


def test_what_is_no_elf_is_refused(workload, tmp_path):
    for path, cause in ((workload.log, "not an ELF"), (tmp_path / "absent", "No such file")):
        with pytest.raises(tg.TraceglassError, match=f"{path.name}.*{cause}"):
            tg.open(workload.log, elf=path)


def test_a_damaged_elf_loses_only_names(workload, tmp_path):
    content, shuffled, codes = workload.elf.read_bytes(), random.Random(3), set()
    for number in range(12):
        damaged = bytearray(content[: -300 if number == 0 else None])
        for _ in range(40):
            damaged[shuffled.randrange(20, len(damaged))] = shuffled.choice(
                [0, 1, 0x7F, 0x80, 0xFF]
            )
        with tg.open(workload.log, elf=write(tmp_path / f"{number}.elf", bytes(damaged))) as trace:
            sql = "SELECT count(function) FROM instructions"
            assert trace.query(sql).rows() == [(len(workload.steps),)]
            codes |= set(problems(trace))
    assert "damaged_elf" in codes
