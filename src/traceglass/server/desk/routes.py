"""The routes by which the page opens and arranges files, and controls or records a program."""

import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from traceglass.live.address import parse_address
from traceglass.live.program import STATUS_NAMES
from traceglass.model.errors import UsageError
from traceglass.model.reader_options import ReaderOptions
from traceglass.model.selection import Selection
from traceglass.server.calls import integer, json_body, respond
from traceglass.server.desk import arranging
from traceglass.server.desk.opening import Opening
from traceglass.server.desk.recording import Recording, kernel_offers
from traceglass.server.desk.remote import Remote
from traceglass.server.desk.shelf import Shelf, free_old_timelines
from traceglass.server.routes import make_app
from traceglass.server.routes.events import listed
from traceglass.store.session import OpenOptions, Session

_MAX_OPENINGS = 4
_Given = Mapping[str, Any]


def _post(name: str, answer: Callable[[_Given], object]) -> Route:
    async def handle(request: Request) -> Response:
        return respond(await run_in_threadpool(answer, await json_body(request)))

    return Route(f"/api/{name}", handle, methods=["POST"])


def _open_options(given: _Given) -> OpenOptions:
    def text(name: str) -> str:
        return str(given.get(name) or "").encode(errors="replace").decode().strip()

    offsets: dict[int | str, int | str] = {}
    for each in filter(str.strip, text("offsets").split(",")):
        source, _, time = each.rpartition("=")
        if not source.strip():
            raise UsageError(f"the offset {each} names no file. Write it as in gpu.json=-3ms")
        offsets[source.strip()] = time.strip()
    reader = ReaderOptions(
        encoding=text("encoding") or None, clock_period=text("clock_period") or None
    )
    return OpenOptions(Selection(offsets=offsets), reader=reader)


