"""Finding the tracer plugin: the one that was installed, or else one built on first use."""

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from traceglass.model.errors import TraceglassError
from traceglass.model.installation import installed_path

FILE_NAME = "libgsttraceglass.so"
MEASURES = ["proctime", "interlatency", "framerate", "scheduletime", "cpuusage", "queuelevel"]
MEASURES += ["bitrate", "buffer", "graphic"]
FALLBACK_LACKS = (
    "the time of sources, sinks, probes and callbacks, queue levels, CPU use, spans, and where a "
    "stuck pipeline hangs"
)
_INSTALL = "apt install g++ pkg-config libgstreamer1.0-dev"


class NoPluginError(TraceglassError):
    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"{cause}. {advice}")
        self.cause, self.advice = cause, advice


def _run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    # Whatever loads the plugin would otherwise start recording.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("TRACEGLASS_")}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, errors="replace", check=False
    )


def _loads(plugin: Path) -> bool:
    """A wheel may have been built against libraries that this machine lacks."""
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"
    return plugin.is_file() and _run(sys.executable, "-IS", "-c", script, plugin).returncode == 0


def _build_command() -> list[str]:
    if sys.maxsize < 2**32 or platform.machine() not in ("x86_64", "aarch64"):
        raise NoPluginError("the tracer needs 64-bit Linux, on x86 or ARM", "Use a 64-bit system")
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    for program in (compiler[0], "pkg-config"):
        if not shutil.which(program):
            cause = f"the tracer must be built, and {program} is missing"
            raise NoPluginError(cause, f"Install it, as with {_INSTALL}")
    found = _run("pkg-config", "--cflags", "--libs", "gstreamer-base-1.0 >= 1.14")
    if found.returncode:
        cause = "the tracer must be built, and the headers of GStreamer 1.14 or later are missing"
        raise NoPluginError(cause, f"Install them, as with {_INSTALL}")
    flags = shlex.split(found.stdout)
    return [
        *compiler,
        *("-std=c++17", "-O2", "-fPIC", "-shared", "-pthread", "-fvisibility=hidden"),
        f"-I{installed_path('include')}",
        str(installed_path("gstreamer/source/plugin.cpp")),
        *flags,
        *(f"-Wl,-rpath,{flag[2:]}" for flag in flags if flag.startswith("-L")),
    ]


def _digest(command: list[str]) -> str:
    digest = hashlib.sha256(ascii(command).encode())
    for folder in ("gstreamer/source", "include"):
        for path in sorted(installed_path(folder).rglob("*.*")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _build(cache: Path, announce: Callable[[str], None]) -> Path:
    command = _build_command()
    if cache == Path(tempfile.gettempdir()):  # anyone could plant a library there
        cause = "the tracer must be built, and the cache cannot be written"
        raise NoPluginError(cause, "Set TRACEGLASS_CACHE_DIR to a folder of yours")
    plugin = cache / f"gstreamer-{_digest(command)}" / FILE_NAME
    if _loads(plugin):
        return plugin
    announce("building the GStreamer tracer; this happens once")
    try:
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            draft = Path(scratch, FILE_NAME)
            built = _run(*command, "-o", draft)
            if built.returncode:
                lines = built.stderr.splitlines() or ["the compiler failed"]
                first = next((line for line in lines if "error" in line), lines[-1])
                advice = f"For all of it, run {shlex.join(command)}"
                raise NoPluginError(f"the tracer did not build: {first}", advice)
            plugin.parent.mkdir(exist_ok=True)
            draft.replace(plugin)
    except OSError as error:
        cause = f"the tracer cannot be built in {cache}: {error.strerror}"
        raise NoPluginError(cause, "Set TRACEGLASS_CACHE_DIR to another folder") from None
    return plugin


def find_plugin(cache: Path, announce: Callable[[str], None] = lambda _: None) -> Path:
    """The plugin, alone in its folder. `announce` is told before it is built."""
    choice = os.environ.get("TRACEGLASS_GST_PLUGIN")
    shipped = installed_path("gstreamer/plugin") / FILE_NAME
    return shipped if choice != "build" and _loads(shipped) else _build(cache, announce)


def _joined(variable: str, separator: str, ours: str, environment: Mapping[str, str]) -> str:
    return separator.join(filter(None, [environment.get(variable), ours]))


def variables_for(plugin: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """What switches the tracer on, beside any that the environment asks for."""
    path = "GST_PLUGIN_PATH_1_0" if "GST_PLUGIN_PATH_1_0" in environment else "GST_PLUGIN_PATH"
    return {
        path: _joined(path, os.pathsep, str(plugin.parent), environment),
        "GST_TRACERS": _joined("GST_TRACERS", ";", "traceglass", environment),
    }


def fallback_variables(log: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """What makes GStreamer's own tracers write a log."""
    tracers = "latency(flags=pipeline+element);stats"
    return {
        "GST_TRACERS": _joined("GST_TRACERS", ";", tracers, environment),
        "GST_DEBUG": _joined("GST_DEBUG", ",", "GST_TRACER:7", environment),
        "GST_DEBUG_FILE": str(log.absolute()),
        "GST_DEBUG_NO_COLOR": "1",
    }


def user_plugin_path() -> Path:
    """Where GStreamer looks by itself."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return data / "gstreamer-1.0" / "plugins" / FILE_NAME
