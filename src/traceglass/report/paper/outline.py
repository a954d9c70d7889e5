"""What a report holds, and in what order."""

from collections.abc import Iterator

import matplotlib

from traceglass.formats import Format
from traceglass.formats._registry import formats_of
from traceglass.model.pages import Chart, Graph, Lanes, Page, Table
from traceglass.model.times import format_duration
from traceglass.plots._choices import Choices
from traceglass.report.paper import verdict
from traceglass.report.paper.charts import ChartBlock
from traceglass.report.paper.flow import Block, Section, lay_out
from traceglass.report.paper.fonts import drawable, lacking
from traceglass.report.paper.general import general_pages
from traceglass.report.paper.graphs import GraphBlock
from traceglass.report.paper.lanes import lanes_block
from traceglass.report.paper.plugin_plots import plot_sections
from traceglass.report.paper.series import reduce
from traceglass.report.paper.sheet import Sheet, Text
from traceglass.report.paper.subject import Subject
from traceglass.report.paper.tables import table_of

_COUNTED = {
    "spans": "spans",
    "events": "instants",
    "samples": "samples",
    "counters": "counter values",
}


def _formats_with_pages(subject: Subject, source_id: int) -> list[Format]:
    source = subject.timeline.sources[source_id]
    return [each for each in formats_of(source.format, source.tables) if each.pages]


def _all_have_pages(subject: Subject) -> bool:
    shown = {track.source_id for track in subject.timeline.tracks}
    return all(_formats_with_pages(subject, source_id) for source_id in shown)


def _pages(subject: Subject) -> Iterator[Page | Section]:
    ids: dict[Format, list[int]] = {}
    for source_id in sorted({track.source_id for track in subject.timeline.tracks}):
        for each in _formats_with_pages(subject, source_id):
            ids.setdefault(each, []).append(source_id)
    for each, own in ids.items():
        assert each.pages
        yield from each.pages(subject.query, own)
    yield from general_pages(subject, has_own_pages=_all_have_pages(subject))


def _block(subject: Subject, page: Page, part: Chart | Lanes | Table | Graph) -> Block | None:
    if isinstance(part, Lanes):
        return lanes_block(subject, part)
    if isinstance(part, Graph):
        return GraphBlock(subject, part, page.source_id) if part.nodes else None
    if isinstance(part, Table):
        rows = part.rows
        if part.filtered:
            rows = [row for row in rows if subject.keeps(str(next(iter(row.values()))))]
        return table_of(part.title, rows, part.limit) if rows else None
    against = reduce(subject, part.against) if part.against else None
    data = reduce(subject, part) if against or not part.against else None
    return ChartBlock(subject, data, against) if data else None


def _section(subject: Subject, page: Page, source_name: str | None) -> Section:
    blocks = [block for part in page.parts if (block := _block(subject, page, part))]
    pictures = (block for block in blocks if block.stretch)
    if subject.legend == "extern":  # a chart would stand on the first page with no legend
        pictures = (block for block in pictures if not isinstance(block, ChartBlock))
    picture = next(pictures, None)
    if subject.legend == "outside" and len(blocks) == 1 and isinstance(blocks[0], ChartBlock):
        blocks = blocks[0].over_its_legend()
    title = f"{page.title}: {source_name}" if source_name else page.title
    return Section(title, page.note, blocks, picture)


def _legends(sections: list[Section]) -> Section:
    tables: list[Block] = [
        block.legend(section.title)
        for section in sections
        for block in section.blocks
        if isinstance(block, ChartBlock)
    ]
    return Section("Legends", blocks=tables)


def _counts(subject: Subject) -> dict[str, str]:
    timeline = subject.timeline
    counts = {"threads": sum(track.kind == "thread" for track in timeline.tracks)}
    for table, word in _COUNTED.items():
        counts[word] = sum(source.row_count(table) for source in timeline.sources)
        if counts[word] and timeline.is_cut:
            ((counts[word],),) = timeline.database.rows(f"SELECT count(*) FROM stored.{table}")
    return {word[: -1 if n == 1 else None]: f"{n:,}" for word, n in counts.items() if n}


def _of_missing_fonts(sheets: list[Sheet]) -> Iterator[str]:
    texts = (item.text for sheet in sheets for item in sheet.items if isinstance(item, Text))
    if missing := lacking(texts):
        some = " ".join(missing[:5]) + f" and {len(missing) - 5:,} more" * (len(missing) > 5)
        yield (
            f"No installed font has {some}, so the report has {drawable(missing[0])} and the like. "
            f"Install one, such as Noto Sans CJK, and delete {matplotlib.get_cachedir()}."
        )


def make_sheets(subject: Subject, plots: Choices) -> list[Sheet]:
    figures = {"duration": format_duration(subject.end - subject.start)}
    # Beside a format's own figures they would mislead: a kernel trace has tasks, but few threads.
    counts = {} if _all_have_pages(subject) else _counts(subject)
    sections: list[Section] = []
    for page in _pages(subject):
        if isinstance(page, Section):
            sections.append(page)
            continue
        name = None if page.source_id is None else subject.source_name(page.source_id)
        sections.append(_section(subject, page, name))
        figures |= {f"{key}, {name}" if name else key: text for key, text in page.figures.items()}
    sections += plot_sections(subject, plots)
    subject.require_a_match()
    if subject.legend == "extern":
        sections.append(_legends(sections))

    # The verdict has given the gist of the findings, so the pictures come before their details.
    sheets: list[Sheet] = []
    contents = []
    for section in (each for each in (*sections, verdict.findings_section(subject)) if each.blocks):
        contents.append((section.title, len(sheets) + 2))
        sheets += lay_out(section)
    shown = dict(list((figures | counts).items())[: verdict.MOST_FIGURES])
    pictures = [(each.title, each.picture) for each in sections if each.picture]
    sheets.insert(0, verdict.first_sheet(subject, shown, contents, pictures))
    for number, sheet in enumerate(sheets, 1):
        verdict.draw_foot(sheet, subject, number, len(sheets))
    subject.left_out += _of_missing_fonts(sheets)
    return sheets
