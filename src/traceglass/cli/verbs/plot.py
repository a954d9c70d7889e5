from __future__ import annotations

import json
import time
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, OutputFormat, Reading, Traces
from traceglass.cli.output import say, write_csv
from traceglass.cli.plotting import DEFAULT_PLOTTING, Plotting
from traceglass.model.errors import UsageError

if TYPE_CHECKING:
    from traceglass.plots._host import Slot

_POLL_SECONDS = 0.02
_TABLE_ROWS = 15
_COLUMNS = ("track", "track_id", "ts", "end", "value", "count", "ids")


def plot(
    *traces: Traces,
    bins: Annotated[int, Parameter(help="Into how many equal parts the time is cut.")] = 1000,
    output_format: OutputFormat = "table",
    plotting: Plotting = DEFAULT_PLOTTING,
    reading: Reading = DEFAULT_READING,
) -> int:
    """Print what plots draw, without a browser.

    With no plot named, it prints the built-in and installed ones that suit the trace. The table has
    each plot's most extreme hits; JSON and CSV have all. --start, --end and --track act as a zoom:
    pairs and values come from the whole trace. If a plot fails, the others are printed and the
    status is 2.

    ```
    traceglass plot trace.dat --plot-max kmalloc:bytes_req
    traceglass plot trace.dat --plot-latency sched_waking:pid,sched_switch:next_pid
    traceglass plot game.json --plugin my_plots.py --start 2s --end 3s --format json
    ```
    """
    from traceglass.model.tracks import select_tracks
    from traceglass.plots._host import Host

    plugins, plots = plotting.choices()
    with opened(traces, replace(reading, start=None, end=None, track=[])) as session:
        timeline = session.timeline
        host = Host(has_defaults=not (plugins or plots))
        session.at_close(host.close)
        for plugin in plugins:
            host.add_plugin(plugin)
        for chosen in plots:
            host.add(chosen)
        for slot in host.slots:
            slot.is_asked_for = True
        while host.update(timeline):
            time.sleep(_POLL_SECONDS)
        slots = [slot for slot in host.slots if slot.is_shown]
        if not slots:
            raise UsageError(
                "no built-in plot suits this trace. "
                "Choose one with --plugin, --plot-max, --plot-min or --plot-latency"
            )
        names = {track.id: track.label for track in timeline.tracks}
        tracks = select_tracks(timeline.tracks, reading.track) if reading.track else None
        results = [_evaluated(slot, reading, bins, tracks, names) for slot in slots]
    _print(results, output_format, timeline.start)
    failed = [result for result in results if result["error"]]
    for result in failed:
        say(f"traceglass: {result['name']}: {result['error']}", keep="\n")
    return 2 if failed else 0


def _evaluated(
    slot: Slot, reading: Reading, bins: int, tracks: set[int] | None, names: dict[int, str]
) -> dict[str, Any]:
    from traceglass.plots._shapes import as_dict

    prepared = slot.prepared
    drawing = slot.use(
        lambda ready: ready.draw(reading.start, reading.end, bins=bins, tracks=tracks)
    )
    result: dict[str, Any] = {"name": slot.name, "error": slot.error, "hits": []}
    if prepared and drawing:
        result |= {
            "kind": type(prepared.plot).__name__,
            "start": drawing.start,
            "end": drawing.end,
            "bins": drawing.bins,
            "thinned": drawing.is_thinned,
            "across_losses": prepared.across_losses,
            "hits": [
                {"track": None if hit.track_id is None else names.get(hit.track_id)}
                | asdict(hit)
                | {"shapes": [as_dict(shape) for shape in shapes]}
                for hit, shapes in zip(drawing.hits, drawing.shapes, strict=True)
            ],
        }
    return result


def _print(results: list[dict[str, Any]], output_format: str, origin: int) -> None:
    if output_format == "json":
        print(json.dumps({"plots": results}))
    elif output_format == "csv":
        rows = (
            [result["name"], *(hit[name] for name in _COLUMNS[:-1]), " ".join(map(str, hit["ids"]))]
            for result in results
            for hit in result["hits"]
        )
        write_csv(("plot", *_COLUMNS), rows)
    else:
        for result in results:
            if not result["error"]:
                _print_table(result, origin)


def _print_table(result: dict[str, Any], origin: int) -> None:
    from traceglass.model.times import format_duration
    from traceglass.report.terminal import cell, console, make_table

    kind, hits = result["kind"], result["hits"]
    is_field = kind in ("MaxPlot", "MinPlot")
    shown = sorted(hits, key=lambda hit: hit["value"], reverse=kind != "MinPlot")[:_TABLE_ROWS]
    notes = [f"{len(hits):,} drawn in {result['bins']:,} bins"]
    if len(shown) < len(hits):
        notes.append(f"these are the {'smallest' if kind == 'MinPlot' else 'largest'}")
    if result["across_losses"]:
        notes.append(f"{result['across_losses']:,} pairs across lost events are left out")
    console().print(cell(result["name"], "bold"), cell(f"({'; '.join(notes)})", "dim"))
    columns = [("Track", False), ("At", True), ("Value" if is_field else "Length", True)]
    rows = [
        (
            hit["track"] or "(its own)",
            f"{(hit['ts'] - origin) / 1e9:.9f} s",
            hit["value"] if is_field else format_duration(hit["value"]),
            hit["count"],
            " ".join(map(str, hit["ids"])),
        )
        for hit in shown
    ]
    if rows:
        console().print(make_table([*columns, ("Of", True), ("Event ids", False)], rows))
    console().print()
