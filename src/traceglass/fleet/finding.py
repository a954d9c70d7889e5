"""From globs and fsspec URLs to traces, and where each of them can be read."""

import glob
import os
import posixpath
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from traceglass.formats import Input
from traceglass.formats._registry import detect_format, without_companions
from traceglass.model.errors import InputError
from traceglass.model.paths import user_path
from traceglass.store import cache
from traceglass.store.manifest import MANIFEST, is_store
from traceglass.store.session import OpenOptions, Remote, Session

_URL = re.compile(r"[a-zA-Z][\w+.-]*(://|::)")
_FILE_URL = re.compile(r"(file|local)://")
_SECRETS = re.compile(r"(?<=://)[^/@]*@|\?[^/]*=.*")
# What the file systems of fsspec call the facts that change with a file's content.
_VERSION_FIELDS = frozenset(
    [
        *("etag", "crc", "md5", "md5hash", "content-md5", "digest", "generation", "sha"),
        *("mtime", "modify", "lastmodified", "last_modified", "last-modified", "updated"),
    ]
)


@dataclass(frozen=True)
class FleetTrace:
    label: str
    """What the output calls it."""
    path: str
    """On a worker's disk, or within `url`."""
    relative: str
    """From the folder that was searched."""
    size: int
    version: str | None
    """It changes with the content; None if that cannot be told."""
    url: str | None = None
    hosts: tuple[str, ...] = ()
    """The only hosts that have it; empty if all do."""


class Listing(NamedTuple):
    traces: list[FleetTrace]
    matched: list[str]
    """The patterns that found something."""


def is_url(pattern: str) -> bool:
    return bool(_URL.match(pattern)) and not _FILE_URL.match(pattern)


def without_secrets(url: str) -> str:
    return _SECRETS.sub("", url)


def _fixed_folder(pattern: str) -> str:
    return posixpath.dirname(re.split(r"[*?\[]", pattern.rstrip("/"))[0])


def _is_one_trace(folder: Path) -> bool:
    source = Input(folder, folder.name, Path(tempfile.gettempdir()))
    return is_store(folder) or detect_format(source) is not None


def _outermost(paths: Sequence[str], folders: set[str]) -> Iterator[str]:
    """`**` matches a folder and what is in it too, and nothing may count twice."""
    parents = {posixpath.dirname(path) for path in paths}
    for path in paths:
        is_inside = any(str(parent) in folders for parent in Path(path).parents)
        if not is_inside and (path in folders or path not in parents):
            yield path


def _without_aliases(paths: Sequence[str]) -> list[str]:
    """A link such as `latest` adds nothing to the traces that it leads to."""
    named: dict[str, str] = {}
    for path in sorted(paths, key=os.path.islink):
        named.setdefault(os.path.realpath(path), path)
    above = {posixpath.dirname(real) for real in named}
    return sorted(
        path for real, path in named.items() if not (real in above and Path(path).is_symlink())
    )


def find_files(patterns: Sequence[str], cwd: str) -> Listing:
    """The traces on this machine's disks."""
    labels: dict[str, str] = {}
    roots, matched = [], []
    for pattern in patterns:
        written = _FILE_URL.sub("", pattern, 1)
        typed = str(user_path(written))
        path = Path(cwd, typed)
        if not os.path.lexists(path):
            found = glob.glob(typed, root_dir=cwd, recursive=True)  # noqa: PTH207
            roots.append(Path(cwd, _fixed_folder(typed)))
        elif len(patterns) == 1 and path.is_dir() and not _is_one_trace(path):
            found = [str(Path(typed, each.name)) for each in path.glob("[!.]*")]
            roots.append(path)
        else:
            found = [typed]
            roots.append(path.parent)
        matched += [pattern] if found else []
        # Each worker has a home of its own, so the label keeps the `~`.
        home = written.partition("/")[0] if written.startswith("~") else ""
        for each in map(Path, found):
            label = str(each).replace(str(user_path(home)), home, 1) if home else str(each)
            labels[os.path.normpath(cwd / each)] = label
    root = os.path.commonpath([os.path.normpath(each) for each in roots])
    whole = {path for path in labels if Path(path).is_dir() and _is_one_trace(Path(path))}
    paths = without_companions(_without_aliases(list(_outermost(sorted(labels), whole))))
    return Listing([_local_trace(labels[path], Path(path), root) for path in paths], matched)


def _local_trace(label: str, path: Path, root: str) -> FleetTrace:
    size, version = 0, None
    with suppress(OSError):  # opening it will say what is wrong
        size, version = path.stat().st_size, cache.content_key(path)
    return FleetTrace(label, str(path), os.path.relpath(path, root), size, version)


