"""Reading the files of stores, with a bounded memory of what was read last."""

import mmap
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import pyarrow as pa
import pyarrow.parquet as pq

from traceglass import _native
from traceglass.model.tables import Table
from traceglass.store import arrays
from traceglass.store.cache import give_up_on
from traceglass.store.manifest import Segment, part_file
from traceglass.store.row_groups import RowGroups

_Value = TypeVar("_Value")

_MAX_DECODED_ROW_GROUPS = 512  # about 300 MB
_MAX_OPEN_FILES = 256


class _Recent:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._values: OrderedDict[Hashable, object] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return cast(_Value, self._values[key])
        value = make()
        with self._lock:
            self._values[key] = value
            if len(self._values) > self._capacity:
                self._values.popitem(last=False)
        return value


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        pa.ArrowException,
        _native.InputError,
    ) as error:
        raise give_up_on(path, error) from None


class OpenFiles:
    """Segments never change, so what is read here holds for every later state of a timeline."""

    def __init__(self, threads: int) -> None:
        self.workers = ThreadPoolExecutor(threads, "traceglass-tiles")
        self._open = _Recent(_MAX_OPEN_FILES)
        self._decoded = _Recent(_MAX_DECODED_ROW_GROUPS)
        self._small = _Recent(8192)

    def small_table(self, segment: Segment, table: Table) -> list[tuple[Any, ...]]:
        name = part_file(table.name, 0)

        def read() -> list[tuple[Any, ...]]:
            with reading(segment.folder / name), pq.ParquetFile(segment.folder / name) as file:
                rows = file.read(columns=table.column_names, use_threads=False)
                if rows.schema.types != arrays.arrow_schema(table).types:
                    raise ValueError("it has the wrong columns")
                return arrays.to_rows(rows)

        if name not in segment.files:
            return []
        is_replaced_often = segment.folder.name.endswith("tail")
        return read() if is_replaced_often else self._small.get((segment.folder, name), read)

    def tiles(self, path: Path) -> memoryview:
        def map_file() -> memoryview:
            with reading(path), path.open("rb") as file:
                return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

        return self._open.get(path, map_file)

    def row_group_sizes(self, path: Path) -> list[int]:
        return self._parquet(path)[1].sizes

    def row_group(
        self,
        path: Path,
        index: int,
        columns: tuple[str, ...],
        convert: Callable[[arrays.Batch], _Value],
    ) -> _Value:
        def read() -> _Value:
            file, groups = self._parquet(path)
            with reading(path):
                return convert(groups.read(file, [index], columns))

        return self._decoded.get((path, index, columns), read)

    def _parquet(self, path: Path) -> tuple[pa.NativeFile, RowGroups]:
        def open_file() -> tuple[pa.NativeFile, RowGroups]:
            with reading(path):
                file = pa.OSFile(str(path))
                return file, RowGroups(pq.read_metadata(file))

        return self._open.get(path, open_file)
