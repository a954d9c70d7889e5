"""The first page, the findings in full, and the foot of every sheet."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from traceglass import __version__
from traceglass.formats._registry import all_formats
from traceglass.model.findings import Finding
from traceglass.model.times import format_duration
from traceglass.report.paper import theme
from traceglass.report.paper.flow import Block, Flow, Section
from traceglass.report.paper.fonts import Style
from traceglass.report.paper.scales import moment
from traceglass.report.paper.sheet import LEADING, Area, Sheet, paragraph_height
from traceglass.report.paper.subject import Subject
from traceglass.report.paper.tables import table_of
from traceglass.report.paper.theme import BODY_WIDTH, BOTTOM, GAP, LEFT, RIGHT, TOP
from traceglass.report.wording import label, split_evidence

MOST_FIGURES = 6
_MOST_FINDINGS, _EVIDENCE_ROWS = 30, 8
# The first page always has room for so many diagnostics, of so many characters.
_FIRST_DIAGNOSTICS, _FIRST_DIAGNOSTIC_LENGTH = 3, 240
_CONTENTS_WIDTH, _CONTENTS_ROW = 300.0, 12.0
_INSET, _LEAST_CARDS = 12.0, 80.0


@dataclass
class _Card:
    """Paragraphs beside a stripe. Each has its style, and the most lines that it may take."""

    color: str
    paragraphs: Sequence[tuple[str, Style, int]]
    width: float = BODY_WIDTH
    padding: float = 0
    tables: Sequence[Block] = ()
    stretch = 0.0

    @property
    def _text_width(self) -> float:
        return self.width - _INSET - 2 * self.padding

    @property
    def height(self) -> float:
        heights = [
            paragraph_height(text, style, self._text_width, most) + self.padding / 4
            for text, style, most in self.paragraphs
            if text
        ]
        return sum(heights) + 1.75 * self.padding + sum(each.height + 3 for each in self.tables)

    def draw_at(self, sheet: Sheet, top: float) -> float:
        area = Area(LEFT, top, LEFT + self.width, top + self.height)
        if self.padding:
            sheet.box(area, theme.tint(self.color, 0.07))
        sheet.box(area._replace(right=LEFT + 2.5 + self.padding / 6), self.color)
        x, y = LEFT + _INSET + self.padding / 2, top + self.padding
        for text, style, most in self.paragraphs:
            if text:
                y = sheet.paragraph(x, y, text, style, self._text_width, most) + self.padding / 4
        for table in self.tables:
            table.draw(Flow(sheet, y + 3), table.height)
            y += table.height + 3
        return area.bottom

    def draw(self, flow: Flow, height: float) -> None:
        flow.need(height)
        flow.y = self.draw_at(flow.sheet, flow.y)


def _quoted(sentence: str) -> str:
    return re.sub("`([^`]*)`", r"“\1”", sentence)


def _headline(finding: Finding) -> str:
    kind = label(finding.kind)
    return f"{kind[:1].upper()}{kind[1:]}: {finding.subject}"


def _circumstances(subject: Subject, finding: Finding) -> str:
    parts = [finding.severity, subject.source_name(finding.source_id)]
    if finding.ts is not None and finding.dur is not None:
        at = moment(subject, finding.ts - subject.start)
        parts.append(f"at {at} for {format_duration(finding.dur)}")
    return "  ·  ".join(filter(None, parts))


def _verdict(subject: Subject) -> _Card:
    severity, headline, message, advice = "info", "Nothing was found.", "", ""
    if subject.findings:
        first = subject.findings[0]
        severity, headline = first.severity, _headline(first)
        message, advice = first.message, first.advice
        if severity == "info":  # there is no culprit to name
            headline, message, *_ = (*re.split(r"(?<=\.) (?=[A-Z])", message, maxsplit=1), "")
    color = theme.SEVERITY[severity]
    paragraphs = [
        ("VERDICT", Style(7, color, bold=True), 1),
        (_quoted(headline), Style(14, theme.INK, bold=True), 2),
        (_quoted(message), Style(9.5, theme.INK), 4),
        (advice and f"Advice: {_quoted(advice)}", theme.NOTE, 3),
    ]
    return _Card(color, paragraphs, padding=12)


def _description(subject: Subject) -> str:
    timeline, formats = subject.timeline, all_formats()
    names = dict.fromkeys(source.format for source in timeline.sources)
    parts = [", ".join(formats[n].description if n in formats else n for n in names)]
    if len(timeline.sources) > 1 or subject.title.rpartition("/")[2] != timeline.sources[0].name:
        parts.insert(0, ", ".join(source.name for source in timeline.sources[:4]))
        parts[0] += ", …" * (len(timeline.sources) > 4)
    return "  ·  ".join(parts)


def _selection(subject: Subject) -> list[str]:
    parts = []
    if subject.timeline.window:
        parts.append(f"from {moment(subject, 0)} to {moment(subject, subject.length)}")
    if subject.timeline.selected_tracks is not None:
        parts.append("selected tracks only")
    if subject.pattern:
        parts.append(f"names that match {subject.pattern.pattern}")
    return parts


def _draw_figures(sheet: Sheet, top: float, figures: Mapping[str, str]) -> float:
    width = (BODY_WIDTH + 8) / max(len(figures), 4) - 8
    for number, (name, value) in enumerate(figures.items()):
        left = LEFT + number * (width + 8)
        sheet.box(Area(left, top, left + width, top + 50), theme.SURFACE)
        style = Style(15 if len(value) * 10 < width - 18 else 10, theme.INK, bold=True)
        sheet.text(left + 9, top + 19, value, style, width - 18)
        sheet.text(left + 9, top + 38, name, theme.SMALL, width - 14)
    return top + 50


def _draw_heading(sheet: Sheet, area: Area, title: str) -> float:
    sheet.text(area.left, area.top + 5, title, theme.HEADING)
    sheet.rule(area.left, area.right, area.top + 14, theme.LINE)
    return area.top + 21


def _draw_cards(sheet: Sheet, area: Area, title: str, cards: Sequence[_Card]) -> float:
    """As many as fit."""
    y = _draw_heading(sheet, area, title)
    line = theme.SMALL.size * LEADING
    for number, card in enumerate(cards):
        if y + card.height + line * (number + 1 < len(cards)) > area.bottom:
            more = f"{len(cards) - number:,}{' more' * bool(number)}: see the findings"
            return sheet.paragraph(LEFT, y - 3, more, theme.SMALL, area.width, 1) + 6
        y = card.draw_at(sheet, y) + 6
    return y


def _draw_contents(sheet: Sheet, area: Area, contents: Sequence[tuple[str, int]]) -> float:
    top = _draw_heading(sheet, area, "Contents") + 3
    columns = round(area.width / _CONTENTS_WIDTH * 2)
    fitting = columns * int((area.bottom - top) / _CONTENTS_ROW + 0.5)
    if len(contents) > fitting:
        rest = f"and {len(contents) - fitting + 1} more", contents[fitting - 1][1]
        contents = [*contents[: fitting - 1], rest]
    rows, width = -(-len(contents) // columns), (area.width + GAP) / columns - GAP
    for index, (title, number) in enumerate(contents):
        x, y = area.left + index // rows * (width + GAP), top + index % rows * _CONTENTS_ROW
        sheet.text(x, y, title, theme.CELL, width - 17)
        sheet.text(x + width, y, str(number), theme.SMALL, align="right")
    return top + (rows - 0.5) * _CONTENTS_ROW


def _diagnostic_cards(subject: Subject, width: float, lines: int) -> list[_Card]:
    return [
        _Card(
            theme.SEVERITY[d.severity], [(f"{_quoted(text)} [{d.code}]", theme.CELL, lines)], width
        )
        for d, text in subject.diagnostics
    ]


def _draw_remarks(sheet: Sheet, subject: Subject, area: Area) -> float:
    """The diagnostics, and the findings after the first."""
    others = []
    for each in subject.findings[1:]:
        name = subject.source_name(each.source_id)
        headline = _headline(each) + (f" ({name})" if name else "")
        lines = [
            (headline, theme.CELL._replace(bold=True), 1),
            (_quoted(each.message), theme.CELL, 2),
        ]
        others.append(_Card(theme.SEVERITY[each.severity], lines, area.width))
    if cards := _diagnostic_cards(subject, area.width, 3):
        least = area.top + 34 + sum(card.height + 6 for card in cards[:_FIRST_DIAGNOSTICS])
        part = area._replace(bottom=max(area.middle if others else area.bottom, least))
        area = area._replace(top=_draw_cards(sheet, part, "About this trace", cards) + 6)
    return _draw_cards(sheet, area, "Also found", others) if others else area.top


def first_sheet(
    subject: Subject,
    figures: Mapping[str, str],
    contents: Sequence[tuple[str, int]],
    pictures: Sequence[tuple[str, Block]],
) -> Sheet:
    """The first of the pictures that fits fills what room is left."""
    sheet = Sheet("Verdict")
    sheet.text(LEFT, TOP + 13, subject.title, theme.TITLE._replace(size=21), BODY_WIDTH)
    about = "  ·  ".join([_description(subject), *_selection(subject)])
    y = sheet.paragraph(LEFT, TOP + 31, about, theme.NOTE, BODY_WIDTH, 2)
    y = _verdict(subject).draw_at(sheet, y + 12)
    y = _draw_figures(sheet, y + 10, figures) + GAP

    needed = _LEAST_CARDS * (bool(subject.diagnostics) + (len(subject.findings) > 1))
    left = RIGHT - _CONTENTS_WIDTH if needed else LEFT
    end = _draw_contents(sheet, Area(left, y, RIGHT, BOTTOM), contents) if contents else y
    bottoms = (BOTTOM - picture.height - 24 for _, picture in pictures)
    bottom = next((each for each in bottoms if each >= max(y + needed, end)), BOTTOM)
    end = max(end, _draw_remarks(sheet, subject, Area(LEFT, y, left - 1.5 * GAP, bottom)))
    flow = Flow(sheet, end + 22)
    for title, picture in pictures:
        if picture.height <= flow.room:
            sheet.text(LEFT, end + 14, title.upper(), Style(7, theme.ACCENT, True), BODY_WIDTH)
            picture.draw(flow, min(picture.height + picture.stretch, flow.room))
            break
    return sheet


def findings_section(subject: Subject) -> Section:
    blocks: list[Block] = []
    for finding in subject.findings[:_MOST_FINDINGS]:
        color, (figures, tables) = (
            theme.SEVERITY[finding.severity],
            split_evidence(finding.evidence),
        )
        paragraphs = [
            (_headline(finding), theme.HEADING, 2),
            (_circumstances(subject, finding), theme.SMALL._replace(color=color), 1),
            (_quoted(finding.message), theme.TEXT, 8),
            (finding.advice and f"Advice: {_quoted(finding.advice)}", theme.TEXT, 8),
            (figures and f"Evidence: {figures}", theme.SMALL, 4),
        ]
        shown = [rows[:_EVIDENCE_ROWS] for rows in tables[:2] if rows[0]]
        evidence = [replace(table_of("", rows, None), left=LEFT + _INSET - 4) for rows in shown]
        blocks.append(_Card(color, paragraphs, tables=evidence))
    count = len(subject.findings)
    if count > _MOST_FINDINGS:
        subject.left_out.append(f"{count - _MOST_FINDINGS:,} of {count:,} findings are left out.")
    note = f"The first {_MOST_FINDINGS} of {count:,}. " * (count > _MOST_FINDINGS)
    note += f"The most important comes first, with up to {_EVIDENCE_ROWS} rows of evidence; "
    note += "“traceglass diagnose” gives all."
    longest = max((len(text) for _, text in subject.diagnostics), default=0)
    if len(subject.diagnostics) > _FIRST_DIAGNOSTICS or longest > _FIRST_DIAGNOSTIC_LENGTH:
        blocks += _diagnostic_cards(subject, BODY_WIDTH, 8)
        note += " What was damaged or assumed in reading the trace follows."
    return Section("Findings", note, blocks)


def draw_foot(sheet: Sheet, subject: Subject, number: int, count: int) -> None:
    """A sheet may be handed on alone, so each says what its figures rest on."""
    y = BOTTOM + 14
    sheet.rule(LEFT, RIGHT, y + 6, theme.LINE)
    if subject.diagnostics:
        (worst, text), more = subject.diagnostics[0], len(subject.diagnostics) - 1
        is_damage = worst.severity != "info"
        style = Style(7, theme.SEVERITY[worst.severity] if is_damage else theme.MUTED)
        asides = [f"{more} more: see page 1"] * bool(more and number > 1)
        asides += ["red on a time axis: events were lost"] * bool(subject.losses)
        taken = sheet.text(RIGHT, y - 1, "  ·  ".join(asides), style, align="right")
        opening = f"{worst.severity.capitalize()}: " if is_damage else "Note: "
        sheet.paragraph(LEFT, y - 6, opening + _quoted(text), style, BODY_WIDTH - taken - GAP, 1)
    about = "  ·  ".join([subject.title, *_selection(subject)])
    sheet.text(LEFT, y + 15, about, theme.SMALL, BODY_WIDTH - 170)
    page = f"traceglass {__version__}  ·  {number} of {count}"
    sheet.text(RIGHT, y + 15, page, theme.SMALL, align="right")
