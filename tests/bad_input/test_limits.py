"""Bombs, huge declared lengths and endless lines, in a process that has little memory."""

import bz2
import gzip
import io
import multiprocessing
import os
import re
import resource
import struct
import tarfile
import threading
import zipfile
import zlib
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random

import pytest
from formats.test_inputs import CODECS
from formats.test_perfetto import packets, varint
from kernel import traces as kernel

import traceglass as tg
from bad_input.reading import read
from bad_input.samples import KERNEL_EVENTS, SAMPLES
from traceglass.demos._ring_buffer import Target
from traceglass.demos._riscv import ELF
from traceglass.demos._trace_dat import TraceDat

MIB = 1 << 20
MEMORY_CAP = 1000 * MIB
TEXT_FORMATS = ["chrome array", "ftrace", "systrace", "gstshark log", "opencv main", "ri5cy"]
BINARY_FORMATS = [
    *("perfetto", "easy_profiler 1.3.0", "easy_profiler 2.1.0", "recording of features"),
    *("trace.dat 6 none", "trace.dat 7 zstd", "gstshark"),
]


def set_cap(folder):
    """On top of what the libraries reserve, which depends on the machine."""
    opened(SAMPLES["chrome array"].write(folder))
    reserved = re.search(r"VmData:\s*(\d+) kB", Path("/proc/self/status").read_text())
    resource.setrlimit(resource.RLIMIT_DATA, (1024 * int(reserved[1]) + MEMORY_CAP, -1))


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """Calls a function in a process whose heap cannot grow past the cap."""
    context, folder = multiprocessing.get_context("spawn"), tmp_path_factory.mktemp("capped")
    with ProcessPoolExecutor(1, context, set_cap, [folder]) as pool:
        yield lambda function, *arguments: pool.submit(function, *arguments).result(300)


def test_the_cap_holds(capped):
    with pytest.raises(MemoryError):
        capped(bytes, 2 * MEMORY_CAP)


def opened(path, elf=None):
    with tg.open(path, elf=elf, threads=1) as trace:
        return trace.diagnostics


@cache
def packed_zeros(codec):
    return CODECS[codec](bytes(8 * MIB))


def bomb(start, codec="zstd"):
    """32 GiB."""
    return CODECS[codec](start) + packed_zeros(codec) * 4096


@pytest.mark.parametrize(
    "name", [*TEXT_FORMATS, *BINARY_FORMATS[:1], *BINARY_FORMATS[2:5], "gstshark"]
)
def test_a_bomb_that_starts_like_a_trace(capped, tmp_path, name):
    sample = SAMPLES[name]
    sample.write(tmp_path, bomb(sample.content))
    with pytest.raises(tg.InputError, match="more than 500 times its size"):
        capped(opened, tmp_path / sample.name)


