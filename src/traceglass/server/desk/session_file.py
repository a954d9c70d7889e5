"""A session that the page has saved, as an argument of `view`. Its plugins are only ever named."""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from traceglass.model.errors import InputError, UsageError
from traceglass.model.paths import user_path
from traceglass.model.reader_options import NO_READER_OPTIONS
from traceglass.model.selection import Selection
from traceglass.server.desk.arranging import Wanted, join, mark_of, matching, offsets_of
from traceglass.store.session import OpenOptions, Part, Session

_KEY = "traceglass_session"
_LARGEST_FILE = 16 << 20

Opener = Callable[[Path, OpenOptions], AbstractContextManager[Session]]


def is_session_file(argument: str) -> bool:
    with suppress(OSError, ValueError):
        if (path := user_path(argument)).is_file():
            with path.open("rb") as file:
                head = file.read(256).lstrip(b"\xef\xbb\xbf{ \t\r\n")
            return head.startswith(f'"{_KEY}"'.encode())
    return False


@dataclass(frozen=True)
class SessionFile:
    path: Path
    view: str
    files: list[dict[str, Any]]
    plugins: list[str]

    @classmethod
    def read(cls, argument: str) -> "SessionFile":
        path = user_path(argument)
        try:
            with path.open("rb") as file:
                saved = json.loads(file.read(_LARGEST_FILE))
            files, plugins = saved.get("files") or [], saved.get("plugins") or []
            Wanted.list_of(files)
            read = cls(path, str(saved[_KEY]), files, list(map(str, plugins)))
        except (OSError, ValueError, KeyError, TypeError, RecursionError, UsageError) as error:
            raise InputError(f"{argument}: this saved session is damaged: {error}") from None
        if not files:
            raise UsageError(
                f"{argument}: this saved session names no files. Open its trace, and choose "
                "Load a session from a file"
            )
        return read

    @property
    def fragment(self) -> str:
        """The part of an address that shows its view."""
        return "#" + quote(self.view, safe="%&=,:'()!*", errors="replace")

    def advice(self, loaded: list[str]) -> str | None:
        """How to load those of its plugins that are not among the `loaded`."""
        if not (lacking := [each for each in self.plugins if each not in loaded]):
            return None
        options = " ".join(shlex.quote(f"--plugin={each}") for each in lacking)
        return f"the session used plugins, which were not run. If you trust them, add {options}"

    @contextmanager
    def opened(
        self, given: OpenOptions, open_one: Opener, warn: Callable[[str], None]
    ) -> Iterator[Session]:
        """What is `given` overrides the saved reader options, and adds to the saved offsets."""
        wanted = Wanted.list_of(self.files)
        places = [(self._locate(each), self._options(each, given)) for each in self.files]
        by_place: dict[str, list[int]] = {}
        for index, place in enumerate(places):
            by_place.setdefault(repr(place), []).append(index)
        with ExitStack() as resources:
            parts: dict[int, Part] = {}
            for indices in by_place.values():
                path, options = places[indices[0]]
                offered = resources.enter_context(open_one(path, options)).parts
                found = matching([wanted[index] for index in indices], offered)
                for index, part in zip(indices, found, strict=True):
                    name, mark, _ = wanted[index]
                    if not part:
                        raise InputError(f"{self.path}: {path} no longer holds {name}")
                    if mark_of(part.source) != mark:
                        warn(f"{name} has changed since the session was saved")
                    parts[index] = part
            offsets = {**offsets_of(wanted), **given.selection.offsets}
            session = join([parts[index] for index in sorted(parts)], offsets, given.selection)
            resources.callback(session.close)
            if not given.reader.elf:  # a session must not choose the source files that are shown
                session.elf = None
            yield session

    def _find(self, saved: str | None, name: str) -> Path | None:
        """Where it was, or else beside the session. Never a pipe or a device, which could hang."""
        folder = self.path.absolute().parent
        beside = [name]
        if saved:
            beside = [saved, "/".join(Path(saved).parts[-2:]), Path(saved).name, name]
        for each in beside:
            with suppress(OSError, ValueError):
                if each and ((path := folder / each).is_file() or path.is_dir()):
                    return path
        return None

    def _locate(self, file: dict[str, Any]) -> Path:
        name, saved = str(file.get("name")), str(file.get("path") or "")
        if found := self._find(saved, name):
            return found
        where = f"is no longer at {saved}" if saved else "was dropped on the page, so has no path"
        raise InputError(f"{self.path}: its file {name} {where}. Put it beside the session file")

    def _options(self, file: dict[str, Any], given: OpenOptions) -> OpenOptions:
        saved = file.get("reading")
        saved = saved if isinstance(saved, dict) else {}
        usual = asdict(NO_READER_OPTIONS)
        restored = {
            name: saved[name]
            for name, value in asdict(given.reader).items()
            if value == usual[name]
            and type(saved.get(name)) is type(value if value is not None else "")
        }
        if elf := restored.get("elf"):
            restored["elf"] = self._locate({"name": Path(elf).name, "path": elf})
        return replace(
            given,
            selection=Selection(),
            input_format=given.input_format or str(saved.get("input_format") or "") or None,
            reader=replace(given.reader, **restored),
        )
