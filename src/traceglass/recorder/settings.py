"""The options of `tg.record` and `traceglass record`, checked and turned into variables."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from traceglass import _recorder
from traceglass.model.errors import UsageError
from traceglass.model.paths import user_path

Patterns = str | Iterable[str]

CALLS_VARIABLE = "TRACEGLASS_PYTHON_CALLS"
_STARTUP_FOLDER = str(Path(__file__).with_name("startup"))


def encode_filter(
    include: Patterns = (),
    exclude: Patterns = (),
    depth: int | None = None,
    min_duration: int | str | None = None,
    builtins: bool = True,
) -> str:
    """Lines of key=value, which the extension reads."""
    lines = [f"include={pattern}" for pattern in _patterns(include)]
    lines += [f"exclude={pattern}" for pattern in _patterns(exclude)]
    if depth is not None:
        if not isinstance(depth, int) or depth < 1:
            raise UsageError(f"the depth must be 1 or more, not {depth!r}")
        lines.append(f"depth={depth}")
    if min_duration is not None:
        from traceglass.model.times import parse_duration

        if isinstance(min_duration, float) or (shortest := parse_duration(min_duration)) < 0:
            raise UsageError(
                f"the minimum duration must be a time such as 10us, not {min_duration}"
            )
        lines.append(f"shortest={shortest}")
    return "\n".join([*lines, f"builtins={int(builtins)}"])


def _patterns(given: Patterns) -> list[str]:
    texts = [given] if isinstance(given, str) else [os.fspath(each) for each in given]
    if any("\0" in text for text in texts):
        raise UsageError("a pattern to include or exclude may not hold a zero byte")
    parts = [part.strip() for text in texts for part in text.replace("\n", ",").split(",")]
    is_path = ("./", "../", "~/")
    return [
        os.path.realpath(user_path(part)) if f"{part}/".startswith(is_path) else part
        for part in parts
        if part
    ]


def call_tracing_variables(encoded_filter: str, environment: Mapping[str, str]) -> dict[str, str]:
    """A Python that starts with these traces its calls: see startup/sitecustomize.py."""
    folders = environment["PYTHONPATH"].split(os.pathsep) if environment.get("PYTHONPATH") else []
    others = [folder for folder in folders if folder != _STARTUP_FOLDER]
    return {
        "PYTHONPATH": os.pathsep.join([_STARTUP_FOLDER, *others]),
        CALLS_VARIABLE: f"{_recorder.__file__}\n{encoded_filter}",
    }


def variable_of(setting: str) -> str:
    return f"TRACEGLASS_{setting.upper()}"


def configure(settings: Mapping[str, object]) -> dict[str, str]:
    """Applies the runtime's settings that are not None, and gives them as variables."""
    variables = {}
    for setting, given in settings.items():
        if given is None:
            continue
        value = str(int(given) if isinstance(given, int) else given)
        if expected := _recorder.configure(setting, value):
            reset(settings)
            raise UsageError(f"{setting.replace('_', ' ')}: expected {expected}, not {value!r}")
        variables[variable_of(setting)] = value
    return variables


def reset(settings: Mapping[str, object]) -> None:
    """Undoes `configure`, back to what the environment says."""
    for setting, given in settings.items():
        if given is not None:
            _recorder.configure(setting, os.environ.get(variable_of(setting)))