@cache
def deflated_zeros(mebibytes):
    """Its parts do not refer to each other, so one of them can be repeated."""
    packer = zlib.compressobj()
    first, again = (packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    checksum = (mebibytes * MIB % 65521) << 16 | 1
    return first + again * (mebibytes - 1) + packer.flush()[:-4] + struct.pack(">I", checksum)


def perfetto_packets(_):
    return SAMPLES["perfetto"].content + packets({50: deflated_zeros(100)}) * 4


def atrace(_):
    return b"TRACE:\n" + deflated_zeros(400)


class DatOfBombs(TraceDat):
    def _block(self, plain):
        if len(plain) % 256 or not plain:
            return super()._block(plain)
        return struct.pack("<II", len(deflated_zeros(100)), 256) + deflated_zeros(100)


def trace_dat(folder):
    target = Target(page_size=256)
    pages = kernel.pages_of(KERNEL_EVENTS, target)[0]
    buffers = {"": dict.fromkeys(range(4), pages)}
    file = DatOfBombs(target=target, types=[], buffers=buffers, compression="zlib")
    return file.write(folder / "trace.dat").read_bytes()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def zip_that_declares_it(_):
    content = zipped({"a.json": b"[]"})
    size_at = content.index(b"PK\x01\x02") + 24
    return content[:size_at] + struct.pack("<I", 2**32 - 2) + content[size_at + 4 :]


def zip_that_hides_it(_):
    """It declares a few kilobytes, and has bzip2 streams that hold gigabytes."""
    content = bytearray(zipped({"a.json": bz2.compress(bytes(8 * MIB)) * 400}, zipfile.ZIP_STORED))
    content[8] = content[content.index(b"PK\x01\x02") + 10] = zipfile.ZIP_BZIP2
    return bytes(content)


def sparse_tar(_):
    member = tarfile.TarInfo("a.json")
    member.pax_headers = {"GNU.sparse.map": "0,0", "GNU.sparse.size": str(2**40)}
    return member.tobuf(tarfile.PAX_FORMAT) + bytes(1024)


@pytest.mark.parametrize(
    "make",
    [perfetto_packets, atrace, trace_dat, zip_that_declares_it, zip_that_hides_it, sparse_tar],
)
def test_a_bomb_inside_a_file(capped, tmp_path, make):
    (tmp_path / "bomb").write_bytes(make(tmp_path))
    with pytest.raises(tg.InputError, match=r"bomb.*more than 500 times its size"):
        capped(opened, tmp_path / "bomb")


def test_the_members_of_an_archive_share_one_limit(capped, tmp_path):
    each = CODECS["zstd"](SAMPLES["perfetto"].content) + packed_zeros("zstd") * 20
    (tmp_path / "bombs.zip").write_bytes(zipped(dict.fromkeys("abcd", each)))
    (skipped,) = [d for d in capped(opened, tmp_path / "bombs.zip") if d.code == "skipped_file"]
    assert skipped.count == 3
    assert "bombs.zip/b: it unpacks to more than 500 times" in skipped.message


def test_a_bomb_in_a_section_of_the_program(capped, tmp_path):
    elf = bytearray(ELF.read_bytes())
    (table,), (count, names) = struct.unpack_from("<I", elf, 32), struct.unpack_from("<HH", elf, 48)
    (names_at,) = struct.unpack_from("<I", elf, table + 40 * names + 16)
    section = struct.pack("<III", 1, 100, 1) + deflated_zeros(100)
    for at in range(table, table + 40 * count, 40):
        if elf[names_at + struct.unpack_from("<I", elf, at)[0] :].startswith(b".debug"):
            struct.pack_into("<IIII", elf, at + 8, 0x800, 0, len(elf), len(section))
    (tmp_path / "app.elf").write_bytes(elf + section)
    with pytest.raises(tg.InputError, match="more than 500 times its size"):
        capped(opened, SAMPLES["ri5cy"].write(tmp_path), tmp_path / "app.elf")


def open_endless(pipe, start, filler):
    def write():
        with suppress(BrokenPipeError), pipe.open("wb", buffering=0) as file:
            file.write(start)
            while True:
                file.write(filler)

    os.mkfifo(pipe)
    threading.Thread(target=write, daemon=True).start()
    return opened(pipe)


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_a_line_that_never_ends(capped, tmp_path, name):
    content = SAMPLES[name].content
    start = content[: content.rindex(b'"') if name == "chrome array" else -12]
    with pytest.raises(tg.InputError, match=r"pipe: at byte \d+: .* limit of 256 MiB"):
        capped(open_endless, tmp_path / "pipe", start, b"x" * MIB)


def test_json_that_is_followed_by_text_for_ever(capped, tmp_path):
    with pytest.raises(tg.InputError, match=r"pipe: at byte \d+: .* limit of 256 MiB"):
        capped(open_endless, tmp_path / "pipe", SAMPLES["chrome array"].content, b"x" * MIB)


@pytest.mark.parametrize("name", TEXT_FORMATS[1:])
def test_a_long_line_is_skipped(tmp_path, name):
    sample = SAMPLES[name]
    lines = sample.content.splitlines(keepends=True)
    lines.insert(3, b"x" * (2 * MIB) + b"\n")
    reading = read(sample.write(tmp_path, b"".join(lines)))
    assert reading.rows == read(sample.write(tmp_path)).rows
    assert "long_line" in reading.diagnostics


def read_with_huge_lengths(name, folder):
    """Gives how many of the files had rows."""
    sample, readable = SAMPLES[name], 0
    places = range(len(sample.content))
    for at in {*places[:64:2], *Random(0).sample(places, 50), *places[-16:]}:
        for huge in (b"\xff\xff\xff\x7f", varint(2**62)):
            content = sample.content[:at] + huge + sample.content[at + len(huge) :]
            with suppress(tg.InputError):
                readable += bool(read(sample.write(folder, content)).rows)
    return readable


@pytest.mark.parametrize("name", BINARY_FORMATS)
def test_a_huge_length_anywhere_is_not_believed(capped, tmp_path, name):
    assert capped(read_with_huge_lengths, name, tmp_path) > 50


def test_a_huge_header_in_a_tar_archive(capped, tmp_path):
    header = tarfile.TarInfo("././@LongLink")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 2**32
    (tmp_path / "run.tar.gz").write_bytes(gzip.compress(header.tobuf(tarfile.GNU_FORMAT)))
    with pytest.raises(tg.InputError, match="a header gives its size as 4294967296"):
        capped(opened, tmp_path / "run.tar.gz")
