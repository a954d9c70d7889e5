"""Finds formats: every package beside this file, and the entry points of other distributions."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Collection, Sequence
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import TypeVar

from traceglass.formats._format import Format
from traceglass.formats._input import Input
from traceglass.model.errors import UsageError
from traceglass.model.paths import user_path

_Path = TypeVar("_Path", bound="str | os.PathLike[str]")

ENTRY_POINT_GROUP = "traceglass.formats"


@cache
def all_formats() -> dict[str, Format]:
    formats: list[Format] = [
        importlib.import_module(f"traceglass.formats.{module.name}").FORMAT
        for module in pkgutil.iter_modules([str(Path(__file__).parent)])
        if module.ispkg
    ]
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            formats.append(entry.load())
        except Exception as error:  # a broken plugin must not stop the other formats
            print(f"traceglass: the format {entry.value} did not load: {error!r}", file=sys.stderr)
    return {each.name: each for each in formats}


def format_named(name: str) -> Format:
    if name not in all_formats():
        raise UsageError(f"there is no format {name!r}. The formats are {', '.join(all_formats())}")
    return all_formats()[name]


def formats_of(name: str, tables: Collection[str]) -> list[Format]:
    """The formats whose views and diagnoses suit a source that was read as `name`."""
    return [
        each
        for each in all_formats().values()
        if each.name == name or any(table in tables for table in each.tables)
    ]


def companions_of(path: Path) -> list[Path]:
    finders = [each.companions for each in all_formats().values() if each.companions]
    is_file = os.path.isfile(path)  # noqa: PTH113 - it never raises
    return [other for find in finders for other in find(path)] if is_file else []


def without_companions(paths: Sequence[_Path]) -> list[_Path]:
    """Leaves out the files that are read along with another of these."""
    if len(paths) < 2:
        return list(paths)
    taken = {other.absolute() for path in paths for other in companions_of(user_path(path))}
    return [path for path in paths if user_path(path).absolute() not in taken] or list(paths)


def detect_format(source: Input) -> Format | None:
    scores = {name: each.detect(source) for name, each in all_formats().items()}
    best = max(scores, key=scores.__getitem__)
    return all_formats()[best] if scores[best] > 0 else None
