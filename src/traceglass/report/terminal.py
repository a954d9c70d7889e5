"""Tables and summaries for a terminal. All text from a trace passes through `cell`."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from traceglass.model.diagnostics import Diagnostic
from traceglass.model.text import printable
from traceglass.model.times import format_duration
from traceglass.report.wording import merge_alike

if TYPE_CHECKING:
    from traceglass.analysis.summary import Summary

SEVERITY_STYLES = {"error": "bold red", "warning": "yellow", "info": "dim"}
_PIPE_WIDTH = 100_000


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, which means that a check failed


def console(*, stderr: bool = False) -> Console:
    """Where no terminal sets a width, nothing is wrapped or cut."""
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = shutil.get_terminal_size().columns if is_terminal else _PIPE_WIDTH
    return _Console(stderr=stderr, highlight=False, markup=False, emoji=False, width=width)


def cell(value: object, style: str = "", keep: str = "") -> Text:
    return Text("NULL", "dim") if value is None else Text(printable(str(value), keep), style)


def make_table(
    columns: Sequence[tuple[str, bool]], rows: Iterable[Sequence[object]], keep: str = ""
) -> Table:
    """`columns` are names, each with whether it holds numbers. `keep` is as in `printable`."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="bold")
    for name, is_numeric in columns:
        table.add_column(
            cell(name),
            justify="right" if is_numeric else "left",
            no_wrap=is_numeric,
            overflow="fold",
        )
    for row in rows:
        table.add_row(*(cell(value, keep=keep) for value in row))
    return table


def diagnostic_line(diagnostic: Diagnostic, source_name: str | None = None) -> Text:
    times = f" ({diagnostic.count:,} times)" if diagnostic.count > 1 else ""
    return Text.assemble(
        (f"{diagnostic.severity}: ", SEVERITY_STYLES[diagnostic.severity]),
        cell(f"{source_name}: " if source_name else ""),
        cell(f"{diagnostic.message} "),
        cell(f"[{diagnostic.code}]{times}", "dim"),
    )


def diagnostic_lines(
    diagnostics: Iterable[Diagnostic], source_name: Callable[[int], str | None]
) -> Iterator[Text]:
    return (diagnostic_line(*each) for each in merge_alike(diagnostics, source_name))


def _contents(summary: Summary) -> str:
    singular = {"processes": "process", "losses": "loss", "unfinished spans": "unfinished span"}
    words = {"events": "instants", "counters": "counter values", "unfinished": "unfinished spans"}
    parts = [format_duration(summary.end - summary.start)]
    for key, count in summary.counts.items():
        word = words.get(key, key)
        if count:
            parts.append(f"{count:,} {singular.get(word, word[:-1]) if count == 1 else word}")
    return ", ".join(parts) if len(parts) > 1 else "It holds no events."


def print_summary(summary: Summary, out: Console) -> None:
    def section(title: str, headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        if rows:
            out.print()
            out.print(make_table([(title, False), *((header, True) for header in headers)], rows))

    def share(part: int, whole: int) -> str:
        return f"{part / whole:.1%}" if whole else ""

    time = format_duration
    for source in summary.sources:
        out.print(cell(source.name, "bold"), cell(f"({source.format})", "dim"))
    out.print(_contents(summary))
    section(
        "Where the time went",
        ("self", "share", "sum of calls", "calls", "longest"),
        [
            (
                n.name,
                time(n.self),
                share(n.self, summary.self_total),
                time(n.total),
                f"{n.count:,}",
                time(n.max),
            )
            for n in summary.names
        ],
    )
    section(
        "Busiest tracks",
        ("in spans", "share", "spans"),
        [
            (t.name, time(t.busy), share(t.busy, summary.self_total), f"{t.spans:,}")
            for t in summary.tracks
        ],
    )
    section(
        "On top of sampled stacks",
        ("samples", "share"),
        [
            (s.name, f"{s.count:,}", share(s.count, summary.counts["samples"]))
            for s in summary.samples
        ],
    )
    if summary.diagnostics:
        out.print()
    names = [source.name if len(summary.sources) > 1 else None for source in summary.sources]
    for line in diagnostic_lines(summary.diagnostics, names.__getitem__):
        out.print(line, soft_wrap=True)
