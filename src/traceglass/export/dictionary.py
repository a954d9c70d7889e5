"""The sites and the stack frames of all sources, each numbered in one series."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from traceglass import _native
from traceglass.analysis.names import whole_table
from traceglass.export.cuts import Cuts
from traceglass.store.arrays import to_numpy, to_rows
from traceglass.store.timeline import Timeline

_SITE_COLUMNS = ["name", "category", "file", "line", "color"]


class Dictionary:
    def __init__(self, timeline: Timeline, cuts: Cuts) -> None:
        self._cuts = cuts
        self._sites: list[tuple[Any, ...]] = []
        self._first_sites, self._first_frames = [], []
        callers, frame_sites = [np.zeros(1, np.int64)], [np.zeros(1, np.int64)]
        for source_id, source in enumerate(timeline.sources):
            self._first_sites.append(len(self._sites))
            self._first_frames.append(sum(map(len, callers)))
            sites = whole_table(source, "sites", _SITE_COLUMNS)
            self._sites += to_rows(sites) if sites else [("", "", "", 0, 0)]
            if stacks := whole_table(source, "stacks", ["id", "parent_id", "site"]):
                ids, parents, own_sites = (to_numpy(column) for column in stacks.columns)
                self._first_frames[-1] -= int(ids[0])
                callers.append(self.frames(source_id, np.where(parents < ids, parents, 0)))
                frame_sites.append(self.sites(source_id, own_sites))
        self.loss_site = len(self._sites)
        self._sites.append(("Lost data", "loss", "", 0, 0))
        self._callers, self._frame_sites = np.concatenate(callers), np.concatenate(frame_sites)

    def sites(self, source_id: int, stored: NDArray[Any]) -> NDArray[np.int64]:
        return stored.astype(np.int64) + self._first_sites[source_id]

    def frames(self, source_id: int, stored: NDArray[Any]) -> NDArray[np.int64]:
        """Frame 0 is the empty stack of every source."""
        return np.where(stored > 0, stored.astype(np.int64) + self._first_frames[source_id], 0)

    @cached_property
    def has(self) -> dict[str, NDArray[np.bool_]]:
        """Which sites have each detail."""
        places = {"name": 0, "category": 1, "location": 2, "color": 4}
        return {
            detail: np.array([bool(site[place]) for site in self._sites])
            for detail, place in places.items()
        }

    @cached_property
    def is_note(self) -> NDArray[np.bool_]:
        """Bookmarks and values, which a .prof has kinds of record for."""
        return np.array([site[1] in ("bookmark", "value") for site in self._sites])

    @cached_property
    def name_sizes(self) -> NDArray[np.int64]:
        return np.array([len(f"{site[0]}{site[1]}".encode()) for site in self._sites])

    @cached_property
    def keeps_site(self) -> NDArray[np.bool_]:
        return np.array([self._cuts.keeps_name(site[0]) for site in self._sites])

    @cached_property
    def keeps_frame(self) -> NDArray[np.bool_]:
        """Whether any name on its stack is kept."""
        kept, above = self.keeps_site[self._frame_sites], self._callers
        kept[0] = False
        while above.any():
            kept, above = kept | kept[above], above[above]
        return kept

    def give_to(self, writer: _native.ExportWriter) -> None:
        for site in self._sites:
            writer.add_site(*site)
        writer.add_frames(self._callers, self._frame_sites)
