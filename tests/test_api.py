"""Released names stay. Add to these lists; never take from them."""

import inspect
import re
from functools import cache
from pathlib import Path

import traceglass as tg
import traceglass.formats
import traceglass.plots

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


def names_in(name, value):
    """Its own, and those of its members and of the parameters."""
    yield name
    if inspect.isclass(value):
        own = [vars(c) for c in value.__mro__ if c.__module__.startswith("traceglass")]
        members = {each for known in own for each in [*known, *known.get("__annotations__", ())]}
        for member in (each for each in members if each[0] != "_"):
            yield from names_in(member, getattr(value, member, None))
    elif inspect.isfunction(value):
        yield from inspect.signature(value).parameters.keys() - {"self"}


def test_the_manual_names_all_that_is_public():
    pages = Path(__file__).parents[1].glob("docs/*.md")
    code = re.findall(r"(?s:```.*?```)|`[^`]+`|(?m:^    .*)", "".join(map(Path.read_text, pages)))
    public = {
        each
        for module in (tg, traceglass.formats, traceglass.plots)
        for name in module.__all__
        for each in names_in(name, getattr(module, name))
    }
    assert public - set(re.findall(r"\w+", " ".join(code))) == set()


def test_released_tables_keep_their_columns_in_order(demo_of):
    opened = cache(lambda family: tg.open(demo_of(family)))
    for line in Path(__file__).with_name("released_tables.txt").read_text().splitlines():
        family, table, columns = line.split(maxsplit=2)
        described = opened(family).query(f"DESCRIBE {table}").rows()
        found = [f"{name} {kind}" for name, kind, *_ in described]
        assert found[: columns.count("; ") + 1] == columns.split("; "), table
