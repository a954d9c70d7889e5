"""The cache, a compiler for the recorder, and the DataFrame libraries."""

import os
import shutil
from collections.abc import Iterator
from importlib import metadata

from traceglass.doctor import Check
from traceglass.store.cache import cache_folder, is_shared


def _cache() -> Check:
    folder = cache_folder()
    if is_shared(folder):
        detail = "it cannot be written, so each opening imports anew"
        return Check("cache", False, detail, "Set TRACEGLASS_CACHE_DIR to a folder of yours.")
    return Check(
        "cache", True, f"{folder}, with {shutil.disk_usage(folder).free / 1e9:.0f} GB free"
    )


def _compiler() -> Check:
    part = "C and C++ recorder"
    if found := shutil.which(os.environ.get("CXX") or "c++"):
        return Check(part, True, f"header-only; {found} can compile it")
    return Check(part, False, "there is no C++ compiler", "Install one, as with apt install g++.")


def _library(name: str, gives: str) -> Check:
    try:
        return Check(name, True, f"version {metadata.version(name)}")
    except metadata.PackageNotFoundError:
        return Check(name, False, f"not installed; {gives} needs it", f"pip install {name}")


def checks() -> Iterator[Check]:
    yield _cache()
    yield _compiler()
    yield _library("pandas", "Result.df()")
    yield _library("polars", "Result.pl()")
