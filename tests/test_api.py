"""Released names stay. Add to these lists; never take from them."""

from functools import cache
from pathlib import Path

import traceglass as tg
import traceglass.formats

NAMES = """open Trace Result Summary Viewer Diagnostic Finding record snapshot span instant counter
    frame Frames TraceglassError InputError QueryError StoreError UsageError"""
FORMAT_NAMES = (
    "Builder Chart Column Finding Follower Format Graph Input Lanes Node Page Query Table"
)
TRACE_MEMBERS = """query summary diagnose view save refresh close start end diagnostics tree frames
    loops parallel report export"""


def test_the_public_names():
    assert sorted(tg.__all__) == sorted(NAMES.split())
    assert all(callable(getattr(tg, name)) for name in tg.__all__)
    assert sorted(traceglass.formats.__all__) == FORMAT_NAMES.split()
    assert {name for name in dir(tg.Trace) if name[0] != "_"} == set(TRACE_MEMBERS.split())


def test_released_tables_keep_their_columns_in_order(demo_of):
    opened = cache(lambda family: tg.open(demo_of(family)))
    for line in Path(__file__).with_name("released_tables.txt").read_text().splitlines():
        family, table, columns = line.split(maxsplit=2)
        described = opened(family).query(f"DESCRIBE {table}").rows()
        found = [f"{name} {kind}" for name, kind, *_ in described]
        assert found[: columns.count("; ") + 1] == columns.split("; "), table
