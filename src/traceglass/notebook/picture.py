"""A still timeline, for a notebook that is read without its kernel or far from it."""

from collections.abc import Iterator
from html import escape
from itertools import groupby
from zlib import crc32

from traceglass.model.text import printable
from traceglass.model.times import format_duration
from traceglass.store.timeline import Timeline

_LABELS, _WIDTH, _ROW, _AXIS = 150, 850, 16, 20
_MAX_TRACKS, _MAX_DEPTH = 8, 6
_LETTER = 6.2


def _label(x: float, y: float, text: str, room: float) -> str:
    if (letters := int(room / _LETTER)) < 3:
        return ""
    text = printable(text if len(text) <= letters else text[: letters - 1] + "…")
    return f'<text x="{x:.0f}" y="{y + 11}">{escape(text)}</text>'


def _bars(timeline: Timeline, start: int, end: int) -> list[tuple[int, int, str, float, float]]:
    """The longest span that starts in each column of pixels: track, depth, name, left, right."""
    scale = _WIDTH / max(end - start, 1)
    return timeline.database.rows(f"""
        WITH busiest AS (
            SELECT track_id FROM stored.spans GROUP BY 1 ORDER BY count(*) DESC LIMIT {_MAX_TRACKS})
        SELECT track_id, depth, name, x0, x1 FROM (
            SELECT track_id, depth, arg_max(site, x1 - x0) AS site, min(x0) AS x0, max(x1) AS x1
            FROM (
                SELECT track_id, depth, site, greatest(ts - {start}, 0) * {scale:e} AS x0,
                    (least(IF(dur < 0, {end}, ts + dur), {end}) - {start}) * {scale:e} AS x1
                FROM stored.spans WHERE depth < {_MAX_DEPTH} AND track_id IN (FROM busiest))
            GROUP BY track_id, depth, floor(x0)
        ) JOIN stored.names USING (site) ORDER BY track_id, depth, x0""")


def _row(bars: list[tuple[int, int, str, float, float]], y: int) -> Iterator[str]:
    """Slivers of one name that touch become one bar, which keeps the picture small."""
    merged: list[tuple[str, float, float, bool]] = []
    for _, _, name, left, right in bars:
        is_sliver = right - left < 2
        if merged and is_sliver and merged[-1][::3] == (name, True) and left - merged[-1][2] < 1:
            left = merged.pop()[1]
        merged.append((name, left, right, is_sliver))
    for name, left, right, _ in merged:
        x, width, hue = _LABELS + left, max(right - left - 0.5, 0.7), crc32(name.encode()) % 360
        yield (
            f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{_ROW - 1}" '
            f'fill="hsl({hue},55%,75%)"/>{_label(x + 3, y, name, width - 4)}'
        )


def timeline_svg(timeline: Timeline, start: int, end: int) -> str:
    parts, y = [], _AXIS
    labels = {track.id: track.name or track.label for track in timeline.tracks}
    for track, of_track in groupby(_bars(timeline, start, end), key=lambda bar: bar[0]):
        parts.append(_label(6, y, labels.get(track, ""), _LABELS - 12))
        for _, bars in groupby(of_track, key=lambda bar: bar[1]):
            parts += _row(list(bars), y)
            y += _ROW
        y += _ROW // 2
    if not parts:
        parts.append(_label(_LABELS, y, "There are no spans to draw.", _WIDTH))
        y += 2 * _ROW
    axis = [
        f'<path d="M{x} 2V{y}" stroke="#e3e6eb"/>'
        + _label(x + 4, 2, format_duration((end - start) * fifth // 5), _WIDTH)
        for fifth in range(5)
        for x in [_LABELS + _WIDTH * fifth // 5]
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_LABELS + _WIDTH} {y}" '
        'font-family="sans-serif" font-size="11" fill="#1b2029">'
        f'<rect width="100%" height="100%" fill="#fefeff"/>{"".join(axis + parts)}</svg>'
    )
