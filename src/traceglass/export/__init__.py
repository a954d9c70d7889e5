"""Writing a timeline in the formats of other tools. docs/export.md says what each one holds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from traceglass.export import output
from traceglass.export.cuts import Cuts
from traceglass.export.omissions import Omission, in_words
from traceglass.export.targets import choose_target, is_folder
from traceglass.model.errors import UsageError
from traceglass.model.progress import Progress, no_progress
from traceglass.model.times import parse_duration
from traceglass.store.outputs import check_name, check_places, drafting, writing

if TYPE_CHECKING:
    from traceglass.store.timeline import Timeline


@dataclass(frozen=True)
class Exported:
    files: list[Path]
    """The file or the folder, or each part."""
    omissions: list[Omission]
    """What the format could not hold as it was."""


class Export:
    """One export. Making it checks the options and the output, before any long import."""

    def __init__(
        self,
        path: Path,
        *,
        to: str | None = None,
        names: str | Sequence[str] = (),
        min_duration: int | str = 0,
        tables: str | Sequence[str] = (),
        split: bool | int | str = False,
        overwrite: bool = False,
        inputs: Iterable[Path] = (),
    ) -> None:
        """`split` is True, or the largest size of a part. `inputs` are never replaced."""
        self._path, self._inputs, self._overwrite = path, list(inputs), overwrite
        self.target = choose_target(path, to)
        self._cuts = Cuts(_listed(names), parse_duration(min_duration), _listed(tables))
        if self._cuts.min_duration < 0:
            raise UsageError(f"the least duration is {min_duration}; it cannot be negative")
        self._part_size = 0
        if split is not False:
            if self.target.name != "chrome-json":
                raise UsageError(f"only Chrome JSON is split into parts, not {self.target.title}")
            from traceglass.export.chrome import DEFAULT_PART_BYTES, parse_part_size

            self._part_size = DEFAULT_PART_BYTES if split is True else parse_part_size(split)
        self._check_output()

    def write(self, timeline: Timeline, progress: Progress = no_progress) -> Exported:
        self._inputs += {source.segments[0].folder.parent for source in timeline.sources}
        self._check_output()
        with drafting(self._path) as folder:
            drafts, counts = self._draft(timeline, folder / self._path.name, progress)
            self._check_output()  # something may have appeared meanwhile
            stale = output.existing_parts(self._path) if self._part_size else []
            return Exported(output.publish(drafts, self._path, stale), in_words(counts))

    def _check_output(self) -> None:
        check_name(self._path)
        with writing(self._path):
            places = output.existing_parts(self._path) if self._part_size else [self._path]
        wants_folder = is_folder(self.target, self._path)
        check_places(places, self._inputs, overwrite=self._overwrite, is_folder=wants_folder)

    def _draft(
        self, timeline: Timeline, draft: Path, progress: Progress
    ) -> tuple[list[Path], Counter[str]]:
        target, drafts = self.target, [draft]
        if target.is_tabular:
            from traceglass.export import tables

            if not is_folder(target, draft):
                return drafts, tables.write_file(timeline, target, self._cuts, draft)
            tables.write_folder(timeline, target, self._cuts, draft, progress)
            return drafts, Counter()

        from traceglass.export import chrome, ctf
        from traceglass.export.feeding import Feeder

        feeder = Feeder(timeline, target, self._cuts, progress)
        if self._part_size:
            drafts, counts = chrome.write_parts(feeder, draft, self._part_size)
        elif target.name == "ctf":
            counts = ctf.write_folder(feeder, draft)
        else:
            write = chrome.write_file if target.name == "chrome-json" else Feeder.write
            with output.sink_into(draft, timeline.threads) as sink:
                counts = write(feeder, sink, draft.parent).omissions
        return drafts, counts + feeder.omitted_of_the_whole()


def _listed(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(given))
