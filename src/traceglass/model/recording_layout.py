"""The frame of a recording, as docs/recording-format.md gives it. Its records are read natively."""

import os
import struct
from pathlib import Path
from typing import NamedTuple

MAGIC = b"\x89TGR\r\n\x1a\n"
HEADER_BYTES = 64
BLOCK_HEAD = struct.Struct("<QIIIIIIQII")


class Block(NamedTuple):
    mark: int
    kind: int
    capacity: int
    writer: int
    stream: int
    pid: int
    tid: int
    offset: int
    published: int
    provisional: int

    def holding(self, content: bytes) -> bytes:
        words = len(content) // 8
        head = self._replace(capacity=words, published=words, provisional=0)
        return BLOCK_HEAD.pack(*head) + content + struct.pack("<Q", ~self.mark % 2**64 ^ words)


def has_records(path: Path) -> bool:
    """Whether any block is a thread's, and not one of definitions."""
    with path.open("rb") as file:
        file.seek(HEADER_BYTES)
        while len(head := file.read(BLOCK_HEAD.size)) == BLOCK_HEAD.size:
            block = Block(*BLOCK_HEAD.unpack(head))
            if block.stream:
                return True
            file.seek((block.capacity + 1) * 8, os.SEEK_CUR)
    return False
