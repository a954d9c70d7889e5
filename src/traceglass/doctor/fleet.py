"""What `traceglass fleet` runs on."""

from collections.abc import Iterator
from importlib import metadata

from traceglass.doctor import Check
from traceglass.fleet import INSTALL, missing_packages


def checks() -> Iterator[Check]:
    if missing := missing_packages():
        detail = f"`traceglass fleet` needs {' and '.join(missing)}"
        yield Check("fleet", False, detail, INSTALL)
    else:
        versions = (f"{name} {metadata.version(name)}" for name in ("distributed", "fsspec"))
        yield Check("fleet", True, ", ".join(versions))
