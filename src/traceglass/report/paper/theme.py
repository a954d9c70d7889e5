"""The look of a report. Lengths are points, from the top left corner of an A4 sheet on its side."""

from traceglass.report.paper.fonts import Style

WIDTH, HEIGHT = 842.0, 595.0
LEFT, RIGHT, TOP, BOTTOM = 40.0, 802.0, 32.0, 548.0
BODY_WIDTH = RIGHT - LEFT
GAP = 16.0

INK, MUTED, ACCENT = "#1b2029", "#626b7a", "#2b66d0"
SURFACE, LINE, BORDER, FAINT = "#f4f5f8", "#e3e6eb", "#c5cbd5", "#b4bbc7"
SEVERITY = {"error": "#cf3434", "warning": "#b86200", "info": ACCENT}
SERIES = (
    *("#2b66d0", "#e8710a", "#1a9850", "#d7304a", "#8e4ec6", "#12a5b8"),
    *("#8c5a3c", "#e05fb4", "#9aa300", "#17356e", "#e0b000", "#5fb4f0"),
)

TITLE = Style(17, INK, bold=True)
HEADING = Style(9.5, INK, bold=True)
TEXT = Style(8.5, INK)
NOTE = Style(8.5, MUTED)
CELL = Style(7.5, INK)
SMALL = Style(7, MUTED)


def tint(color: str, strength: float) -> str:
    """Mixed with white."""
    parts = bytes.fromhex(color[1:7])
    return "#" + bytes(round(255 - (255 - part) * strength) for part in parts).hex()
