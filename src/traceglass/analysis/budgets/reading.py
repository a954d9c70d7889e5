"""Reads a budget. Whatever is not understood is an error, since a typo must not pass a build."""

import codecs
import glob
import math
import re
import sys
from collections.abc import Callable, Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from traceglass.analysis.budgets.rules import FIGURES, PERCENTILE, Budget, Rule, unit_of
from traceglass.model.errors import UsageError
from traceglass.model.percentages import parse_percentage
from traceglass.model.selection import Selection
from traceglass.model.times import parse_duration

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_Value = TypeVar("_Value")

_VERSION = 1
_MAX_BYTES = 1 << 22
_LIMITS = ("max", "min", "max_growth", "max_drop")
_RULE_KEYS = (
    *FIGURES,
    *_LIMITS,
    *("name", "figure", "start", "end", "track", "allow_missing", "allow_lost_data"),
)
_STRING_OR_COMMENT = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}' r"|'''.*?'{3,5}" r'|"(?:\\.|[^"\\\n])*"' r"|'[^'\n]*'|#[^\n]*", re.S
)
_KEY = re.compile(r"""\s*(\[*)\s*["']?([^\s"'=.\]]+)["']?\s*[=.\]]""")


def _lines_of_keys(text: str) -> list[dict[str, int]]:
    """For the top of the file and then each rule, whose header is under "". tomllib keeps none."""
    bare = _STRING_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n") or found[0], text)
    tables: list[dict[str, int]] = [{}]
    for number, line in enumerate(bare.split("\n"), 1):
        if found := _KEY.match(line):
            if found.groups() == ("[[", "rule"):
                tables.append({"": number})
            tables[0 if found[1] else -1].setdefault(found[2], number)
    return tables


class _Table:
    def __init__(
        self, path: str, label: str, values: dict[str, Any], lines: dict[str, int]
    ) -> None:
        self._path, self._label, self.values, self._lines = path, label, values, lines

    def place(self, key: str = "") -> str:
        line = self._lines.get(key) or self._lines.get("")
        return ", ".join(filter(None, (self._path, f"line {line}" if line else "", self._label)))

    def error(self, key: str, cause: str) -> UsageError:
        return UsageError(f"{self.place(key)}: {cause}")

    def refuse_others(self, known: Collection[str], advice: str = "") -> None:
        for key in self.values:
            if key not in known:
                near = get_close_matches(key.lower(), known, 1)
                usual = f"Did you mean `{near[0]}`?" if near else f"The keys are {', '.join(known)}"
                raise self.error(key, f"there is no key `{key}` here. {advice or usual}")

    def get(self, key: str, parse: Callable[[Any], _Value]) -> _Value | None:
        try:
            return parse(self.values[key]) if key in self.values else None
        except UsageError as error:
            raise self.error(key, f"`{key}`: {error}") from None


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise UsageError("it must be some text in quotes")
    return value


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list) and value else [value]))


def _tracks(value: object) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else [value]
    return _texts([str(each) if type(each) is int else each for each in listed])


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise UsageError("it must be true or false, without quotes")
    return value


def _allowance(value: object) -> bool | frozenset[str]:
    if isinstance(value, bool):
        return value
    if not isinstance(value, list):
        raise UsageError('it must be true, false, or a list such as ["unfinished"]')
    return frozenset(map(_text, value))


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < math.inf:
        raise UsageError(f"{value!r} is not a number. Write one without quotes or a unit")
    return value


def _duration(value: object) -> float:
    if not isinstance(value, str):
        raise UsageError(f'{value!r} is not a time. Give a unit, in quotes, as in "2.5ms"')
    if (time := parse_duration(value)) < 0:
        raise UsageError(f"{value!r} is less than no time")
    return time


def _moment(value: object) -> str:
    if not isinstance(value, str):
        raise UsageError(f'{value!r} is not a time. Write it as in "2s" or "enter:main"')
    Selection(value).validate()
    return value


def _figure(table: _Table, kind: str) -> str | None:
    figure = table.get("figure", _text)
    if kind == "sql":
        if figure:
            raise table.error("figure", "an `sql` rule has no `figure`: the query gives it")
    elif figure not in FIGURES[kind] and not PERCENTILE.fullmatch(figure or ""):
        cause = f"`{kind}` has no figure {figure!r}" if figure else "`figure` is missing"
        choices = f"{', '.join(FIGURES[kind])} or a percentile such as p99"
        raise table.error("figure", f"{cause}. Give {choices}")
    return figure


