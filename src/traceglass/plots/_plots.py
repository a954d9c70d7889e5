"""What a plot is. These classes only describe; `_prepared` computes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal, final, get_args

from traceglass.plots._shapes import Shapes, as_tuple, hex_color

if TYPE_CHECKING:
    from traceglass import Trace
    from traceglass.plots._prepared import Prepared

Where = Literal["own", "track", "cpu", "task"]
_MAX_HEIGHT = 400


def listed(given: str | Sequence[str] | None) -> tuple[str, ...]:
    texts = () if given is None else (given,) if isinstance(given, str) else given
    if not isinstance(texts, Collection) or not all(isinstance(text, str) for text in texts):
        raise TypeError(f"{given!r} should be text, or a list of texts")
    return tuple(texts)


def _require_text(name: str, given: object) -> None:
    if not isinstance(given, str):
        raise TypeError(f"`{name}` is {given!r}; give text")


@final
@dataclass(frozen=True)
class Events:
    """Some rows of a trace: instants, spans, counter values, or rows of any table with a `ts`.

    Expressions are SQL, in which a column or a key of `args` is written by its name.
    """

    name: str | Sequence[str] | None = None
    """Only rows of this name, or of these names."""

    where: str | Callable[..., Any] | None = None
    """SQL, or a function whose parameters are named after fields. It is given them as NumPy arrays,
    a batch at a time, and returns an array of booleans."""

    _: KW_ONLY
    table: str | None = None
    """A table or a view. By default, every table that has rows of that name."""

    key: str | Sequence[str] | None = None
    """In an interval plot, what an A and its B have in common."""

    at: str | None = None
    """The time of a row, if not `ts`: `ts + dur` is the end of a span."""

    cpu: str | None = None
    """The CPU on whose track a row is drawn, if not its own."""

    task: str | None = None
    """The thread id on whose track a row is drawn, if not its own."""

    def __post_init__(self) -> None:
        if not listed(self.name) and self.name is not None:
            raise ValueError("the list of names is empty; give None for every event")
        listed(self.key)
        for name in ("table", "at", "cpu", "task"):
            if getattr(self, name) is not None:
                _require_text(name, getattr(self, name))
        if not (self.where is None or isinstance(self.where, str) or callable(self.where)):
            raise TypeError(f"`where` is {self.where!r}; give SQL or a function")


def as_events(given: Events | str) -> Events:
    if callable(given):
        raise TypeError("give a predicate as Events(name, predicate) or Events(where=predicate)")
    return given if isinstance(given, Events) else Events(given)


@dataclass(frozen=True)
class Plot:
    """What the four kinds of plot have in common."""

    name: str

    _: KW_ONLY
    on: Where | Sequence[Where] = "own"
    """A track of its own, each row's track, its CPU's or its task's; or several of these. A row
    that has no such track goes on the plot's own."""

    shape: Shapes | Callable[..., Shapes] = None
    """What to draw for each hit: shapes, or a function of a `Hit` that gives them. Any further
    parameters of the function are named after fields, and get the event's values."""

    color: str | None = None
    """Of the default shape."""

    height: int | None = None
    """Of the plot's lane in a track, in pixels. With 0 it is drawn over what the track shows."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise TypeError("the first argument of a plot is its name")
        if not self.on or set(listed(self.on)) - set(get_args(Where)):
            raise ValueError(f"`on` is {self.on!r}; give {', '.join(map(repr, get_args(Where)))}")
        if self.height is not None and self.height not in range(_MAX_HEIGHT + 1):
            raise ValueError(f"`height` is {self.height!r}; give 0 to {_MAX_HEIGHT} pixels")
        if self.color is not None:
            hex_color(self.color)
        if not callable(self.shape):
            as_tuple(self.shape)

    def prepare(self, trace: Trace) -> Prepared:
        """Finds the events, values and pairs in the whole trace, once, for drawing at any zoom."""
        from traceglass.plots._prepared import Prepared

        return Prepared(self, trace._timeline)


@final
@dataclass(frozen=True)
class EventPlot(Plot):
    """A shape for each event."""

    events: Events | str

    def __post_init__(self) -> None:
        super().__post_init__()
        as_events(self.events)


@dataclass(frozen=True)
class _FieldPlot(Plot):
    events: Events | str
    value: str
    """A field, or SQL."""

    def __post_init__(self) -> None:
        super().__post_init__()
        as_events(self.events)
        _require_text("value", self.value)


@final
@dataclass(frozen=True)
class MaxPlot(_FieldPlot):
    """In each bin, the event with the largest value; of equal ones, the latest."""


@final
@dataclass(frozen=True)
class MinPlot(_FieldPlot):
    """In each bin, the event with the smallest value; of equal ones, the latest."""


@final
@dataclass(frozen=True)
class IntervalPlot(Plot):
    """From each event A to its B, drawn where B is. A B takes the latest unpaired A of its key."""

    a: Events | str
    b: Events | str

    _: KW_ONLY
    key: str | Sequence[str] | None = None
    """The key of those events that name none of their own."""

    min_bins: float = 4
    """Narrower intervals are not drawn."""

    nested: bool = True
    """If false, an A replaces the unpaired one before it, which then never gets a B."""

    cancel: Events | str | None = None
    """Events that take an A as a B would, but make no interval."""

    longest: bool = False
    """Draw only the longest of the intervals that end in each bin."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.min_bins < 1e9:
            raise ValueError(f"`min_bins` is {self.min_bins}; give 0 or more")
        ends = [as_events(each) for each in (self.a, self.b, self.cancel) if each is not None]
        if len({len(listed(each.key or self.key)) for each in ends}) > 1:
            raise ValueError("give A, B and `cancel` keys of the same length, or give none a key")
