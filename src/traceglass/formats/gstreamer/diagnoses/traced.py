"""Reads a run of our own tracer, which measures what must be worked out from other traces."""

import json
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from traceglass.formats._format import Query
from traceglass.formats.gstreamer.diagnoses.elements import Element, Levels, Timings
from traceglass.formats.gstreamer.diagnoses.loading import IS_FULL, Run
from traceglass.model.tables import TRACK_ID_STEP

_NEEDED = {"proctime", "queuelevel", "buffer", "graphic"}


class Notice(NamedTuple):
    ts: float
    element: str
    name: str
    text: str | None


class OpenCall(NamedTuple):
    """Where a thread was when the trace ended."""

    element: str
    name: str
    category: str
    since: float
    outermost: str


def _merged(parts: list[Timings]) -> Timings:
    both = np.concatenate([Timings(), *parts], axis=1)
    return Timings(*both[:, np.argsort(both[0], kind="stable")])


class TracedRun(Run):
    is_traced = True

    def __init__(self, query: Query, source_id: int, settings: str) -> None:
        super().__init__(query, source_id)
        chosen = json.loads(settings)
        self.is_whole = not chosen["filtered"] and set(chosen["measures"]) >= _NEEDED
        self.is_snapshot = bool(self._rows("key", "metadata", "AND key = 'snapshot'"))
        self.pipeline_of: dict[str, str] = dict(self._rows("element, pipeline", "gst_elements"))
        self.fed = {name for (name,) in self._rows("to_element", "gst_links")}
        on_elements = """(SELECT e.*, t.name AS element, t.source_id
            FROM events e JOIN stored.tracks t ON t.id = e.track_id AND t.kind = 'element')"""
        columns = f"ts - {self.origin}, element, name, args->>'text'"
        self.notices = [Notice(*row) for row in self._rows(columns, on_elements, "ORDER BY ts, id")]
        self.drops = self._rows(
            f"element, reason, sum(count), min(ts) - {self.origin}, max(ts) - {self.origin}",
            "gst_dropped",
            "GROUP BY ALL ORDER BY 3 DESC",
        )
        self._read_work()
        self._read_breaks()

    def state_of(self, element: str) -> Notice | None:
        """The last state that its pipeline reached."""
        states = self._states(self.pipeline_of.get(element, ""))
        return states[-1] if states else None

    def open_calls(self) -> list[OpenCall]:
        rows = self._query(f"""
            WITH calls AS (
                FROM spans WHERE starts_with(category, 'gst.')
                    AND track_id // {TRACK_ID_STEP} = {self._source_id:d})
            SELECT list(coalesce(args->>'element', name) ORDER BY ts DESC)
                    FILTER (dur IS NULL AND category != 'gst.wait')[1],
                arg_max(name, ts) FILTER (dur IS NULL), arg_max(category, ts) FILTER (dur IS NULL),
                max(ts + coalesce(dur, 0)) - {self.origin} AS since,
                arg_min(name, ts) FILTER (dur IS NULL)
            FROM calls GROUP BY track_id HAVING count(*) > count(dur) ORDER BY since""")
        return [OpenCall(*row) for row in zip(*(c.to_pylist() for c in rows.columns), strict=True)]

    def _states(self, pipeline: str) -> list[Notice]:
        return [each for each in self.notices if each.element == pipeline and each.name.isupper()]

    def _lanes(self, name: str) -> list[Element]:
        return [each for each in self.elements if each.name == name] or [self.element(name)]

    def _read_pushes(self) -> None:
        self._read_buffers()

    def _read_elements(self) -> None:
        self._read_latencies()
        levels = defaultdict(list)
        for (name,), columns in self._series(
            "gst_queuelevel", "queue", "buffers", "max_buffers", IS_FULL
        ):
            levels[name].append(columns)
        for name, parts in levels.items():
            for lane in filter(lambda each: each.pads, self._lanes(name)):
                ts, buffers, limit, is_full = np.concatenate(parts, axis=1)
                at_push = np.flatnonzero(np.isin(ts, lane.pushes))
                if len(rows := at_push[np.argsort(ts[at_push])]):
                    lane.levels = Levels(ts[rows], buffers[rows], limit[rows], is_full[rows] == 1)

    def _read_work(self) -> None:
        own: dict[Element, list[Timings]] = defaultdict(list)
        # A row's time is that of the push which ends it, and which may begin the next cycle.
        for (name,), (ts, took) in self._series("gst_proctime", "element", "time_ns"):
            if not (element := self._lanes(name)[0]).is_queue:
                own[element].append(Timings(ts - 1, took))
        for (name, callback), (ts, took, threads) in self._series(
            "gst_callback", "element, callback", "time_ns", "thread"
        ):
            element = self._runner_of(name, callback, threads[len(threads) // 2])
            element.callbacks[callback] = float(took.sum())
            own[element].append(Timings(ts - 1, took))
        for element in self.elements:
            element.work = _merged(own[element])
            element.is_origin = not element.inputs
            element.dropped = 0
        for (name,), (ts, took) in self._series(
            "gst_blocked", "element", "time_ns", where="reason = 'input'"
        ):
            for lane in self._lanes(name):
                is_its = np.isin(ts, lane.pushes)
                lane.idle = Timings(ts[is_its] - 1, took[is_its])
        for name, reason, count, *_ in self.drops:
            if reason == "full":
                self._lanes(name)[0].dropped = int(count)
        for (name,), (ts, load) in self._series(
            "gst_cpuusage", "element", "load", where="element IS NOT NULL"
        ):
            self._lanes(name)[0].cpu_time = float(np.diff(ts, prepend=0) @ load / 100)

    def _runner_of(self, name: str, callback: str, thread: float) -> Element:
        """A probe before a queue runs on the thread that feeds it, where a stand-in takes it."""
        lanes = self._lanes(name)
        for lane in lanes:
            if lane.pads and lane.output.thread == thread:
                return lane
        for pad in (pad for lane in lanes if lane.pads for pad in lane.inputs):
            if pad.thread == thread:
                stand_in = self._elements[name, callback] = Element(
                    name, "probe", {}, True, inputs=[pad]
                )
                pad.owner.followers.append(stand_in)
                return stand_in
        return lanes[0]

    def _read_breaks(self) -> None:
        by_pipeline = {}
        for pipeline in set(self.pipeline_of.values()):
            states = self._states(pipeline)
            ends = [each.ts for each in states[1:]] + [self.end]
            by_pipeline[pipeline] = [
                (state.ts, end)
                for state, end in zip(states, ends, strict=False)
                if state.name != "PLAYING"
            ]
        for element in self.elements:
            element.breaks = by_pipeline.get(self.pipeline_of.get(element.name, ""), [])


def read_run(query: Query, source_id: int) -> Run:
    sql = f"SELECT value FROM metadata WHERE key = 'gst.tracer' AND source_id = {source_id:d}"
    settings = query(sql).column(0).to_pylist()
    return TracedRun(query, source_id, settings[0]) if settings else Run(query, source_id)
