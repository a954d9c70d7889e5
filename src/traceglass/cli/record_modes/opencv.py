"""`record --opencv` and `record --itt`; see docs/opencv.md and docs/itt.md."""

from __future__ import annotations

import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from traceglass.model.errors import InputError, UsageError
from traceglass.model.installation import installed_path

if TYPE_CHECKING:
    from traceglass.recorder.launcher import Launch

_GROUP = Parameter(group="OpenCV and ITT")
_LARGEST_LIMIT = 2**31 - 2  # OpenCV keeps them in an int


@Parameter(name="*")
@dataclass(frozen=True)
class OpenCv:
    opencv: Annotated[bool, _GROUP] = False
    """Record OpenCV's regions, from Python or C++. The next four options imply it."""

    opencv_depth: Annotated[int | None, _GROUP] = None
    """Keep this many levels of OpenCV's own functions: 1 is the calls that the program makes.
    By default, or with 0, all are kept."""

    opencv_children: Annotated[int | None, _GROUP] = None
    """Keep this many children of each region, and count the rest. By default, or with 0, all."""

    opencv_sync: Annotated[bool, _GROUP] = False
    """Wait for the device after each OpenCL region, so that it times the work, not the queueing."""

    opencv_text: Annotated[bool, _GROUP] = False
    """Use OpenCV's text tracer even where it has ITT: slower, and with file and line in place of
    arguments."""

    itt: Annotated[bool, _GROUP] = False
    """Record the ITT calls of any program: what it would tell VTune."""

    @contextmanager
    def applied(self, plan: Launch) -> Iterator[None]:
        has_limit = self.opencv_depth is not None or self.opencv_children is not None
        wants_opencv = self.opencv or has_limit or self.opencv_sync or self.opencv_text
        if self.itt or (wants_opencv and not self.opencv_text):
            plan.variables["INTEL_LIBITTNOTIFY64"] = str(installed_path("lib/libtraceglass_itt.so"))
            plan.why_nothing = f"{plan.command[0]} made no ITT call, and has no marks of traceglass"
        if not wants_opencv:
            yield
            return
        plan.variables |= self._opencv_variables()
        plan.why_nothing = (
            f"{plan.command[0]} ran no OpenCV function, or its OpenCV is older than 3.3 or was "
            "built with CV_TRACE=OFF"
        )
        with tempfile.TemporaryDirectory(prefix="traceglass-", ignore_cleanup_errors=True) as made:
            _prepare_text_traces(plan, Path(made))
            yield

    def _opencv_variables(self) -> dict[str, str]:
        depth = _checked("--opencv-depth", self.opencv_depth)
        children = _checked("--opencv-children", self.opencv_children)
        first_dropped = children and children + 1
        limits = {
            "OPENCV_TRACE_DEPTH_OPENCV": depth,
            "OPENCV_TRACE_MAX_CHILDREN": first_dropped,
            "OPENCV_TRACE_MAX_CHILDREN_OPENCV": first_dropped,
        }
        variables = {
            name: os.environ.get(name) or "0" if limit is None else str(limit)
            for name, limit in limits.items()
        }
        if self.opencv_sync:
            variables["OPENCV_TRACE_SYNC_OPENCL"] = "1"
        variables["OPENCV_TRACE_ITT_ENABLE"] = "0" if self.opencv_text else "1"
        variables["TRACEGLASS_OPENCV_PREFER_ITT"] = "0" if self.opencv_text else "1"
        return variables


def _checked(option: str, limit: int | None) -> int | None:
    if limit is not None and not 0 <= limit <= _LARGEST_LIMIT:
        raise UsageError(f"{option} is {limit}; give 1 to {_LARGEST_LIMIT}, or 0 for no limit")
    return limit


def _prepare_text_traces(plan: Launch, folder: Path) -> None:
    """Whether a process has an OpenCV with ITT shows only when it runs, so all get both ways."""
    from traceglass.formats.opencv.collecting import PREFIX

    library = installed_path("lib/libtraceglass_opencv_text.so")
    if re.search(r"[ :$]", str(library)):  # LD_PRELOAD has no way to quote these
        (folder / library.name).symlink_to(library)
        library = folder / library.name
    inherited = {**os.environ, **plan.variables}
    plan.variables |= {
        "OPENCV_TRACE": "1",
        "OPENCV_TRACE_LOCATION": str(folder / PREFIX),
        "TRACEGLASS_OPENCV_FOLDER": str(folder),
        "LD_PRELOAD": _joined(inherited.get("LD_PRELOAD"), str(library)),
        # AddressSanitizer otherwise ends a program in which it is not the first library.
        "ASAN_OPTIONS": _joined("verify_asan_link_order=0", inherited.get("ASAN_OPTIONS")),
    }
    plan.afterwards.append(partial(_collect, folder, plan.output, time.monotonic_ns()))


def _joined(*parts: str | None) -> str:
    return ":".join(filter(None, parts))


def _collect(folder: Path, recording: Path, started: int) -> None:
    from traceglass.formats.opencv.collecting import add_to_recording
    from traceglass.recorder.launcher import say

    try:
        add_to_recording(folder, recording, started)
    except (OSError, InputError) as error:
        say(f"cannot add all of OpenCV's text traces to {recording}: {error}")
