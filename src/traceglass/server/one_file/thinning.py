"""Shares a number of rows among the layers, reading their tiles and not their rows.

A layer that does not fit is cut into buckets of time. A span that is at least a bucket long stays.
So does the longest of each bucket, with the number of those that it stands for.
"""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from numpy.typing import NDArray

from traceglass.store.tiles import TrackLayer
from traceglass.store.timeline import Timeline
from traceglass.store.views import identifier

# A deep track needs more than a flat one, but a runaway recursion must not take all.
_MOST_WEIGHT = 32
_COARSEST_LEVEL = 62
# A finer level has up to twice the records. With less room than this, it is not worth reading.
_LEAST_GROWTH = 1.4


@dataclass(frozen=True)
class Lane:
    """One layer of one track, within the selected time."""

    track: int
    layer: TrackLayer
    count: int
    start: int
    end: int
    """The range to read, in ticks."""
    tick: Fraction
    offset: int

    @property
    def is_values(self) -> bool:
        return self.layer.layer.column is not None

    @property
    def has_items(self) -> bool:
        """Whether its rows can be selected, and so have details."""
        return not self.is_values and "id" in self.layer.table.column_names

    @property
    def weight(self) -> int:
        return min(self.layer.rows, _MOST_WEIGHT)

    def nanoseconds(self, ticks: int) -> Fraction:
        return ticks * self.tick + self.offset


@dataclass(frozen=True)
class Share:
    lane: Lane
    level: int | None = None
    """Buckets last 2^level ticks. None if the lane is whole."""
    records: NDArray[Any] | None = None

    @property
    def bucket(self) -> Fraction:
        """In nanoseconds."""
        return Fraction(0) if self.level is None else self.lane.tick * 2**self.level


def find_lanes(timeline: Timeline) -> list[Lane]:
    layers = [
        (track, each) for track, own in timeline.tiles.layers.items() for each in own.values()
    ]
    selected: Counter[tuple[str, int]] = Counter()
    for table in {each.table.name for _, each in layers} if timeline.window else ():
        counting = f"SELECT track_id, count(*) FROM stored.{identifier(table)} GROUP BY track_id"
        selected.update({(table, track): n for track, n in timeline.database.rows(counting)})
    lanes = []
    for track, layer in layers:
        clock = timeline.sources[layer.source_id].clock
        count, start, end = layer.count, layer.first_tick, layer.last_tick + 1
        if timeline.exact_window:
            first, last = map(clock.first_tick_from, timeline.exact_window)
            count, start, end = selected[layer.table.name, track], max(start, first), last
        lanes.append(Lane(track, layer, count, start, end, clock.tick, clock.offset or 0))
    return lanes


def _finest_within(timeline: Timeline, lane: Lane, allowance: int) -> Share:
    def read(level: int) -> NDArray[Any]:
        return timeline.tiles.whole_layer(lane.layer, lane.start, lane.end, level)

    extent = max(min(lane.end, lane.layer.last_tick) - lane.start, 1)
    level = min((extent * lane.weight // allowance).bit_length(), _COARSEST_LEVEL)
    records = read(level)
    while len(records) > allowance and extent >> level and level < _COARSEST_LEVEL:
        records = read(level := level + 1)
    while level > 0 and len(records) * _LEAST_GROWTH <= allowance:
        doublings = (allowance // max(len(records), 1)).bit_length() - 1
        finer_level = max(level - max(doublings, 1), 0)
        if len(finer := read(finer_level)) > allowance:
            break
        level, records = finer_level, finer
    return Share(lane, level, records)


def share_out(timeline: Timeline, lanes: list[Lane], rows: int) -> list[Share]:
    """Sparse lanes come first, so that they stay whole and leave what they do not need."""
    shares, weight = [], sum(lane.weight for lane in lanes)
    for lane in sorted(lanes, key=lambda lane: lane.count / lane.weight):
        allowance = max(rows * lane.weight // weight, lane.weight)
        share = Share(lane)
        if lane.count > allowance:
            share = _finest_within(timeline, lane, allowance)
        shares.append(share)
        rows -= lane.count if share.records is None else len(share.records)
        weight -= lane.weight
    return sorted(shares, key=lambda share: share.lane.track)
