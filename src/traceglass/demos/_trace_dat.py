"""Writes trace.dat files of versions 6 and 7, for the demo, the tests and the benchmarks."""

import sys
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

from traceglass.demos._ring_buffer import EventType, Target

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Buffer = Mapping[int, Iterable[bytes]]
"""For each CPU, runs of whole pages."""

_DONE, _BUFFER, _TRACE_CLOCK, _CPU_COUNT, _STRINGS, _HEADERS = 0, 3, 4, 8, 15, 16
_PAGES_IN_BLOCK = 10
_EVENT_HEADER = "# compressed entry header\n\ttype_len : 5 bits\n\ttime_delta : 27 bits\n"


@dataclass(kw_only=True)
class TraceDat:
    target: Target
    types: Sequence[EventType]
    buffers: Mapping[str, Buffer]
    """By the name of the instance; the top one is "" and comes first."""
    version: int = 7
    compression: str = "none"
    clock: str = "local"
    symbols: Mapping[int, str] = field(default_factory=dict)
    printk_formats: Mapping[int, str] = field(default_factory=dict)
    task_names: Mapping[int, str] = field(default_factory=dict)
    options: Sequence[tuple[int, bytes]] = ()

    def write(self, path: Path) -> Path:
        target = self.target
        with path.open("wb") as file:
            file.write(b"\x17\x08\x44tracing%d\0" % self.version)
            file.write(target.pack("BBI", target.order == ">", target.long_size, target.page_size))
            (self._write_6 if self.version == 6 else self._write_7)(file)
        return path

    @property
    def _cpu_count(self) -> int:
        return 1 + max(cpu for buffer in self.buffers.values() for cpu in buffer)

    def _sized(self, code: str, text: str) -> bytes:
        return self.target.pack(code, len(text.encode())) + text.encode()

    def _formats(self, types: Sequence[EventType]) -> bytes:
        files = (self._sized("Q", each.format_file()) for each in types)
        return self.target.pack("I", len(types)) + b"".join(files)

    def _descriptions(self) -> list[bytes]:
        """The sections that both versions have, in the order of their ids."""
        start = 8 + self.target.long_size
        room = self.target.page_size - start
        page_header = (
            "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
            f"\tfield: local_t commit;\toffset:8;\tsize:{self.target.long_size};\tsigned:1;\n"
            "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
            f"\tfield: char data;\toffset:{start};\tsize:{room};\tsigned:0;\n"
        )
        ordered = sorted(self.types, key=lambda each: each.system)
        systems = {name: list(own) for name, own in groupby(ordered, lambda each: each.system)}
        return [
            b"header_page\0%bheader_event\0%b"
            % (self._sized("Q", page_header), self._sized("Q", _EVENT_HEADER)),
            self._formats(systems.pop("ftrace", [])),
            self.target.pack("I", len(systems))
            + b"".join(name.encode() + b"\0" + self._formats(own) for name, own in systems.items()),
            self._sized("I", "".join(f"{at:016x} T {name}\n" for at, name in self.symbols.items())),
            self._sized(
                "I", "".join(f'{at:#x} : "{s}"\n' for at, s in self.printk_formats.items())
            ),
            self._sized("Q", "".join(f"{pid} {name}\n" for pid, name in self.task_names.items())),
        ]

    def _option_list(self, options: Iterable[tuple[int, bytes]]) -> bytes:
        return b"".join(self.target.pack("HI", kind, len(data)) + data for kind, data in options)

    def _patch(self, file: BinaryIO, offset: int, code: str, *values: int) -> None:
        end = file.tell()
        file.seek(offset)
        file.write(self.target.pack(code, *values))
        file.seek(end)

    def _block(self, plain: bytes) -> bytes:
        packed = zlib.compress(plain) if self.compression == "zlib" else zstd.compress(plain)
        return self.target.pack("II", len(packed), len(plain)) + packed

    def _write_pages(self, file: BinaryIO, runs: Iterable[bytes]) -> tuple[int, int]:
        """Gives their offset and size."""
        file.write(bytes(-file.tell() % self.target.page_size))
        start = file.tell()
        if self.version == 6 or self.compression == "none":
            return start, sum(map(file.write, runs))
        file.write(bytes(4))
        step = _PAGES_IN_BLOCK * self.target.page_size
        blocks = (run[at : at + step] for run in runs for at in range(0, len(run), step))
        sizes = [file.write(self._block(block)) for block in blocks]
        self._patch(file, start, "I", len(sizes))
        return start, sum(sizes)

    def _write_6(self, file: BinaryIO) -> None:
        file.write(b"".join(self._descriptions()) + self.target.pack("I", self._cpu_count))
        file.write(b"options  \0" + self._option_list([*self.options, (_TRACE_CLOCK, b"")]))
        pointers = {}
        for name in filter(None, self.buffers):
            pointers[name] = file.tell() + 6
            file.write(self._option_list([(_BUFFER, bytes(8) + name.encode() + b"\0")]))
        file.write(bytes(2))
        for name, buffer in self.buffers.items():
            if name:
                self._patch(file, pointers[name], "Q", file.tell())
            file.write(b"flyrecord\0")
            table = file.tell()
            file.write(bytes(16 * self._cpu_count) + self._sized("Q", f"[{self.clock}]\n"))
            for cpu in range(self._cpu_count):
                self._patch(
                    file, table + 16 * cpu, "QQ", *self._write_pages(file, buffer.get(cpu, ()))
                )

    def _write_section(self, file: BinaryIO, kind: int, data: bytes) -> int:
        start, is_packed = file.tell(), self.compression != "none" and kind != _DONE
        data = self._block(data) if is_packed else data
        file.write(self.target.pack("HHIQ", kind, is_packed, 0, len(data)) + data)
        return start

    def _write_options(self, file: BinaryIO, pointer: int, options: list[tuple[int, bytes]]) -> int:
        """Gives the place of its pointer to the next options."""
        listed = self._option_list([*options, (_DONE, bytes(8))])
        self._patch(file, pointer, "Q", self._write_section(file, _DONE, listed))
        return file.tell() - 8

    def _write_7(self, file: BinaryIO) -> None:
        pack = self.target.pack
        file.write(self.compression.encode() + b"\0\0" + bytes(8))
        pointer = file.tell() - 8
        options = [
            (kind, pack("Q", self._write_section(file, kind, data)))
            for kind, data in enumerate(self._descriptions(), _HEADERS)
        ]
        options += [
            (_TRACE_CLOCK, f"[{self.clock}]\n\0".encode()),
            (_CPU_COUNT, pack("I", self._cpu_count)),
        ]
        pointer = self._write_options(file, pointer, [*options, *self.options])
        options = []
        for name, buffer in self.buffers.items():
            start = file.tell()
            file.write(pack("HHIQ", _BUFFER, self.compression != "none", 0, 0))
            table = b"".join(
                pack("IQQ", cpu, *self._write_pages(file, runs)) for cpu, runs in buffer.items()
            )
            self._patch(file, start + 8, "Q", file.tell() - start - 16)
            head = pack("Q", start) + f"{name}\0{self.clock}\0".encode()
            options.append((_BUFFER, head + pack("II", self.target.page_size, len(buffer)) + table))
        self._write_options(file, pointer, options)
        self._write_section(file, _STRINGS, b"section\0")
