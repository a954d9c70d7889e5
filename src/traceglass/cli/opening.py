"""What verbs do with their shared options."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from traceglass.cli.options import Reading, Serving
from traceglass.model.errors import UsageError

if TYPE_CHECKING:
    from traceglass.store.session import OpenOptions, Session


def _offsets(written: Sequence[str]) -> dict[int | str, int | str]:
    offsets: dict[int | str, int | str] = {}
    for each in written:
        source, _, time = each.rpartition("=")
        if not source:
            raise UsageError(f"--offset {each} names no source. Write it as in gpu.json=-3ms")
        offsets[source] = time
    return offsets


def open_options(reading: Reading) -> OpenOptions:
    from traceglass.model.paths import user_path
    from traceglass.model.reader_options import ReaderOptions
    from traceglass.model.selection import Selection
    from traceglass.store.session import OpenOptions

    selection = Selection(
        reading.start, reading.end, tuple(reading.track), _offsets(reading.offset)
    )
    reader = ReaderOptions(
        elf=user_path(reading.elf) if reading.elf else None,
        time_unit=reading.time_unit,
        clock_period=reading.clock_period,
        rows=reading.rows,
        label=reading.label,
        inline_frames=reading.inline_frames,
        encoding=reading.encoding,
    )
    return OpenOptions(selection, reading.input_format, reading.threads, reader=reader)


@contextmanager
def opened(
    traces: Sequence[str],
    reading: Reading,
    *,
    follow: bool = False,
    workspace: Path | None = None,
    warn: bool = True,
    options: OpenOptions | None = None,
) -> Iterator[Session]:
    """Opens the traces behind a progress bar, and warns of any damage. `options` replace those
    of `reading`."""
    # NumPy's threads for linear algebra would spin for a while on the cores that an import needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from traceglass.cli.progress import progress_bar
    from traceglass.store.session import Session

    for trace in traces:
        if trace.startswith("-") and trace != "-" and not Path(trace).exists():
            raise UsageError(f"there is no option {trace}; --help lists them")
    with progress_bar() as progress:
        options = replace(
            options or open_options(reading), follow=follow, workspace=workspace, progress=progress
        )
        session = Session(traces, options)
    try:
        if warn:
            _warn(session)
        yield session
    finally:
        session.close()


def _warn(session: Session) -> None:
    timeline = session.timeline
    if problems := [each for each in timeline.diagnostics if each.severity != "info"]:
        from traceglass.report.terminal import console, diagnostic_lines

        for line in diagnostic_lines(problems, lambda i: timeline.sources[i].name):
            console(stderr=True).print(line, soft_wrap=True)


def serve(
    session: Session | None,
    serving: Serving,
    prepare: Callable[[Session], None] | None = None,
    *,
    may_record: bool = False,
    fragment: str = "",
) -> None:
    """Serves the viewer until Ctrl-C. `prepare` gets this trace, and each that the page opens."""
    from traceglass.server.viewer import Viewer

    def prepare_each(opened_session: Session) -> None:
        opened_session.add_source_folders(serving.sources)
        if prepare:
            prepare(opened_session)

    with (
        Viewer(
            session,
            host=serving.host,
            port=serving.port,
            prepare=prepare_each,
            may_record=may_record,
            fragment=fragment,
        ) as viewer,
        suppress(KeyboardInterrupt),
    ):
        print(viewer.url, flush=True)
        is_shown = not serving.no_browser and viewer.open_browser()
        hint = "The viewer is opening in your browser." if is_shown else "Open that in a browser."
        print(f"{hint} Ctrl-C stops the server.", file=sys.stderr)
        viewer.wait()