def _limits(table: _Table, unit: str) -> dict[str, float]:
    amount = _duration if unit == "ns" else _number
    parsers = zip(_LIMITS, (amount, amount, parse_percentage, parse_percentage), strict=True)
    limits = {key: value for key, parse in parsers if (value := table.get(key, parse)) is not None}
    if not limits:
        raise table.error("", f"it has no limit, so it could not fail. Give {' or '.join(_LIMITS)}")
    if limits.get("min", -math.inf) > limits.get("max", math.inf):
        raise table.error("min", "`min` is above `max`, so it could not pass")
    return limits


def _rule(table: _Table) -> Rule:
    misplaced = table.values.keys() & {"baseline", "version"}
    table.refuse_others(_RULE_KEYS, "Put it above the first [[rule]]" if misplaced else "")
    kinds = [key for key in table.values if key in FIGURES]
    if len(kinds) != 1:
        cause = f"it has {' and '.join(kinds)}" if kinds else "it does not say what to measure"
        raise table.error("".join(kinds[-1:]), f"{cause}. Give just one of {', '.join(FIGURES)}")
    (kind,) = kinds
    is_marked = kind == "frames" and table.values[kind] is True
    subject = None if is_marked else table.get(kind, _text)
    figure = _figure(table, kind)
    unit = unit_of(kind, figure)
    if kind == "sql" and any(isinstance(table.values.get(key), str) for key in ("max", "min")):
        unit = "ns"
    selection = {
        "start": table.get("start", _moment),
        "end": table.get("end", _moment),
        "tracks": table.get("track", _tracks),
    }
    about = " ".join(filter(None, (kind, subject and " ".join(subject.split())[:60], figure)))
    return Rule(
        name=table.get("name", _text) or about,
        place=table.place(kind),
        kind=kind,
        subject=subject,
        figure=figure,
        unit=unit,
        limits=_limits(table, unit),
        selection={key: value for key, value in selection.items() if value},
        allow_missing=table.get("allow_missing", _flag) or False,
        allow_lost_data=table.get("allow_lost_data", _allowance) or False,
    )


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Check the path of the budget") from None
    if len(data) > _MAX_BYTES:
        raise UsageError(f"{path}: a budget may have 4 MiB. Is this one?")
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: this is not UTF-8. Save the budget so") from None


def _parsed(path: Path, text: str) -> dict[str, Any]:
    try:
        return dict(tomllib.loads(text))
    except RecursionError:
        raise UsageError(f"{path}: this nests too deeply to be a budget") from None
    except ValueError as error:
        cause, place = str(error), ""
        if found := re.fullmatch(r"(.*) \(at (line (\d+), column \d+)\)", cause, re.S):
            cause, place = found[1], f", {found[2]}"
            if re.search(r"= *[\w.]*[^\W\d]|= *[\d.]+ *%", text.split("\n")[int(found[3]) - 1]):
                cause += '. Text, times and percentages need quotes, as in "2ms"'
        raise UsageError(f"{path}{place}: this is not valid TOML: {cause}") from None


def _beside(budget: Path, pattern: str) -> str:
    path = budget.parent / Path(pattern).expanduser()
    if path.exists() or glob.escape(pattern) == pattern:
        return str(path)
    return str(Path(glob.escape(str(budget.parent))) / Path(pattern).expanduser())


def read_budget(path: Path) -> Budget:
    text = _read_text(path)
    values = _parsed(path, text)
    top_lines, *rule_lines = _lines_of_keys(text)
    top = _Table(str(path), "", values, top_lines)
    version = values.get("version", _VERSION)
    if type(version) is not int or version != _VERSION:
        raise top.error("version", f"the version is {version!r}; this traceglass reads {_VERSION}")
    misplaced = values.keys() & _RULE_KEYS
    top.refuse_others(("rule", "baseline", "version"), "Put it under a [[rule]]" * bool(misplaced))
    listed = values.get("rule")
    if not listed or not isinstance(listed, list) or not all(isinstance(r, dict) for r in listed):
        raise top.error("rule", "there are no rules. Begin each with the line [[rule]]")
    if len(rule_lines) != len(listed):  # they are inline tables
        rule_lines = [{}] * len(listed)
    rules = [
        _rule(_Table(str(path), f"rule {number}", *each))
        for number, each in enumerate(zip(listed, rule_lines, strict=True), 1)
    ]
    return Budget(
        str(path), rules, [_beside(path, each) for each in top.get("baseline", _texts) or ()]
    )