class Desk:
    def __init__(
        self,
        first: Session | None,
        prepare: Callable[[Session], None] | None,
        *,
        is_shared: bool,
        may_record: bool = False,
    ) -> None:
        """`prepare` gets each trace before it is shown. A server that `is_shared` with other
        machines connects nowhere on their behalf. Only one that `may_record` runs programs."""
        self._prepare = prepare
        self._is_shared = is_shared
        self._may_record = may_record
        self._recording: Recording | None = None
        self._openings: dict[str, Opening] = {}
        self._remote: Remote | None = None
        self._lock = threading.Lock()
        self.shelf = Shelf(first, self._make_app)

    def close(self) -> None:
        for opening in list(self._openings.values()):
            opening.cancel()
        self._replace_remote(None)
        if self._recording:
            self._recording.close()
        self.shelf.close()

    def _make_app(self, session: Session | None) -> Starlette:
        if session and self._prepare:
            self._prepare(session)
        routes = [
            _post("opening/new", self._new_opening),
            Route("/api/opening/file", self._receive_file, methods=["POST"]),
            _post("opening/start", self._start_opening),
            _post("opening", lambda given: self._opening(given).describe()),
            _post("opening/cancel", lambda given: self._opening(given).cancel()),
            _post("program", lambda _: self._remote and self._remote.describe()),
            _post("program/connect", self._connect),
            _post("program/disconnect", lambda _: self._replace_remote(None)),
            _post("program/sites", lambda _: self._connected().sites()),
            _post("program/switch", self._switch),
            _post("program/start", self._start_capture),
            _post("program/stop", lambda _: self._connected().stop()),
            Route("/api/program/file", self._send_capture),
            _post("recording", self._describe_recording),
            _post("recording/offers", lambda _: kernel_offers() if self._may_record else None),
            _post("recording/start", self._start_recording),
            _post("recording/stop", self._stop_recording),
            _post("files", lambda _: arranging.describe(session) if session else []),
            _post("files/arrange", partial(self._arrange, session)),
        ]
        if session is None:
            routes.append(Route("/api/trace", lambda _: respond(None)))
        return make_app(session, routes)

    def _new_opening(self, given: _Given) -> object:
        key, opening = secrets.token_hex(8), Opening(self.shelf)
        with self._lock:
            self._openings[key] = opening
            if len(self._openings) > _MAX_OPENINGS:
                self._openings.pop(next(iter(self._openings))).cancel()
        # A browser reads the refusal of a file only after it has sent all of it.
        opening.check_room(integer(given, "files", 0), integer(given, "bytes", 0))
        return {"id": key}

    def _opening(self, given: _Given) -> Opening:
        if opening := self._openings.get(str(given.get("id"))):
            return opening
        raise HTTPException(404, "these files have been given up. Drop them again")

    async def _receive_file(self, request: Request) -> Response:
        opening, name = self._opening(request.query_params), request.query_params.get("name", "")
        if "content-length" not in request.headers or "transfer-encoding" in request.headers:
            raise HTTPException(411, "a file must come with its length")
        try:
            with opening.create(name, integer(request.headers, "content-length")) as file:
                async for piece in request.stream():
                    await run_in_threadpool(file.write, piece)
        except OSError as error:
            raise UsageError(f"{name} cannot be stored: {error.strerror}") from None
        return respond(None)

    def _start_opening(self, given: _Given) -> None:
        opening, options = self._opening(given), _open_options(given)
        threading.Thread(target=opening.open, args=(options,), daemon=True).start()

    def _arrange(self, session: Session | None, given: _Given) -> object:
        """Makes a timeline of `files`, which are this one's or those just `opened`. With `append`,
        the rest of the latter come too. `removed` tells apart files that look alike."""
        wanted = arranging.Wanted.list_of(given.get("files"))
        numbers = dict.fromkeys(listed(given, "opened", int))
        own = session.parts if session else ()
        new = {
            part: offset
            for each in map(self.shelf.session, numbers)
            for part, offset in zip(each.parts, each.timeline.offsets, strict=True)
        }
        removed = integer(given, "removed", -1)
        kept = [part for index, part in enumerate(own) if index != removed]
        # What the user has just sent for a session comes before what happens to be open.
        found = arranging.matching(wanted, *([kept] if given.get("append") else [new, kept]))
        if missing := [each.name for each, part in zip(wanted, found, strict=True) if not part]:
            return {"missing": missing}
        parts, offsets = list(filter(None, found)), arranging.offsets_of(wanted)
        if given.get("append"):
            for part, offset in new.items():
                if part not in found:
                    offsets[len(parts)] = offset
                    parts.append(part)
        if session and parts == list(own):
            if [each.offset for each in wanted] == session.timeline.offsets:
                return {"files": arranging.describe(session)}
            if session.is_joined:  # any other may be a caller's, whose times must stay
                session.set_offsets(offsets)
                free_old_timelines()
                return {"files": arranging.describe(session)}
        selection = arranging.selection_of(session) if session else Selection()
        joined, resources = arranging.join(parts, offsets, selection), ExitStack()
        resources.callback(joined.close)
        if session:
            from traceglass.plots._host import host_of

            joined.source_folders = list(session.source_folders)
            host_of(joined).inherit(host_of(session))
        opened = self.shelf.add(joined, resources, instead_of=numbers)
        return {"files": arranging.describe(joined), "opened": opened}

    def _describe_recording(self, _: _Given) -> object:
        return self._recording and self._recording.describe()

    def _stop_recording(self, _: _Given) -> None:
        if self._recording:
            self._recording.stop()

    def _start_recording(self, given: _Given) -> object:
        if not self._may_record:
            raise HTTPException(403, "the page runs programs only with view --allow-record")
        with self._lock:
            if self._recording and self._recording.is_running:
                raise UsageError("a recording is running already")
            self._recording = Recording(self.shelf, given)
            return self._recording.describe()

    def _connect(self, given: _Given) -> None:
        if self._is_shared:
            raise HTTPException(
                403,
                "a server that other machines can reach connects to no program. Use "
                "traceglass capture, or start the viewer without --host",
            )
        address = parse_address(str(given.get("address", "")).strip())
        self._replace_remote(None)  # some programs take one client at a time
        self._replace_remote(Remote(self.shelf, address, str(given.get("token") or "") or None))

    def _replace_remote(self, remote: Remote | None) -> None:
        with self._lock:
            before, self._remote = self._remote, remote
        if before:
            before.close()

    def _connected(self) -> Remote:
        if remote := self._remote:
            return remote
        raise UsageError("no program is connected")

    def _start_capture(self, _: _Given) -> None:
        with self._lock:
            self._connected().start()

    def _switch(self, given: _Given) -> None:
        statuses = [status for status, name in STATUS_NAMES.items() if name == given.get("status")]
        if not statuses or not 0 <= (site := integer(given, "site")) < 2**32:
            raise UsageError("there is no such status or call site")
        self._connected().switch(site, statuses[0])

    def _send_capture(self, _: Request) -> Response:
        if (file := self._connected().file) is None or not file.is_file():
            raise HTTPException(404, "there is no finished capture")
        return FileResponse(file, media_type="application/octet-stream", filename=file.name)
