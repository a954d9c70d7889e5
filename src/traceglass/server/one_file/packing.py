"""Columns and JSON as deflated pieces. viewer/src/data/one-file/packing.ts reads them."""

import json
import struct
import zlib
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from traceglass.store.arrays import to_numpy

Piece = tuple[int, int]
"""An offset and a length."""
Packed = dict[str, Any]

_SAMPLE = 4096


def deflate_json(content: object) -> bytes:
    return zlib.compress(json.dumps(content, separators=(",", ":")).encode())


def _zigzag(numbers: NDArray[np.int64]) -> NDArray[np.uint64]:
    return ((numbers << 1) ^ (numbers >> 63)).view(np.uint64)


def _planes(words: NDArray[np.uint64]) -> bytes:
    """All lowest bytes, then all second ones, and so on: the high ones are nearly all alike."""
    width = (int(words.max(initial=0)).bit_length() + 7) // 8
    return words.view(np.uint8).reshape(-1, 8)[:, :width].T.tobytes()


class Pack:
    def __init__(self) -> None:
        self._pieces: dict[bytes, Piece] = {}
        self.size = 0

    def copy(self) -> "Pack":
        other = Pack()
        other._pieces, other.size = dict(self._pieces), self.size
        return other

    def add(self, deflated: bytes) -> Piece:
        if deflated not in self._pieces:
            self._pieces[deflated] = self.size, len(deflated)
            self.size += len(deflated)
        return self._pieces[deflated]

    def numbers(self, values: NDArray[Any]) -> Packed:
        if values.dtype.kind == "f":
            values = np.ascontiguousarray(values, np.float64)
            if not (np.abs(values) < 2**53).all() or (values % 1).any():
                planes = _planes(values.view(np.uint64))
                return {"kind": "floats", "bytes": self.add(zlib.compress(planes))}
        whole = values.astype(np.int64)
        ways = {"integers": _zigzag(whole), "steps": _zigzag(np.diff(whole, prepend=0))}
        sample = slice(len(whole) // 2, len(whole) // 2 + _SAMPLE)
        kind = min(ways, key=lambda way: len(zlib.compress(_planes(ways[way][sample]), 1)))
        return {"kind": kind, "bytes": self.add(zlib.compress(_planes(ways[kind]), 4))}

    def column(self, column: pa.ChunkedArray) -> Packed:
        """Of numbers or texts, with no nulls."""
        if not len(column):
            return self.numbers(np.zeros(0))
        if not pa.types.is_string(column.type):
            return self.numbers(to_numpy(column))
        coded = column.combine_chunks().dictionary_encode()
        texts = coded.dictionary
        offsets = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1)
        return self.numbers(to_numpy(pa.chunked_array([coded.indices]))) | {
            "texts": self.add(zlib.compress(memoryview(texts.buffers()[2])[: offsets[-1]])),
            "count": len(texts),
            "lengths": self.numbers(np.diff(offsets)),
        }

    def finish(self, contents: object) -> bytes:
        head = deflate_json(contents)
        return b"".join([struct.pack("<I", len(head)), head, *self._pieces])