@lru_cache(8)
def _file_system(url: str, run_id: str) -> tuple[Any, str]:
    """Kept for one run, since opening an archive reads its whole index."""
    import fsspec

    try:
        system, path = fsspec.core.url_to_fs(url, skip_instance_cache=True)
    except Exception as error:  # each file system has errors of its own
        raise InputError(f"{without_secrets(url)}: {_cause(error)}") from None
    return system, path


def _cause(error: Exception) -> str:
    return without_secrets(getattr(error, "strerror", None) or f"{type(error).__name__}: {error}")


def find_remote(url: str, run_id: str) -> Listing:
    system, pattern = _file_system(url, run_id)
    try:
        if not glob.has_magic(pattern) and system.isdir(pattern):
            is_whole = system.exists(posixpath.join(pattern, MANIFEST))
            pattern = pattern if is_whole else posixpath.join(pattern, "*")
        found = {
            path.rstrip("/"): info
            for path, info in system.glob(pattern, detail=True).items()
            if not posixpath.basename(path.rstrip("/")).startswith(".")
        }
        stores = {path for path in found if f"{path}/{MANIFEST}" in found}
        traces = [
            _remote_trace(system, url, _fixed_folder(pattern), path, found[path])
            for path in _outermost(sorted(found), stores)
        ]
    except Exception as error:
        raise InputError(f"{without_secrets(url)}: {_cause(error)}") from None
    return Listing(traces, [url] if traces else [])


def _remote_trace(system: Any, url: str, root: str, path: str, info: Any) -> FleetTrace:
    files = system.find(path, detail=True) if info["type"] == "directory" else {path: info}
    marks = {
        name: [each.get("size"), *(v for k, v in each.items() if k.lower() in _VERSION_FIELDS)]
        for name, each in sorted(files.items())
    }
    outer, chain, inner = url.partition("::")
    address = path if "://" in path else f"{outer.partition('://')[0]}://{path}"
    if path.startswith("/") and (server := re.match(r"[^:]+://[^/*?\[]+(?=/)", outer)):
        address = server[0] + path
    is_versioned = all(len(each) > 1 for each in marks.values())
    return FleetTrace(
        label=without_secrets(address) + chain + without_secrets(inner),
        path=path,
        relative=_inside(path.removeprefix(root)),
        size=sum(each[0] or 0 for each in marks.values()),
        version=cache.digest((address, inner, marks)) if is_versioned else None,
        url=url,
    )


def _inside(name: str) -> str:
    """An archive or a server chooses these names, and none may lead out of a folder."""
    return "/".join(step for step in name.split("/") if step not in ("", ".", "..")) or "trace"


def on_hosts(listings: Mapping[str, Sequence[FleetTrace]]) -> list[FleetTrace]:
    """A file that several hosts share is one trace; other files of one name are told apart."""
    hosts: dict[FleetTrace, list[str]] = {}
    for host, traces in sorted(listings.items()):
        for trace in traces:
            hosts.setdefault(trace, []).append(host)
    namesakes = Counter(trace.label for trace in hosts)
    placed = []
    for trace, own in hosts.items():
        if namesakes[trace.label] > 1:
            trace = replace(
                trace, label=f"{own[0]}:{trace.label}", relative=f"{own[0]}/{trace.relative}"
            )
        placed.append(replace(trace, hosts=tuple(own)) if len(own) < len(listings) else trace)
    return placed


def _fetch(trace: FleetTrace, run_id: str, folder: Path) -> Path:
    system, _ = _file_system(trace.url, run_id)
    copy = folder / posixpath.basename(trace.relative)
    try:
        names = system.find(trace.path) if system.isdir(trace.path) else [trace.path]
        for name in names:
            target = copy if name == trace.path else copy / _inside(name.removeprefix(trace.path))
            target.parent.mkdir(parents=True, exist_ok=True)
            system.get_file(name, str(target))
    except Exception as error:
        raise InputError(f"it could not be fetched: {_cause(error)}") from None
    return copy


def open_trace(trace: FleetTrace, options: OpenOptions, run_id: str) -> Session:
    if trace.url is None:
        path = Path(trace.path)
        if path.exists() and not (path.is_file() or path.is_dir()):  # a pipe would wait for ever
            raise InputError("it is neither a file nor a folder")
        return Session([trace.path], options)
    return Session(Remote(trace.version, partial(_fetch, trace, run_id)), options)
