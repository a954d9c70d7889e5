"""How findings and diagnostics are put into words, in a terminal and on paper alike."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from traceglass.model.diagnostics import Diagnostic
from traceglass.model.times import format_duration

# The folders of a path in a sentence. Those under /sys and /proc are advice, and nobody's own.
_FOLDERS = re.compile(r"""(?<![^\s("'`])(?!/sys/|/proc/)/(?:(?:(?![:,;)] )[^/\n"'`])+/)+""")


def without_folders(message: str) -> str:
    """For a report, which leaves the machine."""
    return _FOLDERS.sub("", message)


def label(key: str) -> str:
    return key.removesuffix("_ns").replace("_", " ")


def _is_for_people(key: str) -> bool:
    return key not in ("ts", "span_id", "track_id")


def value_text(key: str, value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if value is None:
        return ""
    if key.endswith("_ns"):
        return format_duration(value)
    return f"{value:.0%}" if key.endswith("share") else str(value)


def split_evidence(evidence: Mapping[str, Any]) -> tuple[str, list[list[dict[str, Any]]]]:
    """A list of objects is a table; all else goes on one line."""
    figures, tables = [], []
    for key, value in evidence.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            columns = list(filter(_is_for_people, value[0]))
            tables.append([{column: row.get(column) for column in columns} for row in value])
        elif _is_for_people(key) and (text := value_text(key, value)):
            figures.append(f"{label(key)} {text}")
    return "; ".join(figures), tables


def merge_alike(
    diagnostics: Iterable[Diagnostic], source_name: Callable[[int], str | None]
) -> Iterator[tuple[Diagnostic, str | None]]:
    """What several sources say alike, such as the logs of 32 cores, once, with who says it."""
    alike: dict[tuple[str, str], list[Diagnostic]] = {}
    for each in diagnostics:
        alike.setdefault((each.code, each.message), []).append(each)
    for first, *others in alike.values():
        name = source_name(first.source_id)
        if name and others:
            name += f" and {len(others)} more"
        yield replace(first, count=first.count + sum(each.count for each in others)), name
