"""Calling a plot's functions on a batch, here or in the process of their plugin."""

import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar, cast

from traceglass.plots._plots import Events, Plot
from traceglass.plots._shapes import Hit, Shape, as_tuple

_Reply = TypeVar("_Reply")
_Owner = TypeVar("_Owner", Plot, Events)

Function = Callable[..., Any]
Styles = tuple[list[tuple[Shape, ...]], list[int]]
"""The distinct sets of shapes, and which of them each hit has."""


@dataclass(frozen=True)
class Remote:
    """Stands for a function that lives in a plugin's process."""

    number: int
    parameters: list[str]
    send: Callable[[int, Function, tuple[Any, ...]], Any] | None = None

    def __call__(self) -> None:
        raise TypeError("a plugin's function is called through `apply`")


def parameters_of(function: Function) -> list[str]:
    """The names of the parameters that have no default."""
    if isinstance(function, Remote):
        return function.parameters
    return [
        each.name
        for each in inspect.signature(function).parameters.values()
        if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
    ]


def with_functions(owner: _Owner, change: Callable[[Function], Function]) -> _Owner:
    """A copy of a plot in which each function is replaced."""
    changed: dict[str, Any] = {}
    for field in fields(owner):
        value = getattr(owner, field.name)
        if isinstance(value, Events):
            changed[field.name] = with_functions(value, change)
        elif callable(value):
            changed[field.name] = change(value)
    return replace(owner, **changed)


def apply(job: Callable[..., _Reply], function: Function, *arguments: Any) -> _Reply:
    """Runs `job(function, *arguments)` where the function lives."""
    if isinstance(function, Remote) and function.send:
        return cast(_Reply, function.send(function.number, job, arguments))
    return job(function, *arguments)


def accepted(predicate: Function, columns: Sequence[Any], rows: int) -> Any:
    import numpy as np

    mask = np.asarray(predicate(*columns))
    if mask.dtype != bool or mask.shape not in ((), (rows,)):
        raise TypeError(
            f"the predicate must give a boolean for each of its {rows} rows, "
            f"but gave {mask.dtype} of shape {mask.shape}"
        )
    return np.broadcast_to(mask, rows)


def make_hits(rows: Sequence[Sequence[Any]]) -> list[Hit]:
    return [
        Hit(None if track < 0 else track, ts, end, value, level, count, _ids(ids))
        for track, ts, end, value, level, count, *ids in rows
    ]


def _ids(ids: list[int]) -> tuple[int, ...]:
    return tuple(each for each in ids if each >= 0)


def styles_of(shape: Function, rows: Sequence[Sequence[Any]], extras: Sequence[bytes]) -> Styles:
    """`extras` holds, as a JSON array for each hit, the fields that the function asks for."""
    numbers: dict[tuple[Shape, ...], int] = {}
    chosen = [
        numbers.setdefault(as_tuple(shape(hit, *json.loads(extra))), len(numbers))
        for hit, extra in zip(make_hits(rows), extras, strict=True)
    ]
    return list(numbers), chosen
