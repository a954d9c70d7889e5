"""Which open files make one timeline, and where each lies in time. None is imported again."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from traceglass.model.errors import UsageError
from traceglass.model.reader_options import NO_READER_OPTIONS
from traceglass.model.selection import Selection
from traceglass.model.tables import MAX_SOURCES
from traceglass.model.times import parse_duration
from traceglass.server.replies import exact
from traceglass.store.manifest import Source
from traceglass.store.session import Joined, OpenOptions, Part, Session


class Wanted(NamedTuple):
    """A file as the page or a saved session names it."""

    name: str
    mark: str
    offset: int

    @classmethod
    def list_of(cls, given: object) -> list["Wanted"]:
        if not isinstance(given, list) or given[MAX_SOURCES:] or set(map(type, given)) - {dict}:
            raise UsageError(f"`files` must be a list of up to {MAX_SOURCES} objects")
        return [
            cls(
                str(each.get("name")),
                str(each.get("mark")),
                parse_duration(str(each.get("offset") or 0)),
            )
            for each in given
        ]


def mark_of(source: Source) -> str:
    """Tells files of one name apart by what they hold, wherever they have been moved."""
    unmoved = replace(source, clock=replace(source.clock, offset=None))
    rows = [(table, count) for table in sorted(source.tables) if (count := source.row_count(table))]
    return hashlib.sha256(ascii((unmoved.time_range(), rows)).encode()).hexdigest()[:16]


def _reading(options: OpenOptions) -> dict[str, object]:
    usual = asdict(NO_READER_OPTIONS)
    chosen = {name: value for name, value in asdict(options.reader).items() if value != usual[name]}
    if elf := options.reader.elf:
        is_dropped = options.workspace and elf.is_relative_to(options.workspace)
        chosen["elf"] = elf.name if is_dropped else str(elf.absolute())
    return chosen | ({"input_format": options.input_format} if options.input_format else {})


def describe(session: Session) -> list[dict[str, Any]]:
    timeline = session.timeline
    return [
        {
            "name": source.name,
            "mark": mark_of(source),
            "path": part.path and str(part.path),
            "reading": _reading(part.session.options),
            "offset_ns": exact(offset),
            # The offset, and what lined it up with the others.
            "moved_ns": exact(source.clock.offset or 0),
            "range": (times := source.time_range())
            and {"start": exact(times[0]), "end": exact(times[1])},
        }
        for part, source, offset in zip(
            session.parts, timeline.sources, timeline.offsets, strict=True
        )
    ]


def matching(wanted: Sequence[Wanted], *offers: Iterable[Part]) -> list[Part | None]:
    """For each, a part from the first offer that has one."""
    found: list[Part | None] = [None] * len(wanted)
    for offered in offers:
        _fill(found, wanted, offered)
    return found


def _fill(found: list[Part | None], wanted: Sequence[Wanted], offered: Iterable[Part]) -> None:
    """By content or, failing that, by name. No part is given twice."""
    spare: dict[Part, tuple[str, ...]] = {
        part: (part.source.name, mark_of(part.source)) for part in offered
    }
    for shared in (slice(0, 2), slice(1, 2), slice(0, 1)):
        parts_by_key: dict[tuple[str, ...], list[Part]] = {}
        for part, identity in reversed(spare.items()):
            parts_by_key.setdefault(identity[shared], []).append(part)
        for index, each in enumerate(wanted):
            key: tuple[str, ...] = each.name, each.mark
            if not found[index] and (parts := parts_by_key.get(key[shared])):
                found[index] = part = parts.pop()
                del spare[part]


def offsets_of(wanted: Sequence[Wanted]) -> dict[int | str, int | str]:
    return {index: each.offset for index, each in enumerate(wanted) if each.offset}


def join(
    parts: Sequence[Part], offsets: Mapping[int | str, int | str], selection: Selection
) -> Session:
    if not parts:
        raise UsageError("the last file cannot be removed")
    options = OpenOptions(
        replace(selection, offsets=offsets), threads=parts[0].session.options.threads
    )
    session = Session(Joined(parts), options)
    lenders = {part.session for part in parts}
    # A program says which source files may be shown, so one doubtful file rules it out for all.
    programs = {each.elf for each in lenders}
    session.elf = programs.pop() if len(programs) == 1 else None
    return session


def selection_of(session: Session) -> Selection:
    """Its window stays where it is, whatever the start of the timeline becomes."""
    given, (start, end) = session.options.selection, session.timeline.window or (None, None)
    return replace(
        given, start=None if given.start is None else start, end=None if given.end is None else end
    )
