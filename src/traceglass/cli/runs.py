"""Opens several traces as runs of their own, and not as one timeline."""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from traceglass.cli.opening import opened
from traceglass.cli.options import Reading
from traceglass.model.errors import InputError, UsageError
from traceglass.model.paths import user_path

if TYPE_CHECKING:
    from traceglass.store.session import Session


def _matches(pattern: str) -> list[str]:
    if os.path.lexists(user_path(pattern)) or glob.escape(pattern) == pattern:
        return [pattern]
    if found := glob.glob(os.path.expanduser(pattern)):  # noqa: PTH111, PTH207
        return sorted(found)
    raise InputError(f"{pattern}: no file matches. Check the pattern")


def expanded(patterns: Sequence[str]) -> list[str]:
    return [path for pattern in patterns for path in _matches(pattern)]


def open_runs(
    patterns: Sequence[str], reading: Reading, resources: ExitStack, elf: str | None = None
) -> dict[str, Session]:
    """By path. `elf` takes the place of the one in `reading`."""
    from traceglass.formats._registry import without_companions

    paths = expanded(patterns)
    seen: set[str] = set()
    for path in paths:
        if (real := os.path.realpath(user_path(path))) in seen:
            raise UsageError(f"{path} is given twice, and would pass for two runs that agree")
        seen.add(real)
    if elf:
        reading = replace(reading, elf=elf)
    return {
        path: resources.enter_context(opened([path], reading))
        for path in map(os.fspath, without_companions(paths))
    }
