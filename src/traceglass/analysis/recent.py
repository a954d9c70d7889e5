"""Keeps the last few results of a pass over a timeline, for as long as that timeline lives."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from traceglass.model.cancelling import raise_if_cancelled
from traceglass.store.timeline import Timeline

_Value = TypeVar("_Value")


class Recent(Generic[_Value]):
    """Threads that want the same value wait for one of them to make it. A value must not refer to
    its timeline."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._lock = threading.Lock()
        self._slots: WeakKeyDictionary[
            Timeline, OrderedDict[Hashable, tuple[threading.Lock, list[_Value]]]
        ] = WeakKeyDictionary()

    def get(self, timeline: Timeline, key: Hashable, make: Callable[[], _Value]) -> _Value:
        with self._lock:
            slots = self._slots.setdefault(timeline, OrderedDict())
            lock, made = slots.setdefault(key, (threading.Lock(), []))
            slots.move_to_end(key)
            if len(slots) > self._capacity:
                slots.popitem(last=False)
        while not lock.acquire(timeout=0.05):
            raise_if_cancelled()
        try:
            if not made:
                made.append(make())
            return made[0]
        finally:
            lock.release()
