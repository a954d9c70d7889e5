"""A trace and the viewer in one HTML file; see docs/html-report.md."""

from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from traceglass.analysis.scope import make_scope, working_tracks
from traceglass.model.errors import UsageError
from traceglass.model.sizes import format_size
from traceglass.plots._choices import Choices
from traceglass.report.paper import Written
from traceglass.report.wording import without_folders
from traceglass.server import replies
from traceglass.server.one_file import notes
from traceglass.server.one_file.answers import Answers
from traceglass.server.one_file.packing import Pack
from traceglass.server.one_file.page import Page
from traceglass.server.one_file.questions import Questions
from traceglass.server.one_file.sheets import Placed, Sheets
from traceglass.server.one_file.thinning import find_lanes, share_out
from traceglass.store.session import Session
from traceglass.store.timeline import Timeline

_ANSWERS_SHARE = 0.3
_LEAST_ROOM = 10_000
# Bytes for a row. The least also bounds the browser's memory, however well the rows compress.
_USUAL_ROW, _LEAST_ROW = 18, 10
_AIM, _FULL_ENOUGH = 0.93, 0.6
_LONGEST_TEXT, _SHORT_TEXT = 1_000_000, 500
_TEXT_PER_BYTE = 50


def _lane_entry(placed: Placed) -> dict[str, Any]:
    share, lane = placed.share, placed.share.lane
    boundary = lane.nanoseconds(lane.start >> (share.level or 0) << (share.level or 0))
    return {
        "track": lane.track,
        "layer": lane.layer.layer.name,
        "sheet": placed.sheet,
        "first": placed.first,
        "length": placed.length,
        "count": lane.count,
        "kept": placed.kept,
        "bucket": float(share.bucket),
        "boundary_ts": str(boundary // 1),
    }


class _Draft(NamedTuple):
    data: bytes
    left_out: list[str]
    rows: int
    is_thinned: bool


class _Drafter:
    def __init__(
        self, timeline: Timeline, answers: Answers, pack: Pack, trace: dict[str, Any]
    ) -> None:
        self._timeline, self._answers, self._pack = timeline, answers, pack
        self._lanes = find_lanes(timeline)
        self.all_rows = sum(lane.count for lane in self._lanes)
        self.all_rows += sum(source.row_count("flows") for source in timeline.sources)
        self._trace = trace
        if timeline.is_cut:
            for table in self._trace["counts"].keys() - {"flows"}:
                own = (lane for lane in self._lanes if lane.layer.table.name == table)
                self._trace["counts"][table] = sum(lane.count for lane in own)
        self._ranks = self._rank_tracks()

    def _rank_tracks(self) -> list[list[int]]:
        """The tracks whose spans add up; then those that do in their absence, and so on."""
        scope, ranks = make_scope(self._timeline), []
        rest = {track.id for track in self._timeline.tracks}
        while working := [track.id for track in working_tracks(self._timeline, scope.on(rest))]:
            ranks.append(working)
            rest -= set(working)
        return ranks

    def _length_of_arguments(self) -> int:
        ((length,),) = self._timeline.database.rows("""
            SELECT sum(strlen(args))
            FROM (SELECT args FROM stored.spans UNION ALL SELECT args FROM stored.events)""")
        return int(length or 0)

    def draft(self, rows: int, longest_text: int, size: int) -> _Draft:
        timeline, pack = self._timeline, self._pack.copy()
        shares = share_out(timeline, self._lanes, rows)
        with timeline.database.cursor() as cursor:
            sheets = Sheets(
                timeline, cursor, pack, longest_text=longest_text, most_extras=rows // 16
            )
            sheets.gather(shares, list(self._answers.mentioned), most_flows=rows)
        left_out = notes.left_out(sheets, self._answers)
        contents = {
            "trace": self._trace,
            "notes": {
                "budget": format_size(size),
                "selection": notes.selection_of(timeline),
                "left_out": left_out,
                "plots": notes.of_plots(timeline, self._answers),
            },
            "lanes": [_lane_entry(placed) for placed in sheets.placed],
            "sheets": sheets.packed,
            "answers": self._answers.listed,
            "ranks": self._ranks,
        }
        kept = sum(placed.length for placed in sheets.placed)
        is_thinned = any(share.level is not None for share in shares)
        return _Draft(pack.finish(contents), left_out, kept, is_thinned)

    def fit(self, room: int, size: int) -> _Draft:
        """The fullest of a few drafts that fits, or else the smallest that there is."""
        fixed = self._pack.size
        most, all_text = max(room - fixed, 0) // _LEAST_ROW, room * _TEXT_PER_BYTE
        rows = most if self.all_rows <= most else most * _LEAST_ROW // _USUAL_ROW
        longest = _LONGEST_TEXT
        if self.all_rows > most or self._length_of_arguments() > all_text:
            longest = max(_SHORT_TEXT, min(all_text // max(min(rows, self.all_rows), 1), longest))
        draft = self.draft(rows, longest, size)
        if len(draft.data) - fixed < _FULL_ENOUGH * (room - fixed) and draft.is_thinned:
            rows = min(int(rows * _AIM * (room - fixed) / (len(draft.data) - fixed)), most)
            first, draft = draft, self.draft(rows, longest, size)
            if len(first.data) > len(draft.data):
                return first
        while len(draft.data) > room and (rows or longest > _SHORT_TEXT):
            ratio = _AIM * max(room - fixed, 0) / (len(draft.data) - fixed)
            # A few long texts can weigh more than all the rows, so they go first.
            if longest > _SHORT_TEXT and len(draft.data) - fixed > 4 * _USUAL_ROW * draft.rows:
                longest = max(_SHORT_TEXT, longest // 16)
            elif draft.rows > 2 * rows:  # what every lane needs is already too much
                rows, longest = 0, _SHORT_TEXT
            else:
                rows = int(min(rows, draft.rows) * ratio)
                longest = longest if rows else _SHORT_TEXT
            draft = self.draft(rows, longest, size)
        return draft


def write_html(session: Session, path: Path, title: str, size: int, plots: Choices) -> Written:
    timeline, pack = session.timeline, Pack()
    trace = replies.description(timeline)
    trace |= {"title": title, "live": False}
    for diagnostic in trace["diagnostics"]:
        diagnostic["message"] = without_folders(diagnostic["message"])
    page = Page(title, [])
    if (room := page.room_within(size)) < _LEAST_ROOM:
        raise UsageError(
            f"{format_size(size)} is too small: the viewer alone takes "
            f"{format_size(page.size_with(0))}. Give a larger --max-size"
        )
    with closing(Answers(session, plots, pack, int(room * _ANSWERS_SHARE))) as answers:
        questions = Questions(timeline, answers)
        findings, names = questions.first_screen()
        questions.other_panels(names)
    page = Page(title, findings)
    room = page.room_within(size)
    draft = _Drafter(timeline, answers, pack, trace).fit(room, size)
    if len(draft.data) > room:
        raise UsageError(
            f"{format_size(size)} is too small for {len(timeline.tracks):,} tracks: they need "
            f"over {format_size(page.size_with(len(draft.data)))}. "
            "Give a larger --max-size, or choose some with --track"
        )
    path.write_bytes(page.with_data(draft.data))
    return Written([path], 1, answers.failures, draft.left_out)
