"""From what the user typed to the decoder's options."""

import re
from fractions import Fraction
from pathlib import Path, PurePath
from typing import BinaryIO

from traceglass.formats._input import Input
from traceglass.model.errors import UsageError

_SECOND = 10**15
_FEMTOSECONDS = {"fs": 1, "ps": 10**3, "ns": 10**6, "us": 10**9, "ms": 10**12, "s": _SECOND}
_HERTZ = {"hz": 1, "khz": 10**3, "mhz": 10**6, "ghz": 10**9}
_QUANTITY = re.compile(r"(\d{1,18}\.?\d{0,18}|\.\d{1,18})? ?([a-z]+)")
_FABRIC_CONTROLLER = 0x1F


def _femtoseconds(given: str, flag: str, example: str) -> int:
    """The length of a time, or of a period of a frequency. A unit alone means one of it."""
    if match := _QUANTITY.fullmatch(given.strip().replace("µ", "u").lower()):
        number, unit = Fraction(match[1] or 1), match[2]
        length = number * _FEMTOSECONDS.get(unit, 0)
        if number and unit in _HERTZ:
            length = _SECOND / (number * _HERTZ[unit])
        if 1 <= length <= _SECOND:
            return round(length)
    raise UsageError(f"{flag} {given} is not a time from 1fs to 1s. Write it as in {example}")


def _one_of(given: str, flag: str, *choices: str) -> str:
    if given not in choices:
        raise UsageError(f"{flag} is {given!r}; give one of {', '.join(choices)}")
    return given


def open_elf(path: Path) -> BinaryIO:
    try:
        if path.exists() and not path.is_file():
            raise UsageError(f"{path}: the program must be a file")
        file = path.open("rb")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Check the path of the program") from None
    if file.read(4) != b"\x7fELF":
        file.close()
        raise UsageError(
            f"{path}: it is not an ELF file. Give the linker's output, not an image or a log"
        )
    return file


def core_name(file_name: str) -> str:
    """For a log that does not name its core. The simulators put its number in the file's name."""
    stem = PurePath(file_name).name.lstrip(".").partition(".")[0]
    if match := re.fullmatch(r"trace_core_([\da-f]{1,2})_([\da-f]{1,2})", stem):
        cluster, core = int(match[1], 16), int(match[2], 16)
        if cluster == _FABRIC_CONTROLLER:
            return f"fc{core or ''}"
        return f"cluster{cluster}/pe{core}"
    if match := re.fullmatch(r"trace_(?:core|hart|rvfi_hart)_([\da-f]{1,8})", stem):
        return f"hart {int(match[1], 16)}"
    return stem.encode(errors="replace").decode() or "core"


def decoder_options(source: Input) -> dict[str, str]:
    given = source.options
    options = {
        "core": core_name(source.name),
        "rows": _one_of(given.rows, "--rows", "core", "function", "inlined"),
        "label": _one_of(given.label, "--label", "mnemonic", "pc"),
        "inline_frames": str(int(given.inline_frames)),
    }
    if given.time_unit:
        options["time_unit_fs"] = str(_femtoseconds(given.time_unit, "--time-unit", "ns or 10ps"))
    if given.clock_period:
        period = _femtoseconds(given.clock_period, "--clock-period", "2.5ns or 400MHz")
        options["clock_period_fs"] = str(period)
    return options
