"""Example traces. Each module is one family, with a function `make(folder)` that gives a path."""

import pkgutil
from importlib import import_module
from pathlib import Path

from traceglass.model.errors import UsageError

DEFAULT_FAMILY = "python"


def make_demo(family: str | None, folder: Path) -> Path:
    families = [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]
    if family is not None and family not in families:
        raise UsageError(f"there is no demo of {family!r}. There are: {', '.join(families)}")
    return Path(import_module(f"{__name__}.{family or DEFAULT_FAMILY}").make(folder))
