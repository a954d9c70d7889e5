from importlib.util import find_spec
from pathlib import Path


def installed_path(relative: str) -> Path:
    """A file that the build put beside the native module; in a checkout, that is not under src."""
    spec = find_spec("traceglass._native")
    assert spec and spec.origin
    return Path(spec.origin).parent / relative
