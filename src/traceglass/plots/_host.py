"""The plots of a session: each is prepared on a thread of its own, and fails alone."""

import itertools
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from traceglass.analysis.scanning import names_of
from traceglass.model.cancelling import Cancellation
from traceglass.model.errors import TraceglassError, UsageError
from traceglass.plots._catalog import NoSuchEvents
from traceglass.plots._choices import is_of_one_file
from traceglass.plots._plots import Plot
from traceglass.plots._plugins import Plugin, Worker, installed_plugins, patience
from traceglass.plots._prepared import Prepared
from traceglass.plots._worker import plots_in
from traceglass.plots.builtin import guests, missed_events, scheduling
from traceglass.store.session import Session
from traceglass.store.timeline import Timeline

_Drawn = TypeVar("_Drawn")

_MAX_CHOSEN = 32
_CLOSING_SECONDS = 10
# Finding a plot's rows may take this many times a plugin's patience, and more in a large trace.
_QUERY_PATIENCE, _QUERY_ROWS_PER_SECOND = 12, 20_000


class _Need(NamedTuple):
    """Without it a plot has nothing to draw, so other traces are spared the search."""

    table: str
    event: str | None = None

    def rows_in(self, timeline: Timeline) -> int:
        rows = sum(each.row_count(self.table) for each in timeline.sources)
        return 0 if rows and self.event and self.event not in names_of(timeline).ids else rows


_BUILT_IN = {
    _Need("kernel_events"): scheduling,
    _Need("kernel_events", "kvm_entry"): guests,
    _Need("losses"): missed_events,
}
# With more rows in that table, it is too much work to do unasked at each opening.
_MOST_ROWS_UNASKED = 5_000_000

_versions = itertools.count(1)


class Slot:
    """One plot, or the error of a plugin that gave none."""

    def __init__(
        self,
        name: str,
        origin: str,
        plot: Plot | None = None,
        *,
        error: str | None = None,
        worker: Worker | None = None,
        is_optional: bool = False,
        needs: _Need | None = None,
    ) -> None:
        self.key = f"{origin}/{name}"
        self.name, self.origin, self.error = name, origin, error
        self.plot = worker.adopt(plot) if worker and plot else plot
        self.is_optional = is_optional
        """If so, it shows only in the traces that have its events."""
        self.is_asked_for = False
        self.is_dormant = False
        """If so, it will be prepared only once it is asked for."""
        self.prepared: Prepared | None = None
        self.version = next(_versions)
        self._worker = worker
        self._needs = needs
        self._generation: int | None = None
        self._thread: threading.Thread | None = None
        self._cancellation = Cancellation()
        self._deadline = 0.0
        self._is_foreign = False

    @property
    def is_busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    @property
    def is_shown(self) -> bool:
        if not self.is_optional or self.is_dormant or (self.error and not self._is_foreign):
            return True
        if self.is_asked_for and self.is_busy:
            return True
        return bool(self.prepared and self.prepared.counts)

    def update(self, timeline: Timeline) -> None:
        """Prepares it if the trace has grown, and stops a query that does not end."""
        if self.is_busy:
            if time.monotonic() > self._deadline:
                self._fail("finding its events took too long and was stopped")
                self._cancellation.cancel()
        elif self.plot and self._generation != timeline.generation:
            if self.error and not self._is_foreign:
                return
            if self._needs and self._generation is None:
                needed = self._needs.rows_in(timeline)
                self.is_dormant = needed > _MOST_ROWS_UNASKED and not self.is_asked_for
                if self.is_dormant or not needed:
                    return
            self._generation = timeline.generation
            rows = sum(s.row_count(table) for s in timeline.sources for table in s.tables)
            seconds = _QUERY_PATIENCE * patience() + rows / _QUERY_ROWS_PER_SECOND
            self._deadline = time.monotonic() + seconds
            self._thread = _started(self._prepare, self.plot, timeline)

    def _prepare(self, plot: Plot, timeline: Timeline) -> None:
        try:
            with self._cancellation.covering():
                self.prepared = Prepared(plot, timeline)
            self.error, self._is_foreign, self.version = None, False, next(_versions)
        except NoSuchEvents as error:
            self.error, self._is_foreign, self.version = str(error), True, next(_versions)
        except Exception as error:  # whatever it is, the other plots go on
            self._fail(_message(error))

    def _fail(self, message: str) -> None:
        if self.error is None or self._is_foreign:
            self.error, self._is_foreign = message, False
            self.prepared, self.version = None, next(_versions)
        if self._worker:
            self._worker.close()

    def use(self, draw: Callable[[Prepared], _Drawn]) -> _Drawn | None:
        """None if it has nothing to draw with, which `error` may explain."""
        prepared = self.prepared
        try:
            return draw(prepared) if prepared else None
        except UsageError:
            raise
        except Exception as error:
            self._fail(_message(error))
            return None

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        given_up = time.monotonic() + _CLOSING_SECONDS
        while self._thread and self._thread.is_alive() and time.monotonic() < given_up:
            self._cancellation.cancel()  # again and again, since a query may not have begun yet
            self._thread.join(0.05)


