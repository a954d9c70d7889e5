"""What the panels ask about the whole trace, answered by the server's own routes."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from typing import Any, get_args

from traceglass.model.errors import UsageError
from traceglass.server.calls import Call, Served
from traceglass.server.one_file.packing import Pack, Piece, deflate_json
from traceglass.server.routes import make_app
from traceglass.store.session import Session

_OVERVIEW_BINS = 600
_TREE_ROWS = 10_000
_LISTED_ROWS = 5000
_SWITCH_BINS = 50_000
_MOST_EVENTS = 10_000
_LEAST_LIMIT = 50
# Each of these questions reads a table again, so a large trace is asked fewer.
_MOST_NAMES, _MOST_FRAMES, _MOST_FUNCTIONS, _MOST_VALUES = 40, 10, 40, 100
_ROWS_READ_FOR_A_PANEL = 20_000_000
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
            elif key == "columns" or "columns" not in reply:
                yield from _ids_in(value)


class Answers:
    """Asks the most useful questions first, and keeps the answers that fit in `room` bytes."""

    def __init__(self, session: Session, pack: Pack, room: int) -> None:
        session = copy(session)
        session.elf, session.source_folders = None, []  # source text stays on this machine
        app = make_app(session)
        self._state, self._timeline, self._pack = app.state, session.timeline, pack
        self._routes = {
            each.path.removeprefix("/api/"): each.answer
            for each in app.routes
            if isinstance(each, Served)
        }
        self._room = room
        self.listed: list[tuple[str, dict[str, Any], Piece]] = []
        self.mentioned: dict[int, None] = {}
        """The ids of the spans that the answers link to."""
        self.left_out: dict[str, None] = {}
        self.shortened: dict[str, None] = {}
        self.findings: list[dict[str, Any]] = []

    def ask(self, route: str, **given: Any) -> Any:
        return self._routes[route](Call(self._state, given))

    def gather(self) -> None:
        self.findings = (self._keep("the findings", "findings") or {}).get("findings", [])
        names = self._keep("the summary", "name-totals", cut="names") or {"names": []}
        self._keep("the tracks' totals", "track-totals")
        self._keep("the overview", "overview", limit=("bins", _OVERVIEW_BINS))
        self._keep("the bookmarks", "bookmarks")
        if self._rows("gst_raw_proctime"):
            self._keep("the pipeline graph", "pipeline")
        self._trees()
        slowest = self._frames()
        functions = self._profiles()
        if self._rows("context_switches") and self._keep("the switches", "switch-tracks"):
            self._keep("the switches", "switches", limit=("bins", _SWITCH_BINS))
        self._values()
        self._events()
        for function in functions[: self._affordable("instructions", _MOST_FUNCTIONS)]:
            self._keep("some functions' code", "instructions/annotation", function=function)
        for frame in slowest:
            self._frame(*frame)
        for each in names["names"][: self._affordable("spans", _MOST_NAMES)]:
            self._keep("some names' calls", "name", name=each["name"])
            for mode in ("top-down", "bottom-up"):
                self._tree("some names' callers and callees", mode=mode, focus=each["name"])

    def _rows(self, table: str) -> int:
        return sum(source.row_count(table) for source in self._timeline.sources)

    def _affordable(self, table: str, most: int) -> int:
        return max(1, min(_ROWS_READ_FOR_A_PANEL // max(self._rows(table), 1), most))

    def _keep(
        self,
        what: str,
        route: str,
        *,
        limit: tuple[str, int] | None = None,
        cut: str | None = None,
        **given: Any,
    ) -> Any:
        """An answer that is too large gets a lower `limit`, or less of its list `cut`."""
        parameter, most = limit or ("", 0)
        try:
            reply = self.ask(route, **given, **{parameter: most})
            # No answer takes over half of what is left, so that the later ones have a chance.
            while 2 * len(deflated := deflate_json(reply)) > self._room:
                most = (len(reply[cut]) if cut else most) // 4
                if most < _LEAST_LIMIT:
                    self.left_out[what] = None
                    return None
                self.shortened[what] = None
                if cut:
                    reply[cut] = reply[cut][:most]
                else:
                    reply = self.ask(route, **given, **{parameter: most})
        except UsageError as refusal:  # the panel shows it, as it would the server's
            reply, deflated = None, deflate_json({"error": str(refusal)})
        self._room -= len(deflated) + len(str(given))
        self.listed.append((route, given, self._pack.add(deflated)))
        self.mentioned |= dict.fromkeys(_ids_in(reply))
        return reply

    def _tree(self, what: str, **given: Any) -> Any:
        return self._keep(what, "tree", limit=("limit", _TREE_ROWS), **given)

    def _trees(self) -> None:
        if not (self._rows("spans") or self._rows("samples")):
            return
        has_both = bool(self._rows("spans") and self._rows("samples"))
        for samples in (False, True)[: 1 + has_both]:
            for per_thread in (True, False):  # the last stays cached for the names
                for mode in ("top-down", "flat", "bottom-up"):
                    self._tree("the call trees", mode=mode, per_thread=per_thread, samples=samples)
        if self._rows("spans"):
            self._keep("the loops", "loops", limit=("limit", _LISTED_ROWS))
        if self._rows("parents"):
            self._keep("the parallel regions", "parallel")

    def _frames(self) -> list[tuple[int, int, str, int]]:
        """Gives the duration, number, start and track of the slowest."""
        if not (self._rows("spans") or self._rows("events")):
            return []
        self._keep("the frames", "frame_strip", limit=("slices", _LISTED_ROWS))
        frames = self._keep("the frames", "frames", limit=("limit", _LISTED_ROWS)) or {}
        if "columns" not in frames:
            return []
        listed = (frames["columns"][name] for name in ("dur", "number", "ts", "track_id"))
        slowest = sorted(zip(*listed, strict=True), key=lambda frame: -frame[0])
        return slowest[: self._affordable("spans", _MOST_FRAMES)]

    def _frame(self, dur: int, number: int, ts: str, track: int) -> None:
        what, end = "some frames' calls", str(int(ts) + max(dur, 1))
        self._keep(what, "frame", number=number)
        self._tree(what, mode="flat", start=ts, end=end, tracks=[track], clip=True)

    def _profiles(self) -> list[str]:
        """Gives the functions, the busiest first."""
        if not self._rows("instructions"):
            return []
        from traceglass.formats.riscv.profile import Grouping

        route, limit = "instructions/profile", ("limit", _LISTED_ROWS)
        by = {by: self._keep("the profiles", route, limit=limit, by=by) for by in get_args(Grouping)}
        rows = (by["function"] or {}).get("rows", [])
        rows.sort(key=lambda row: row["sleep_cycles"] - row["cycles"])
        return [row["function"] for row in rows if row["function"]]

    def _values(self) -> None:
        layers = self._timeline.tiles.layers
        lines = [
            (track.id, layer)
            for track in self._timeline.tracks
            for layer in layers.get(track.id, {}).values()
            if layer.layer.column is not None
        ]
        rows = 0
        for track, layer in lines[:_MOST_VALUES]:
            if rows < _ROWS_READ_FOR_A_PANEL:
                self._keep("some charts of values", "values", track=track, layer=layer.layer.name)
            rows += layer.count
        if not lines and self._rows("spans") < _ROWS_READ_FOR_A_PANEL:
            choices = self._keep("some charts of values", "value-choices") or {"arguments": []}
            for argument in choices["arguments"][:1]:
                self._keep("some charts of values", "values", argument=argument, span=choices["name"])

    def _events(self) -> None:
        """The list repeats what the timeline holds, so it is worth its room only if it is short."""
        with suppress(UsageError):
            layers = (each for own in self._timeline.tiles.layers.values() for each in own.values())
            if sum(layer.count for layer in layers) > 10 * _MOST_EVENTS:
                return
            if self.ask("events/count")["size"] <= _MOST_EVENTS and self._keep(
                "the event list", "events/page", first=0, count=_MOST_EVENTS
            ):
                self._keep("the event list", "events/count")
