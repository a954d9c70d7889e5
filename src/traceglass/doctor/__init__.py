"""Checks of the optional parts. Each module here has a function `checks()`."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple


class Check(NamedTuple):
    part: str
    ok: bool
    detail: str
    """What was found, or what is missing and what that leaves out."""
    advice: str = ""
    """How to get it."""


def all_checks() -> Iterator[Check]:
    for module in pkgutil.iter_modules(__path__):
        yield from import_module(f"{__name__}.{module.name}").checks()