def _message(error: Exception) -> str:
    return str(error) if isinstance(error, TraceglassError) else f"{type(error).__name__}: {error}"


def _started(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True, name="traceglass-plots")
    thread.start()
    return thread


def _stamp(file: str) -> tuple[int, ...] | None:
    with suppress(OSError):
        status = Path(file).stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
    return None


class _Watched:
    """A plugin's slots, made anew when one of its files changes."""

    def __init__(self, plugin: Plugin, origin: str) -> None:
        self.plugin = plugin
        self.slots: list[Slot] = []
        self._origin = origin
        self._stamps: dict[str, tuple[int, ...] | None] | None = None
        self._loader = Worker(plugin)
        self._thread: threading.Thread | None = None

    @property
    def is_busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def update(self) -> None:
        files = [self.plugin.origin] if self._stamps is None else list(self._stamps)
        stamps = {file: _stamp(file) for file in files}
        if stamps != self._stamps:
            self._loader.close()  # it may hang in the very line that has now been mended
            if not self.is_busy:
                self._stamps, self._loader = stamps, Worker(self.plugin)
                self._thread = _started(self._load, self._loader, stamps)

    def _load(self, loader: Worker, stamps: dict[str, tuple[int, ...] | None]) -> None:
        plugin = self.plugin
        plots, files, error = loader.describe()
        self._stamps = {file: _stamp(file) for file in files} | stamps
        slots = [
            Slot(p.name, self._origin, p, worker=Worker(plugin), is_optional=plugin.is_installed)
            for p in plots
        ]
        for number, slot in enumerate(slots):
            if any(slot.key == other.key for other in slots[:number]):
                slot.key += f"/{number}"
        old, self.slots = self.slots, slots or [Slot(plugin.name, self._origin, error=error)]
        for slot in old:
            slot.close()

    def close(self) -> None:
        self._loader.close()
        if self._thread:
            self._thread.join()


class Host:
    BUILT_IN, CHOSEN = "built in", "chosen"

    def __init__(self, *, has_defaults: bool = True) -> None:
        self._lock = threading.Lock()
        self._is_closed = False
        self._slots = [
            Slot(plot.name, self.BUILT_IN, plot, is_optional=True, needs=need)
            for need, module in _BUILT_IN.items()
            if has_defaults
            for plot in plots_in(module)
        ]
        self._plugins: list[_Watched] = []
        for plugin in installed_plugins() if has_defaults else ():
            self.add_plugin(plugin)

    @property
    def has_plugins(self) -> bool:
        return bool(self._plugins)

    def add_plugin(self, plugin: Plugin) -> None:
        known = [each.plugin for each in self._plugins]
        if plugin not in known:
            is_ambiguous = any(plugin.name == other.name for other in known)
            self._plugins.append(_Watched(plugin, plugin.origin if is_ambiguous else plugin.name))

    @property
    def plugin_files(self) -> list[str]:
        return [each.plugin.origin for each in self._plugins if not each.plugin.is_installed]

    def inherit(self, other: "Host") -> None:
        """Takes the plugins of another, and its chosen plots that hold for all files."""
        for each in other._plugins:
            self.add_plugin(each.plugin)
        for slot in other._slots:
            if slot.origin == self.CHOSEN and slot.plot and not is_of_one_file(slot.plot):
                self.add(slot.plot)

    def add(self, plot: Plot) -> str:
        """Gives its key. It replaces any chosen plot of the same name."""
        slot = Slot(plot.name, self.CHOSEN, plot)
        self.remove(slot.key)
        with self._lock:
            if sum(each.origin == self.CHOSEN for each in self._slots) >= _MAX_CHOSEN:
                raise UsageError(f"there are {_MAX_CHOSEN} chosen plots already; remove one")
            self._slots = [*self._slots, slot]
        return slot.key

    def remove(self, key: str) -> None:
        with self._lock:
            gone = [s for s in self._slots if s.key == key and s.origin == self.CHOSEN]
            self._slots = [slot for slot in self._slots if slot not in gone]
        for slot in gone:
            slot.close()

    @property
    def slots(self) -> list[Slot]:
        return [*self._slots, *(slot for each in self._plugins for slot in each.slots)]

    def update(self, timeline: Timeline) -> bool:
        """Starts whatever is due. Returns whether anything is still at work."""
        with self._lock:
            if self._is_closed:
                return False
            for plugin in self._plugins:
                plugin.update()
            is_loading = any(plugin.is_busy for plugin in self._plugins)
            for slot in (slots := self.slots):
                slot.update(timeline)
            return is_loading or any(slot.is_busy for slot in slots)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for plugin in self._plugins:
            plugin.close()
        for slot in self.slots:
            slot.close()


_hosts: WeakKeyDictionary[Session, Host] = WeakKeyDictionary()
_making = threading.Lock()


def host_of(session: Session) -> Host:
    with _making:
        if session not in _hosts:
            _hosts[session] = Host()
            session.at_close(_hosts[session].close)
        return _hosts[session]
