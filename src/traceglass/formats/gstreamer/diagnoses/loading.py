"""Reads one source's elements from the gst_* views, whichever tracers filled them."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from traceglass.formats._format import Query
from traceglass.formats.gstreamer.diagnoses.elements import Element, Levels, Pad, Times, Timings

_VIEWS = ["proctime", "element_latency", "queuelevel", "buffer", "scheduletime", "interlatency"]
_VIEWS += ["latency", "framerate", "bitrate", "cpuusage", "rusage"]

# A level is read just after a buffer left, so a full queue is one buffer short of its limit.
IS_FULL = """
    (max_buffers > 0 AND buffers >= max_buffers * 0.9 - 1)
    OR (max_bytes > 0 AND bytes * (1 + 1 / greatest(buffers, 1)) >= max_bytes * 0.9)
    OR (max_time_ns > 0 AND time_ns * (1 + 1 / greatest(buffers, 1)) >= max_time_ns * 0.9)"""


def _thread(threads: Times) -> float | None:
    return None if np.isnan(middle := threads[len(threads) // 2]) else float(middle)


class Run:
    """One run of a program. Its times count from `origin`, which is a value of `ts`."""

    is_traced = False  # by our own tracer
    is_whole = True  # and not only some of its elements or measures

    def __init__(self, query: Query, source_id: int) -> None:
        self._query = query
        self._source_id = source_id
        self._elements: dict[tuple[str, str], Element] = {}
        times = " UNION ALL ".join(f"SELECT ts, source_id FROM gst_{view}" for view in _VIEWS)
        ((first, last),) = self._rows("min(ts), max(ts)", f"({times})")
        self.origin: int = first or 0
        self.end = float((last or 0) - self.origin)
        described = self._rows("element, type, properties, is_bin", "gst_elements")
        self._described = {name: (kind or "", text) for name, kind, text, _ in described}
        self._bins = {name for name, *_, is_bin in described if is_bin}
        self._read_pushes()
        self._read_elements()
        self._read_links()

    @property
    def elements(self) -> list[Element]:
        return list(self._elements.values())

    def when(self, start: float, end: float) -> dict[str, Any]:
        return {"ts": self.origin + round(start), "dur": round(end - start)}

    def element(self, name: str, pad: str = "") -> Element:
        kind, properties = self._described.get(name, ("", None))
        # Each stream through these is on its own, from sink_N to src_N.
        has_lanes = re.match("(gst)?(multiqueue|streamsynchronizer)", kind or name, re.IGNORECASE)
        key = name, pad.rpartition("_")[2] if has_lanes else ""
        if key not in self._elements:
            self._elements[key] = Element(
                name, kind, json.loads(properties or "{}"), self.is_traced
            )
        return self._elements[key]

    def _rows(self, columns: str, view: str, rest: str = "") -> list[tuple[Any, ...]]:
        sql = f"SELECT {columns} FROM {view} WHERE source_id = {self._source_id:d} {rest}"
        return list(zip(*(column.to_pylist() for column in self._query(sql).columns), strict=True))

    def _series(
        self, view: str, names: str, *values: str, where: str = "true"
    ) -> Iterator[tuple[Any, list[Times]]]:
        """For each track: its names, and its columns, with `ts` first and NaN for NULL."""
        tracks = self._rows(
            f"track_id, count(*), {names}", view, f"AND {where} GROUP BY ALL ORDER BY track_id"
        )
        if not tracks:
            return
        listed = (f"coalesce(({v})::DOUBLE, 'nan')" for v in (f"ts - {self.origin}", *values))
        table = self._query(f"""
            SELECT {", ".join(listed)} FROM {view}
            WHERE source_id = {self._source_id:d} AND {where} ORDER BY track_id, ts""")
        # Not to_numpy, which imports pandas.
        columns: list[Any] = [np.from_dlpack(column.combine_chunks()) for column in table.columns]
        first = 0
        for _, count, *its_names in tracks:
            yield its_names, [column[first : first + count] for column in columns]
            first += count

    def _add_pad(self, name: str, pad: str, ts: Times, threads: Times, **more: Any) -> None:
        is_input = re.match("sink|proxypad|ghost", pad) or pad.endswith("_sink")
        if name in self._bins or (is_input and not self.is_traced):
            return
        element = self.element(name, pad)
        if pad not in element.pads:
            element.pads[pad] = Pad(element, pad, ts, thread=_thread(threads), **more)

    def _read_buffers(self) -> None:
        for (name, pad), (ts, threads, pts, duration) in self._series(
            "gst_buffer", "element, pad_name", "thread", "pts", "duration"
        ):
            self._add_pad(name, pad, ts, threads, pts=pts, duration=duration)

    def _read_pushes(self) -> None:
        """The first view that has a pad gives its pushes."""
        self._read_buffers()
        owner = "element, pad_name"
        origins: dict[str, Times] = {}
        for view in ("gst_interlatency", "gst_latency"):
            for (name, pad, origin), (ts, threads, time) in self._series(
                view, f"{owner}, from_pad", "thread", "time_ns", where="time_ns >= 0"
            ):
                if view == "gst_latency" or "sink" in pad:
                    self.element(name, pad).arrivals = ts
                else:
                    self._add_pad(name, pad, ts, threads)
                if len(ts) > len(origins.get(origin, ())):
                    origins[origin] = np.sort(ts - time)
        for (name, pad), (ts, threads, gap) in self._series(
            "gst_scheduletime", owner, "thread", "time_ns", where="time_ns >= 0"
        ):
            self._add_pad(name, pad, np.append(ts[0] - gap[0], ts), threads)
        for origin, ts in origins.items():
            if named := re.fullmatch(r"(.+):(.+)", origin) or re.fullmatch("(.+)_(src.*)", origin):
                self._add_pad(named[1], named[2], ts, np.array([np.nan]), is_partial=True)
                source = self.element(named[1], named[2])
                source.is_origin = True
                known = source.pads.get(named[2])
                if known and known.pts is None and len(known.ts) < len(ts):
                    known.ts = ts  # scheduletime misses the first buffer

    def _read_latencies(self) -> None:
        for (name, pad), (ts, threads, took) in self._series(
            "gst_element_latency", "element, pad_name", "thread", "time_ns", where="time_ns >= 0"
        ):
            element = self.element(name, pad)
            both = np.concatenate([element.timings, (ts, took)], axis=1)
            element.timings = Timings(*both[:, np.argsort(both[0], kind="stable")])
            element.follows_buffers = True
            self._add_pad(name, pad, ts, threads)

    def _read_elements(self) -> None:
        self._read_latencies()
        for (name,), (ts, threads, took) in self._series(
            "gst_proctime", "element", "thread", "time_ns", where="time_ns >= 0"
        ):
            if not (element := self.element(name)).follows_buffers:
                element.timings = Timings(ts, took)
            if not element.pads:
                self._add_pad(name, "src", ts, threads, is_partial=element.is_queue)
        for (name,), (ts, threads, buffers, limit, is_full) in self._series(
            "gst_queuelevel", "queue", "thread", "buffers", "max_buffers", IS_FULL
        ):
            element = self.element(name)
            element.levels = Levels(ts, np.nan_to_num(buffers), limit, is_full == 1)
            if not element.pads or element.output.is_partial:
                element.pads.clear()
                self._add_pad(name, "src", ts, threads)

    def _read_links(self) -> None:
        for name, pad_name, to_name, to_pad, caps in self._rows(
            "from_element, from_pad, to_element, to_pad, caps", "gst_links"
        ):
            giver, taker = self.element(name, pad_name), self.element(to_name, to_pad)
            giver.followers.append(taker)
            if pad_name not in giver.pads and len(taker.timings.end):
                ts = np.sort(taker.timings.start)
                giver.pads[pad_name] = Pad(giver, pad_name, ts, is_partial=taker.is_queue)
            if pad := giver.pads.get(pad_name):
                pad.caps = caps or ""
                taker.inputs.append(pad)
        self.has_graph = any(each.followers for each in self._elements.values())
