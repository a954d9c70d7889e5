"""Distinct texts by number. There may be millions, so they stay in native memory."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from traceglass import _native
from traceglass.store.arrays import from_buffers, text_buffers

_NOT_ASCII = 2


def _encoded(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)


class Texts:
    def __init__(self) -> None:
        self._native = _native.Texts()

    def __len__(self) -> int:
        return len(self._native)

    def __getitem__(self, number: int) -> str:
        return self._native.at(number)

    def __iter__(self) -> Iterator[str]:
        return map(self._native.at, range(len(self)))

    def add(self, column: pa.Array) -> NDArray[np.int32]:
        """Gives the number of each; a new text gets the next one."""
        column.validate(full=True)
        return self._native.add(*text_buffers(column))

    def find(self, text: str) -> int | None:
        return self._native.find(_encoded(text))

    def take(self, numbers: NDArray[np.int64], valid: pa.Buffer = None) -> pa.Array:
        return from_buffers("text", len(numbers), *self._native.take(numbers), valid)

    def first(self, numbers: NDArray[np.int64], count: int) -> NDArray[np.int64]:
        """Those whose texts sort first."""
        return self._native.first(numbers, count)

    def containing(self, text: str) -> NDArray[np.uint8]:
        """For each text, whether it holds this one in any case."""
        wanted = text.casefold()
        matches = self._native.containing(_encoded(wanted))
        others = np.flatnonzero(matches == _NOT_ASCII)
        matches[others] = [wanted in self[number].casefold() for number in others.tolist()]
        return matches


class Numbers(Mapping[str, int]):
    """The same texts, looked up the other way round."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts

    def __len__(self) -> int:
        return len(self._texts)

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __getitem__(self, text: str) -> int:
        if (number := self._texts.find(text)) is None:
            raise KeyError(text)
        return number
