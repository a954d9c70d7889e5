"""What the viewer's panels ask about the whole trace, the most useful first."""

import time
from contextlib import suppress
from typing import Any, get_args

from traceglass.model.errors import UsageError
from traceglass.report.wording import without_folders
from traceglass.server.one_file.answers import Answers
from traceglass.server.one_file.packing import deflate_json
from traceglass.store.timeline import Timeline

_OVERVIEW_BINS = 600
_TREE_ROWS = 10_000
_LISTED_ROWS = 5000
_BINS = 100_000
_MOST_EVENTS = 10_000
_MOST_NAMES, _MOST_FRAMES, _MOST_FUNCTIONS, _MOST_VALUES = 40, 10, 40, 100
# Beyond the first screen, the call tree and the frames, each question reads a table once more.
_ROWS_READ_FOR_A_PANEL = 5_000_000
_PLOTS_POLL_SECONDS = 0.02
_TREES = {"top-down": "the call tree", "flat": "the totals", "bottom-up": "the bottom-up tree"}


class Questions:
    def __init__(self, timeline: Timeline, answers: Answers) -> None:
        self._timeline, self._answers, self._keep = timeline, answers, answers.keep

    def first_screen(self) -> tuple[list[str], list[str]]:
        """Gives the findings' messages, and the names that take most time."""
        findings = self._keep("the findings", "findings", cut="findings") or {"findings": []}
        totals = self._keep("the summary", "name-totals", cut="names") or {"names": []}
        self._keep("the overview", "overview", limit=("bins", _OVERVIEW_BINS))
        self._keep("the tracks' totals", "track-totals")
        self._keep("the bookmarks", "bookmarks", cut="bookmarks")
        messages = [each["message"] for each in findings["findings"]]
        return messages, [each["name"] for each in totals["names"]]

    def other_panels(self, names: list[str]) -> None:
        if self._rows("gst_raw_proctime"):
            self._keep("the pipeline graph", "pipeline")
        if self._timeline.diagnostics:
            self._keep("the places of damage", "damage")
        self._trees(per_thread=False)
        slowest = self._frames()
        functions = self._profiles()
        self._plots()
        if self._rows("context_switches") and self._keep("the switches", "switch-tracks"):
            self._keep("the context switches", "switches", limit=("bins", _BINS))
        if self._rows("parents"):
            self._keep("the parallel regions", "parallel")
        if self._affordable("the loops", "spans", 1):
            self._keep("the loops", "loops", limit=("limit", _LISTED_ROWS))
        if self._rows("samples") or self._affordable("the trees by thread", "spans", 1):
            self._trees(per_thread=True)
        self._values()
        self._events()
        what = "the code of single functions"
        for function in functions[: self._affordable(what, "instructions", _MOST_FUNCTIONS)]:
            self._keep("the code of some functions", "instructions/annotation", function=function)
        for name in names[: self._affordable("the calls of single names", "spans", _MOST_NAMES)]:
            self._keep("the calls of some names", "name", name=name)
            for mode in ("top-down", "bottom-up"):
                self._tree("the callers and callees of some names", mode=mode, focus=name)
        for frame in slowest:
            self._frame(*frame)

    def _rows(self, table: str) -> int:
        """About how many of them the selection holds."""
        timeline = self._timeline
        rows = sum(source.row_count(table) for source in timeline.sources)
        if not (rows and timeline.is_cut):
            return rows
        layers = (each for own in timeline.tiles.layers.values() for each in own.values())
        rows = sum(layer.count for layer in layers if layer.table.name == table) or rows
        start, end = self._range()
        return rows * (end - start) // (timeline.end + 1 - timeline.start) + 1

    def _range(self) -> tuple[int, int]:
        first, last = self._timeline.start, self._timeline.end + 1
        start, end = self._timeline.window or (first, last)
        return max(start, first), min(end, last)

    def _affordable(self, what: str, table: str, most: int) -> int:
        """How many questions to ask that each read the table."""
        if not (rows := self._rows(table)):
            return 0
        if rows > _ROWS_READ_FOR_A_PANEL:
            self._answers.not_asked[what] = None
        return min(_ROWS_READ_FOR_A_PANEL // rows, most)

    def _tree(self, what: str, **given: Any) -> None:
        self._keep(what, "tree", limit=("limit", _TREE_ROWS), **given)

    def _trees(self, *, per_thread: bool) -> None:
        kinds = bool(self._rows("spans")) + bool(self._rows("samples"))
        for samples in (False, True)[:kinds]:
            for mode, what in _TREES.items():
                what = "the trees by thread" if per_thread else what
                what = "the trees of samples" if samples else what
                self._tree(what, mode=mode, per_thread=per_thread, samples=samples)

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
        return slowest[: _MOST_FRAMES if self._rows("spans") < _ROWS_READ_FOR_A_PANEL else 1]

    def _frame(self, dur: int, number: int, ts: str, track: int) -> None:
        what, end = "the calls of some frames", str(int(ts) + max(dur, 1))
        self._keep(what, "frame", number=number)
        self._tree(what, mode="flat", start=ts, end=end, tracks=[track], clip=True)

    def _profiles(self) -> list[str]:
        """Gives the functions, the busiest first."""
        if not self._rows("instructions"):
            return []
        from traceglass.formats.riscv.profile import Grouping

        route, limit = "instructions/profile", ("limit", _LISTED_ROWS)
        by = {
            by: self._keep("the profiles", route, limit=limit, by=by) for by in get_args(Grouping)
        }
        rows = (by["function"] or {}).get("rows", [])
        rows.sort(key=lambda row: row["sleep_cycles"] - row["cycles"])
        return [row["function"] for row in rows if row["function"]]

    def _plots(self) -> None:
        """Each is drawn once, in fine bins. Its key and origin would give away a plugin's path."""
        while (listing := self._answers.ask("plots/list"))["busy"]:
            time.sleep(_PLOTS_POLL_SECONDS)
        (start, end), kept = self._range(), []
        limit, during = ("bins", min(_BINS, end - start)), {"start": str(start), "end": str(end)}
        for number, plot in enumerate(listing["plots"]):
            what, key = f"the plot {plot['name']}", {"key": str(number)}
            given = {"key": plot["key"], "tracks": plot["tracks"]} | during
            if plot["dormant"]:
                self._answers.not_asked[what] = None
            elif not plot["ready"] or self._keep(
                what, "plots/draw", limit=limit, known_as=key, **given
            ):
                texts = {n: plot[n] and without_folders(plot[n]) for n in ("origin", "error")}
                kept.append(plot | texts | key)
            else:
                self._answers.left_out[what] = None
        # Some fail only as they draw.
        listing = self._answers.ask("plots/list")
        self._answers.failures += (
            f"{p['name']}: {p['error']}" for p in listing["plots"] if p["error"]
        )
        reply = {"busy": False, "watching": False, "plots": kept} | during
        self._answers.add("plots/list", {}, deflate_json(reply))

    def _values(self) -> None:
        what, layers = "some charts of values", self._timeline.tiles.layers
        lines = [
            (track.id, layer)
            for track in self._timeline.tracks
            for layer in layers.get(track.id, {}).values()
            if layer.layer.column is not None
        ]
        rows = 0
        for number, (track, layer) in enumerate(lines):
            if number >= _MOST_VALUES or rows > _ROWS_READ_FOR_A_PANEL:
                self._answers.not_asked[what] = None
                break
            self._keep(what, "values", track=track, layer=layer.layer.name)
            rows += layer.count
        if not lines and (not self._rows("spans") or self._affordable(what, "spans", 1)):
            choices = self._keep(what, "value-choices") or {"arguments": []}
            for argument in choices["arguments"][:1]:
                self._keep(what, "values", argument=argument, span=choices["name"])

    def _events(self) -> None:
        """The list repeats what the timeline holds, so it is worth its room only if it is short."""
        layers = self._timeline.tiles.layers
        tables = {each.table.name for own in layers.values() for each in own.values()}
        if sum(map(self._rows, tables)) > 10 * _MOST_EVENTS:
            return
        with suppress(UsageError):
            if self._answers.ask("events/count")["size"] <= _MOST_EVENTS and self._keep(
                "the event list", "events/page", first=0, count=_MOST_EVENTS
            ):
                self._keep("the event list", "events/count")
