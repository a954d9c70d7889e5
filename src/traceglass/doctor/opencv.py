"""The ITT collector, and whether this Python's OpenCV can be recorded."""

import mmap
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from traceglass.doctor import Check
from traceglass.model.installation import installed_path


def _collector() -> Check:
    part, path = "ITT collector", installed_path("lib/libtraceglass_itt.so")
    if path.is_file():
        return Check(part, True, f"for record --itt, or INTEL_LIBITTNOTIFY64={path}")
    return Check(part, False, f"{path} is missing", "Install traceglass again.")


def _holds(path: Path, text: bytes) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(text) >= 0


def _opencv() -> Check:
    """Looks inside the extension: importing it is slow, and fails without its libraries."""
    part, spec = "OpenCV for Python", find_spec("cv2")
    if not spec or not spec.origin:
        detail = "not installed here; record --opencv uses whichever OpenCV the program has"
        return Check(part, False, detail, "pip install opencv-python-headless")
    origin = Path(spec.origin)
    extensions = [origin] if origin.suffix == ".so" else origin.parent.rglob("cv2*.so")
    try:
        has_itt = any(_holds(path, b"OPENCV_TRACE_ITT_ENABLE") for path in extensions)
    except (OSError, ValueError) as error:
        return Check(part, False, f"{origin.parent} cannot be read: {error}", "Install it again.")
    if has_itt:
        return Check(part, True, "has ITT, so recordings get arguments and survive a crash")
    return Check(part, True, "has no ITT in its extension; record --opencv falls back to text")


def checks() -> Iterator[Check]:
    yield _collector()
    yield _opencv()
