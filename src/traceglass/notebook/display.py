"""A trace as the output of a cell: its summary, and its timeline."""

from base64 import b64encode
from collections import deque
from html import escape

from traceglass.analysis.summary import Summary, summarize
from traceglass.model.text import printable
from traceglass.model.times import format_duration
from traceglass.notebook.picture import timeline_svg
from traceglass.server.viewer import Viewer
from traceglass.store.session import Session
from traceglass.store.timeline import Timeline

_NAMES = 8
_HEIGHT = 560
_LEFT = ' style="text-align:left"'
_MAX_VIEWERS = 16
_viewers: deque[Viewer] = deque()


def inline_viewer(session: Session) -> Viewer:
    """Nothing tells when an output is cleared, so the oldest viewers make way for new ones."""
    _viewers.append(viewer := Viewer(session, host="127.0.0.1", port=0, embedded=True))
    if len(_viewers) > _MAX_VIEWERS:
        _viewers.popleft().close()
    return viewer


def _text(text: str) -> str:
    # A notebook would typeset what lies between two dollar signs, unless they are in two elements.
    return escape(printable(text)).replace("$", "<span>$</span>")


def _table(summary: Summary) -> str:
    if summary.names:
        heads = ["self", "share", "sum of calls", "calls", "longest"]
        rows = {
            each.name: [
                format_duration(each.self),
                f"{each.self / max(summary.self_total, 1):.1%}",
                format_duration(each.total),
                f"{each.count:,}",
                format_duration(each.max),
            ]
            for each in summary.names
        }
    else:
        heads, rows = ["samples"], {each.name: [f"{each.count:,}"] for each in summary.samples}
    head = f"<tr><th{_LEFT}>name</th>{''.join(f'<th>{each}</th>' for each in heads)}</tr>"
    body = "".join(
        f"<tr><td{_LEFT}>{_text(name)}</td>{''.join(f'<td>{each}</td>' for each in cells)}</tr>"
        for name, cells in rows.items()
    )
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>" if rows else ""


def trace_html(timeline: Timeline, url: str) -> str:
    """`url` is that of a viewer. A browser that cannot reach it shows a still picture instead."""
    summary = summarize(timeline, _NAMES)
    counts = [
        f"{count:,} {what if count > 1 else what.removesuffix('s')}"
        for what in ("threads", "spans", "events", "samples")
        if (count := summary.counts[what])
    ]
    facts = " · ".join([format_duration(summary.end - summary.start), *counts])
    title = _text(", ".join(source.name for source in summary.sources))
    problems = "".join(
        f"<p><b>{each.severity}:</b> {_text(each.message)}</p>"
        for each in summary.diagnostics
        if each.severity != "info" or not counts
    )
    picture = b64encode(timeline_svg(timeline, summary.start, summary.end).encode()).decode()
    return (
        f"<div><p><b>{title}</b> · {facts} · "
        f'<a href="{escape(url)}" target="_blank" rel="noreferrer">open in a tab</a></p>'
        f"{problems}{_table(summary)}"
        f'<object type="text/html" data="{escape(url)}" title="Timeline" width="100%" '
        f'height="{_HEIGHT}"><img alt="Timeline" width="100%" '
        f'src="data:image/svg+xml;base64,{picture}"></object></div>'
    )
