"""The plots that a user picks without writing code, on the command line or in the viewer."""

from __future__ import annotations

import os
import re
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from traceglass.model.errors import UsageError
from traceglass.plots._plots import Plot
from traceglass.plots.builtin import fields

if TYPE_CHECKING:
    from traceglass.plots._plugins import Plugin
    from traceglass.store.session import Session


class Choices(NamedTuple):
    plugins: Sequence[Plugin] = ()
    plots: Sequence[Plot] = ()

    @classmethod
    def of(cls, given: Sequence[Plot | str | os.PathLike[str]]) -> Choices:
        """From plots, and the files of plugins."""
        if not given:
            return cls()
        from traceglass.plots._plugins import plugin_file

        listed = [given] if isinstance(given, Plot | str | os.PathLike) else given
        plugins = [plugin_file(each) for each in listed if not isinstance(each, Plot)]
        return cls(plugins, [each for each in listed if isinstance(each, Plot)])

    def add_to(self, session: Session) -> None:
        """Shows them in the session's viewers."""
        if self.plugins or self.plots:
            from traceglass.plots._host import host_of

            for plugin in self.plugins:
                host_of(session).add_plugin(plugin)
            for plot in self.plots:
                host_of(session).add(plot)


class Recipe(NamedTuple):
    """All that the page needs to choose a plot again."""

    kind: str
    words: Sequence[str]
    on: Sequence[str]
    file: fields.File | None


# By the plot's id: as a weak key it would share its entry with any equal plot.
_recipes: dict[int, Recipe] = {}


def recipe_of(plot: Plot) -> Recipe | None:
    return _recipes.get(id(plot))


def is_of_one_file(plot: Plot) -> bool:
    return bool((recipe := recipe_of(plot)) and recipe.file)


def chosen_plot(
    kind: str,
    words: Sequence[str],
    on: Any = fields.ON_CPUS_AND_TASKS,
    file: fields.File | None = None,
) -> Plot:
    """`words` are an event and a field; for a latency, those of A and then those of B."""
    plot = _made(kind, words, on, file)
    _recipes[id(plot)] = Recipe(kind, words, on, file)
    weakref.finalize(plot, _recipes.pop, id(plot))
    return plot


def _made(kind: str, words: Sequence[str], on: Any, file: fields.File | None) -> Plot:
    try:
        if kind == "latency" and len(words) == 4:
            return fields.latency(*words, on=on, file=file)
        if kind in ("max", "min") and len(words) == 2 and all(words):
            return fields.event_field(*words, smallest=kind == "min", on=on, file=file)
    except (TypeError, ValueError) as error:
        raise UsageError(str(error)) from None
    raise UsageError("choose max or min with an event and a field, or latency with two of each")


def parse_choice(kind: str, written: str) -> Plot:
    # A name may hold colons and commas, as `ns::f(a, b)` does. A field holds neither.
    if kind != "latency":
        if found := re.fullmatch(r"(.+):([^:]+)", written):
            return chosen_plot(kind, found.groups())
        raise UsageError(f"--plot-{kind} {written}: write EVENT:FIELD, as in kmalloc:bytes_req")
    found = re.fullmatch(r"(.*[^:]):([^:,]+),(.*[^:]):([^:,]+)", written) or re.fullmatch(
        r"([^,]+)(),([^,]+)()", written
    )
    if not found:
        raise UsageError(
            f"--plot-latency {written}: write A:FIELD,B:FIELD, "
            "as in sched_waking:pid,sched_switch:next_pid"
        )
    return chosen_plot(kind, found.groups())
