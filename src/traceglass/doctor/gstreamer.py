"""GStreamer, and whether it takes our tracer."""

import filecmp
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from traceglass.doctor import Check
from traceglass.formats.gstreamer import plugin
from traceglass.store.cache import cache_folder

_TRACER = "GStreamer tracer"


def _inspect(*arguments: str) -> str | None:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("TRACEGLASS_")}
    try:
        done = subprocess.run(
            ["gst-inspect-1.0", *arguments], env=environment, capture_output=True, timeout=60
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")


def _installed_copy(found: Path) -> Iterator[Check]:
    copy = plugin.user_plugin_path()
    if copy.is_file() and not filecmp.cmp(copy, found, shallow=False):
        detail = f"the copy at {copy} is from another release or build"
        yield Check(_TRACER, False, detail, "traceglass gst-plugin --install")


def checks() -> Iterator[Check]:
    has_tools = bool(shutil.which("gst-inspect-1.0"))
    if version := (_inspect("--version") or "").splitlines()[1:2]:
        yield Check("GStreamer", True, version[0])
    else:
        advice = "Install them, as with apt install gstreamer1.0-tools."
        yield Check("GStreamer", False, "its tools, such as gst-launch-1.0, are not here", advice)
    try:
        found = plugin.find_plugin(cache_folder())
    except plugin.NoPluginError as error:
        detail = f"{error.cause}; record --gst leaves out {plugin.FALLBACK_LACKS}"
        yield Check(_TRACER, False, detail, f"{error.advice}.")
        return
    if has_tools and _inspect(str(found)) is None:
        advice = "TRACEGLASS_GST_PLUGIN=build makes one for the GStreamer that pkg-config finds."
        yield Check(_TRACER, False, f"GStreamer does not load {found}", advice)
        return
    yield Check(_TRACER, True, str(found))
    yield from _installed_copy(found)
