"""Profiles and annotated code of instruction traces. Only the viewer calls these."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, cast

from traceglass.analysis.instructions import instruction_query
from traceglass.server.calls import Call, amount, route
from traceglass.server.routes.source import find_source
from traceglass.server.selection import scope_of
from traceglass.store.session import Session

_ROWS = 5000


def _condition(call: Call) -> str:
    scope = scope_of(call)
    tracks = (
        "true" if scope.tracks is None else f"track_id IN (SELECT unnest({sorted(scope.tracks)}))"
    )
    return f"{scope.time_condition()} AND {tracks}"


def _with_hex(row: dict[str, Any]) -> dict[str, Any]:
    """A browser's numbers are too short for an address."""
    return row | {key: f"{row[key]:08x}" for key in ("pc", "target") if row.get(key) is not None}


def _profile(call: Call) -> object:
    from traceglass.formats.riscv.profile import Grouping, profile

    by, top = cast(Grouping, str(call.given.get("by"))), amount(call.given, "limit", _ROWS)
    rows = profile(instruction_query(call.timeline), by, top, _condition(call))
    return {"by": by, "rows": list(map(_with_hex, rows))}


def _source_file(session: Session, recorded: str) -> Path | None:
    """A store may name any file, so only the user's own ELF leads out of the chosen folders."""
    from traceglass.formats.riscv.source_files import seek_source

    found = find_source(session.source_folders, recorded)
    return found or (session.elf and seek_source(recorded, (), [session.elf.absolute()]))


def _annotation(call: Call) -> object:
    from traceglass.formats.riscv.annotation import annotate

    query, function = instruction_query(call.timeline), str(call.given.get("function"))
    found = annotate(query, function, partial(_source_file, call.session), _condition(call))
    return asdict(found) | {"assembly": list(map(_with_hex, found.assembly))}


ROUTES = [
    route("POST", "instructions/profile", _profile),
    route("POST", "instructions/annotation", _annotation),
]
