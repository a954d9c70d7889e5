"""A query's rows as JSON, as CSV, or as text for a table. DuckDB does the work for each row."""

import json
from collections.abc import Generator, Iterator, Sequence
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from traceglass.model.errors import QueryError
from traceglass.report.csv_cells import csv_cell_sql
from traceglass.store.views import literal

_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")
_FLOATS = ("FLOAT", "DOUBLE")
_BATCH_ROWS = 65536
_UP_TO_BARE_WORD = r'((?:"(?:[^"\\]|\\.)*"|[^"NI-]|-\d)*)(?:NaN|-?Infinity)'


class TextRows(NamedTuple):
    columns: list[tuple[str, bool]]  # each name, and whether it holds numbers
    rows: list[tuple[Any, ...]]
    is_truncated: bool


def _is_number(sql_type: str) -> bool:
    is_decimal = sql_type.startswith("DECIMAL") and sql_type.endswith(")")
    return sql_type.removeprefix("U") in _INTEGERS or sql_type in _FLOATS or is_decimal


def _columns(relation: duckdb.DuckDBPyRelation) -> list[tuple[str, str, str]]:
    """The name, the type and a reference by position, since names may repeat."""
    return [
        (name, str(kind), f"#{index}")
        for index, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1)
    ]


def flowing(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    try:
        yield from reader
    except (pa.ArrowException, OSError) as error:  # how SQL fails once rows are flowing
        raise QueryError(str(error)) from None


def _batches(relation: duckdb.DuckDBPyRelation) -> Iterator[pa.RecordBatch]:
    return flowing(relation.to_arrow_reader(_BATCH_ROWS))


def _lines(relation: duckdb.DuckDBPyRelation, pieces: Sequence[str]) -> Iterator[bytes]:
    for batch in _batches(relation.project(f"concat({', '.join(pieces)})")):
        lines = batch.column(0)
        if len(lines):
            _, offsets, text = lines.buffers()
            bounds = np.frombuffer(offsets, np.int32, lines.offset + len(lines) + 1)
            yield text[bounds[lines.offset] : bounds[-1]].to_pybytes()


def _json_value(sql_type: str, column: str) -> str:
    if sql_type in _FLOATS:
        return f"IF(isfinite({column}), {column}::VARCHAR, NULL)"
    if _is_number(sql_type):
        text = f"{column}::VARCHAR"
        return rf"regexp_replace({text}, '^(-?)\.', '\10.')" if "DECIMAL" in sql_type else text
    text = f"to_json({column})::VARCHAR"
    if any(name in sql_type for name in _FLOATS):
        # With a NaN added at the end, every match can start outside the strings.
        return rf"left(regexp_replace({text} || 'NaN', '{_UP_TO_BARE_WORD}', '\1null', 'g'), -4)"
    return text


def as_json(relation: duckdb.DuckDBPyRelation) -> Generator[bytes, None, None]:
    """One array of objects. A repeated name gets a number, so that no column is lost."""
    pieces: list[str] = []
    used: set[str] = set()
    for name, sql_type, column in _columns(relation):
        key = next(
            k for i in range(len(used) + 1) if (k := f"{name}_{i}" if i else name) not in used
        )
        pieces.append(literal((", " if used else ",\n{") + json.dumps(key) + ": "))
        pieces.append(f"coalesce({_json_value(sql_type, column)}, 'null')")
        used.add(key)
    lines = _lines(relation, [*pieces, "'}'"])
    first = next(lines, None)
    yield b"[" if first is None else b"[" + first[1:]
    yield from lines
    yield b"]\n" if first is None else b"\n]\n"


def as_csv(
    relation: duckdb.DuckDBPyRelation, cursor: duckdb.DuckDBPyConnection
) -> Generator[bytes, None, None]:
    header, pieces = [], []
    for name, sql_type, column in _columns(relation):
        text = f"to_json({column})::VARCHAR" if sql_type.endswith("]") else f"{column}::VARCHAR"
        header += [csv_cell_sql(literal(name)), "','"]
        pieces += [text if _is_number(sql_type) else csv_cell_sql(text), "','"]
    heading = list(_lines(cursor.sql("SELECT 1"), [*header[:-1], "chr(10)"]))
    lines = _lines(relation, [*pieces[:-1], "chr(10)"])
    yield b"".join([*heading, next(lines, b"")])  # nothing is printed if the query fails at once
    yield from lines


def as_text(relation: duckdb.DuckDBPyRelation, limit: int) -> TextRows:
    columns = _columns(relation)
    texts = relation.limit(limit + 1).project(
        ", ".join(f"{column}::VARCHAR AS c{column[1:]}" for _, _, column in columns)
    )
    rows = [
        row
        for batch in _batches(texts)
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)
    ]
    return TextRows(
        [(name, _is_number(sql_type)) for name, sql_type, _ in columns],
        rows[:limit],
        len(rows) > limit,
    )
