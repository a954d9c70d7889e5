"""`traceglass.open` and what it gives."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from traceglass.model.diagnostics import Diagnostic
from traceglass.model.errors import UsageError
from traceglass.model.paths import user_path
from traceglass.model.reader_options import ReaderOptions
from traceglass.model.selection import Selection
from traceglass.store.outputs import input_paths
from traceglass.store.session import OpenOptions, Session
from traceglass.store.timeline import Timeline

if TYPE_CHECKING:
    from pathlib import Path

    from typing_extensions import Unpack

    from traceglass.analysis.frames import Frames
    from traceglass.analysis.scope import Scope, ScopeOptions
    from traceglass.analysis.summary import Summary
    from traceglass.model.findings import Finding
    from traceglass.plots import Plot
    from traceglass.server.viewer import Viewer
    from traceglass.store.result import Result


def open(
    *traces: str | os.PathLike[str],
    start: int | str | None = None,
    end: int | str | None = None,
    tracks: str | Sequence[str] = (),
    offsets: Mapping[int | str, int | str] | None = None,
    input_format: str | None = None,
    threads: int | None = None,
    follow: bool = False,
    elf: str | os.PathLike[str] | None = None,
    time_unit: str | None = None,
    clock_period: str | None = None,
    rows: str = "core",
    label: str = "mnemonic",
    inline_frames: bool = False,
    encoding: str | None = None,
) -> Trace:
    """Opens files, folders or stores as one timeline. A raw trace is imported into the cache.

    Args:
        start, end: Keep what touches this range. "2s" counts from the start of the trace and "-2s"
            from its end; an int is a value of `ts`. "cycle:1200", "enter:main" and "leave:fir#3"
            name a cycle, or the start or the end of a span.
        tracks: Keep tracks with these pids, tids or names (* is any text), with their children.
        offsets: Move sources, given by name or number, by a time such as "-3ms".
        input_format: Read the traces as this format instead of detecting it.
        threads: How many to use; by default, one for each core.
        follow: Keep up with a recording that is still growing; see `Trace.refresh`.
        elf: The program that an instruction trace ran.
        time_unit: The unit of an instruction trace's times where it gives none, such as "ns".
        clock_period: The length of a cycle in an instruction trace, such as "2.5ns".
        rows: Instructions are drawn on a row for each "core", "function" or "inlined" function.
        label: The label of an instruction starts with its "mnemonic" or its "pc".
        inline_frames: Show inlined functions in the call stacks of an instruction trace.
        encoding: That of the text in a .prof file, such as "cp1251"; by default UTF-8.
    """
    patterns = (tracks,) if isinstance(tracks, str) else tuple(map(str, tracks))
    selection = Selection(start, end, patterns, dict(offsets or {}))
    reader = ReaderOptions(
        elf=user_path(elf) if elf else None,
        time_unit=time_unit,
        clock_period=clock_period,
        rows=rows,
        label=label,
        inline_frames=inline_frames,
        encoding=encoding,
    )
    options = OpenOptions(selection, input_format, threads, follow, reader=reader)
    return Trace(Session(traces, options), input_paths(*traces, elf))


class Trace:
    """One or more open traces. `traceglass.open` makes it."""

    def __init__(self, session: Session, inputs: Sequence[Path] = ()) -> None:
        self._session, self._inputs = session, inputs
        self._viewers: list[Viewer] = []

    @property
    def _timeline(self) -> Timeline:
        if not self._session.close.alive:
            raise UsageError("this trace has been closed")
        return self._session.timeline

    @property
    def start(self) -> int:
        """The earliest time in the trace, whatever range is selected."""
        return self._timeline.start

    @property
    def end(self) -> int:
        return self._timeline.end

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """What was damaged or had to be assumed, the worst first."""
        return list(self._timeline.diagnostics)

    def query(
        self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None
    ) -> Result:
        """Runs DuckDB SQL over the tables of docs/sql.md. `parameters` fill its ? or $name."""
        from traceglass.store.result import Result

        with self._timeline.database.cursor() as cursor:
            relation = cursor.sql(sql, params=parameters)
            return Result(None if relation is None else relation.to_arrow_table())

    def summary(self, *, top: int = 15) -> Summary:
        """What is in the trace and where its time went; each list has up to `top` entries."""
        from traceglass.analysis.summary import summarize

        return summarize(self._timeline, top)

    def _scope(self, options: ScopeOptions) -> Scope:
        from traceglass.analysis.scope import make_scope

        return make_scope(self._timeline, **options)

    def tree(
        self,
        mode: Literal["top-down", "bottom-up", "flat"] = "top-down",
        *,
        focus: str | None = None,
        search: str = "",
        per_thread: bool = False,
        samples: bool | None = None,
        depth: int | None = None,
        limit: int | None = None,
        **scope: Unpack[ScopeOptions],
    ) -> Result:
        """The call tree, each row before its children. docs/analyses.md lists the columns.

        Args:
            focus: Only this name, with what it calls or, bottom-up, with its callers.
            search: Only the paths through names that hold this text.
            samples: Use the stack samples; by default, if there are no spans.
            depth, limit: How many levels, and how many of the heaviest rows.
            scope: `start`, `end` and `tracks` as in `open`. Spans that touch the range count whole;
                `strict` leaves out those that cross its edges, and `clip` cuts them there.
        """
        from traceglass.analysis.tree import call_tree
        from traceglass.store.result import Result

        tree = call_tree(self._timeline, self._scope(scope), samples=samples, per_thread=per_thread)
        return Result(tree.view(mode, focus=focus, search=search, depth=depth, limit=limit).rows)

    def frames(
        self,
        span: str | None = None,
        *,
        budget: int | str | None = None,
        period: int | str | None = None,
        top: int = 3,
        **scope: Unpack[ScopeOptions],
    ) -> Frames:
        """Frame times, with what differed in the `top` slowest. Any `span` can be the frame."""
        from traceglass.analysis.frames import analyse_frames

        return analyse_frames(
            self._timeline, self._scope(scope), span=span, budget=budget, period=period, top=top
        )

    def loops(self, *, limit: int = 20_000, **scope: Unpack[ScopeOptions]) -> Result:
        """Each thread's calls in order, with repeats folded, in about `limit` rows at most."""
        from traceglass.analysis.loops import folded_loops
        from traceglass.store.result import Result

        return Result(folded_loops(self._timeline, self._scope(scope), limit))

    def parallel(self, **scope: Unpack[ScopeOptions]) -> Result:
        """How well the spans with children on other threads use those threads."""
        from traceglass.analysis.parallel import parallel_regions
        from traceglass.store.result import Result

        return Result(parallel_regions(self._timeline, self._scope(scope)))

    def diagnose(self, **scope: Unpack[ScopeOptions]) -> list[Finding]:
        """What holds the traced program back, with evidence and advice; the worst first."""
        from traceglass.analysis.diagnose import diagnose

        return diagnose(self._timeline, self._scope(scope))

    def view(
        self,
        *,
        port: int | None = None,
        host: str = "127.0.0.1",
        browser: bool = True,
        plots: Sequence[Plot | str | os.PathLike[str]] = (),
        sources: Sequence[str | os.PathLike[str]] = (),
    ) -> Viewer:
        """Serves the viewer in the background. A script should then call `wait()` on the result.

        `plots` are objects of `traceglass.plots`, or the files of plugins. `sources` are folders
        of the program's source files.
        """
        from traceglass.plots._choices import Choices
        from traceglass.server.viewer import Viewer

        _ = self._timeline
        self._session.add_source_folders(
            [sources] if isinstance(sources, str | os.PathLike) else sources
        )
        Choices.of(plots).add_to(self._session)
        viewer = Viewer(self._session, host=host, port=port)
        self._viewers.append(viewer)
        if browser:
            viewer.open_browser()
        return viewer

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes the selected part, with its offsets, as a store."""
        from traceglass.store.saving import save

        save(self._timeline, user_path(path), overwrite=overwrite)

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        filter: str | None = None,
        legend: Literal["inside", "outside", "extern"] | None = None,
        max_size: int | str | None = None,
        plugin: Sequence[Plot | str | os.PathLike[str]] = (),
        plot_max: str | Sequence[str] = (),
        plot_min: str | Sequence[str] = (),
        plot_latency: str | Sequence[str] = (),
        overwrite: bool = False,
    ) -> list[str]:
        """Writes NAME.pdf, NAME.png or NAME.html, and gives a sentence for each thing left out.

        The keywords are the options of `traceglass report`; see docs/reports.md. `plugin` also
        takes objects of `traceglass.plots`. A plot that fails raises nothing: it gets a sentence.
        """
        from traceglass.plots._choices import Choices, parse_choice
        from traceglass.server.reporting import Report

        _ = self._timeline
        given = Choices.of(plugin)
        chosen = [
            parse_choice(kind, each)
            for kind, texts in {"max": plot_max, "min": plot_min, "latency": plot_latency}.items()
            for each in ([texts] if isinstance(texts, str) else texts)
        ]
        written = Report(
            user_path(path),
            title=title,
            pattern=filter,
            legend=legend,
            max_size=max_size,
            plots=given._replace(plots=[*given.plots, *chosen]),
            overwrite=overwrite,
            inputs=self._inputs,
        ).write(self._session)
        return [*(f"A plot failed. {each}" for each in written.failures), *written.left_out]

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        to: str | None = None,
        name: str | Sequence[str] = (),
        min_duration: int | str = 0,
        table: str | Sequence[str] = (),
        split: bool = False,
        max_size: int | str | None = None,
        overwrite: bool = False,
    ) -> list[str]:
        """Converts the selected part, and gives a sentence for each thing its format cannot hold.

        The keywords are the options of `traceglass export`; see docs/export.md. An int is in
        nanoseconds or in bytes.
        """
        from traceglass.export import Export

        timeline = self._timeline
        job = Export(
            user_path(path),
            to=to,
            names=name,
            min_duration=min_duration,
            tables=table,
            split=split if max_size is None else max_size,
            overwrite=overwrite,
            inputs=self._inputs,
        )
        return [f"{omission}." for omission in job.write(timeline).omissions]

    def refresh(self) -> bool:
        """Reads what a followed trace has gained. Returns whether it is still growing."""
        _ = self._timeline
        self._session.refresh()
        return self._session.is_growing

    def close(self) -> None:
        """Stops its viewers and lets go of its files."""
        while self._viewers:
            self._viewers.pop().close()
        self._session.close()

    def __enter__(self) -> Trace:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _repr_html_(self) -> str | None:
        """In a notebook: the summary, and the viewer."""
        from traceglass.notebook.display import inline_viewer, trace_html

        if not self._session.close.alive:
            return None
        self._viewers.append(viewer := inline_viewer(self._session))
        return trace_html(self._timeline, viewer.url)

    def __repr__(self) -> str:
        names = ", ".join(repr(source.name) for source in self._session.timeline.sources)
        return f"<traceglass.Trace of {names}>"
