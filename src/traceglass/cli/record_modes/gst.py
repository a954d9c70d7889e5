"""`record --gst`: traces the program's GStreamer pipelines."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cyclopts import Parameter

from traceglass.model.errors import UsageError
from traceglass.model.times import parse_duration

if TYPE_CHECKING:
    from traceglass.recorder.launcher import Launch


@Parameter(name="*", group="GStreamer")
@dataclass(frozen=True, kw_only=True)
class Gst:
    gst: bool = False
    """Trace GStreamer pipelines. Python's calls are then traced only with --calls."""

    gst_measures: str | None = None
    """Only these, separated by commas: proctime, interlatency, framerate, scheduletime, cpuusage,
    queuelevel, bitrate, buffer, graphic."""

    gst_filter: list[str] = field(default_factory=list)
    """Only the elements whose names match this regular expression. Can be repeated."""

    gst_period: str | None = None
    """The time between two readings of rates and CPU use; by default 1s."""

    @contextmanager
    def applied(self, plan: Launch) -> Iterator[None]:
        if self == Gst():
            yield
            return
        from traceglass.formats.gstreamer import plugin
        from traceglass.recorder.launcher import say
        from traceglass.store.cache import cache_folder

        plan.variables |= self._settings(plugin.MEASURES)
        plan.calls = bool(plan.calls)
        try:
            plan.variables |= plugin.variables_for(
                plugin.find_plugin(cache_folder(), say), os.environ
            )
        except plugin.NoPluginError as error:
            say(f"{error}.")
        else:
            plan.why_nothing = _why_nothing(plan)
            yield
            return
        with _built_in_tracers(plan):
            yield

    def _settings(self, known: list[str]) -> dict[str, str]:
        settings = {}
        if self.gst_measures is not None:
            for name in re.split("[,+]", self.gst_measures):
                if name.strip() not in known:
                    raise UsageError(f"there is no measure {name!r}. There are: {', '.join(known)}")
            settings["TRACEGLASS_GST_MEASURES"] = self.gst_measures
        for pattern in self.gst_filter:
            try:
                re.compile(pattern)
            except (re.error, ValueError, OverflowError, RecursionError) as error:
                raise UsageError(f"--gst-filter {pattern}: {error}") from None
        if self.gst_filter:
            settings["TRACEGLASS_GST_FILTER"] = "|".join(f"(?:{each})" for each in self.gst_filter)
        if self.gst_period is not None:
            if not 10 <= (milliseconds := parse_duration(self.gst_period) / 1e6) <= 3_600_000:
                raise UsageError(f"--gst-period is {self.gst_period}; give 10ms to 3600s")
            settings["TRACEGLASS_GST_PERIOD"] = f"{milliseconds}ms"
        return settings


def _why_nothing(plan: Launch) -> str:
    return (
        f"{plan.command[0]} did not start GStreamer, or its GStreamer did not load the tracer. "
        "`traceglass doctor` checks the set-up"
    )


@contextmanager
def _built_in_tracers(plan: Launch) -> Iterator[None]:
    from traceglass.formats.gstreamer import plugin
    from traceglass.recorder.launcher import say

    log = plan.output
    if log.is_file() and log.suffix not in (".tgr", ".log"):
        raise UsageError(f"{log} exists and is not a recording. Choose another -o")
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"")
    except OSError as error:
        raise UsageError(f"cannot record to {log}: {error.strerror}") from None
    say(
        f"GStreamer's own tracers will write a log instead. That leaves out "
        f"{plugin.FALLBACK_LACKS}, and takes no --gst-* option."
    )
    plan.records = False
    plan.variables |= plugin.fallback_variables(log, os.environ)
    yield
    if log.is_file() and log.stat().st_size:
        say(f"recorded {log}. Next: traceglass diagnose {shlex.quote(str(log))}")
    else:
        say(f"nothing was recorded: {_why_nothing(plan)}")
