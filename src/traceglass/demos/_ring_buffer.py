"""Events and ring-buffer pages, laid out as a kernel lays them out."""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

_DELTA_BITS = 27
_PADDING, _TIME_EXTEND, _TIME_STAMP = 29, 30, 31
_LONGEST_SHORT_EVENT = 112
_LOST, _COUNT_FOLLOWS = 1 << 31, 1 << 30
_COMMON = "unsigned short common_type; u8 common_flags; u8 common_preempt_count; int common_pid"
_CODES = {"char": "B", "u8": "B", "short": "h", "int": "i", "u32": "I", "s64": "q", "u64": "Q"}


@dataclass(frozen=True)
class Target:
    """The traced machine."""

    order: str = "<"
    long_size: int = 8
    page_size: int = 4096

    def pack(self, codes: str, *values: Any) -> bytes:
        """As `struct.pack`, where l and L are the kernel's long."""
        if self.long_size == 8:
            codes = codes.replace("l", "q").replace("L", "Q")
        return struct.pack(self.order + codes, *values)

    def code_of(self, c_type: str) -> str:
        if "*" in c_type:
            return "L"
        code = "l" if "long" in c_type else _CODES[c_type.removesuffix("[]").split()[-1]]
        return code.upper() if "unsigned" in c_type else code

    def size_of(self, code: str) -> int:
        return len(self.pack(code, 0))


class _Field(NamedTuple):
    declaration: str
    code: str
    offset: int
    size: int
    is_array: bool


class EventType:
    """`fields` are C declarations, such as "char comm[16]; int pid; __data_loc char[] name"."""

    def __init__(
        self, target: Target, number: int, name: str, fields: str, print_format: str = '""'
    ) -> None:
        self.system, self.name = name.split("/")
        self._target = target
        self._number = number
        self._print_format = print_format
        self._fields: list[_Field] = []
        self._size = 0
        for declaration in filter(None, f"{_COMMON}; {fields}".split("; ")):
            self._add_field(declaration)

    def _add_field(self, declaration: str) -> None:
        c_type, _, length = re.findall(r"(.*?) ?(\w+)(\[\d*\])?$", declaration)[0]
        code = self._target.code_of(c_type)
        alignment = size = 4 if "_loc " in c_type else self._target.size_of(code)
        if length:
            size *= int(length[1:-1] or 0)
        offset = self._size + -self._size % alignment
        self._fields.append(
            _Field(declaration, code, offset, size, bool(length) or "_loc " in c_type)
        )
        self._size = offset + size

    def format_file(self) -> str:
        lines = [
            f"\tfield:{f.declaration};\toffset:{f.offset};\tsize:{f.size};\tsigned:{f.code.islower():d};"
            for f in self._fields
        ]
        head = [f"name: {self.name}", f"ID: {self._number}", "format:"]
        return "\n".join(
            [*head, *lines[:4], "", *lines[4:], "", f"print fmt: {self._print_format}\n"]
        )

    def payload(self, pid: int, values: Sequence[Any], flags: int = 0) -> bytes:
        pack, out = self._target.pack, bytearray(self._size)
        all_values: list[Any] = [self._number, flags, 0, pid, *values]
        for field, value in zip(self._fields, all_values, strict=True):
            if not field.is_array:
                data = pack(field.code, value)
            elif isinstance(value, str):
                data = value.encode() + b"\0"
            else:
                data = value if isinstance(value, bytes) else pack(field.code * len(value), *value)
            if "_loc " in field.declaration:
                start = field.offset + 4 if field.declaration.startswith("__rel") else 0
                location = len(data) << 16 | len(out) - start
                out += data
                data = pack("I", location)
            out[field.offset : field.offset + len(data)] = data
        return bytes(out + bytes(-len(out) % 4))


class Ring:
    """The pages of one CPU."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._room = target.page_size - 8 - 2 * target.long_size
        self._pages: list[bytes] = []
        self._records = bytearray()
        self._base = self._now = 0
        self._lost: int | None = None

    def _head(self, kind: int, delta: int) -> bytes:
        is_big = self._target.order == ">"
        return self._target.pack("I", kind << _DELTA_BITS | delta if is_big else delta << 5 | kind)

    def _time(self, kind: int, time: int) -> bytes:
        high, low = divmod(time, 1 << _DELTA_BITS)
        return self._head(kind, low) + self._target.pack("I", high)

    def add(
        self, ts: int, payload: bytes, *, stamped: bool = False, discarded: bool = False
    ) -> None:
        """A `stamped` event follows a record of the absolute time."""
        if len(self._records) + len(payload) + 16 > self._room:
            self._end_page()
        if not self._records:
            self._base = self._now = ts
        delta, self._now = ts - self._now, ts
        if stamped or delta >> _DELTA_BITS:
            self._records += self._time(*((_TIME_STAMP, ts) if stamped else (_TIME_EXTEND, delta)))
            delta = 0
        if discarded and not delta:  # which would mean the end of the page
            return
        if discarded or len(payload) > _LONGEST_SHORT_EVENT:
            self._records += self._head(_PADDING if discarded else 0, delta)
            self._records += self._target.pack("I", len(payload) + 4)
        else:
            self._records += self._head(len(payload) // 4, delta)
        self._records += payload

    def lose(self, count: int = 0) -> None:
        """Marks the next page; with 0, it does not say how many were lost."""
        self._end_page()
        self._lost = count

    def _end_page(self) -> None:
        if not self._records:
            return
        commit = len(self._records) | (_LOST if self._lost is not None else 0)
        commit |= _COUNT_FOLLOWS if self._lost else 0
        page = self._target.pack("QL", self._base, commit) + self._records
        page += self._target.pack("L", self._lost or 0)
        self._pages.append(page.ljust(self._target.page_size, b"\0"))
        self._records, self._lost = bytearray(), None

    def pages(self, later_by: int = 0) -> bytes:
        self._end_page()
        stamp = struct.Struct(self._target.order + "Q")
        return b"".join(
            stamp.pack(stamp.unpack_from(page)[0] + later_by) + page[8:] for page in self._pages
        )
