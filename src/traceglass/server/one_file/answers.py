"""Asks the server's own routes, and keeps the answers that fit."""

from collections.abc import Iterator
from copy import copy
from typing import Any

from traceglass.model.errors import UsageError
from traceglass.plots._choices import Choices
from traceglass.plots._host import host_of
from traceglass.server.calls import Call, Served
from traceglass.server.one_file.packing import Pack, Piece, deflate_json
from traceglass.server.routes import make_app
from traceglass.store.session import Session

_LEAST_LIMIT = 50
_ID_KEYS = ("id", "longest_id", "shortest_id", "first_id")


def _ids_in(reply: object) -> Iterator[int]:
    if isinstance(reply, list):
        for each in reply:
            yield from _ids_in(each)
    elif isinstance(reply, dict):
        for key, value in reply.items():
            if key in _ID_KEYS:
                found = value if isinstance(value, list) else [value]
                yield from (each for each in found if isinstance(each, int))
            elif isinstance(value, dict) or "name" not in reply:
                yield from _ids_in(value)


class Answers:
    def __init__(self, session: Session, plots: Choices, pack: Pack, room: int) -> None:
        bare = copy(session)  # with plots of its own, apart from those of any open viewer
        bare.elf, bare.source_folders = None, []  # so that source text stays on this machine
        self.close = host_of(bare).close
        plots.add_to(bare)
        app = make_app(bare)
        self._routes = {
            each.path.removeprefix("/api/"): each.answer
            for each in app.routes
            if isinstance(each, Served)
        }
        self._state, self._pack, self._room = app.state, pack, room
        self.listed: list[tuple[str, dict[str, Any], Piece]] = []
        self.mentioned: dict[int, None] = {}
        """The ids of the spans that the answers link to."""
        self.shortened: dict[str, None] = {}
        self.left_out: dict[str, None] = {}
        self.not_asked: dict[str, None] = {}
        """For the time that they would take."""
        self.failures: list[str] = []
        """The errors of plots."""
        self.limits: dict[str, int] = {}
        """The lowest that each route was given."""

    def ask(self, route: str, **given: Any) -> Any:
        return self._routes[route](Call(self._state, given))

    def add(self, route: str, given: dict[str, Any], deflated: bytes) -> None:
        self._room -= len(deflated) + len(str(given))
        self.listed.append((route, given, self._pack.add(deflated)))

    def keep(
        self,
        what: str,
        route: str,
        *,
        limit: tuple[str, int] | None = None,
        cut: str | None = None,
        known_as: dict[str, Any] | None = None,
        **given: Any,
    ) -> Any:
        """An answer that is too large gets a lower `limit`, or less of its list `cut`.

        Gives None if that does not help. The page finds it by `known_as`, or else by `given`.
        """
        most = first_most = limit[1] if limit else 0
        # So that later answers have a chance.
        room = self._room // (5 if limit else 2)

        def ask() -> Any:
            return self.ask(route, **given, **({limit[0]: most} if limit else {}))

        try:
            reply = ask()
            while len(deflated := deflate_json(reply)) > room:
                most = len(reply[cut]) if cut else most
                if most <= _LEAST_LIMIT:
                    self.left_out[what] = None
                    return None
                most = max(min(most // 2, most * room * 3 // (4 * len(deflated))), _LEAST_LIMIT)
                reply = reply | {cut: reply[cut][:most]} if cut else ask()
        except UsageError as refusal:  # the panel shows it, as it would the server's
            reply, deflated = None, deflate_json({"error": str(refusal)})
        if most != first_most:
            self.shortened[what] = None
        self.limits[route] = min(most, self.limits.get(route, most))
        self.add(route, known_as or given, deflated)
        self.mentioned |= dict.fromkeys(_ids_in(reply))
        return reply
