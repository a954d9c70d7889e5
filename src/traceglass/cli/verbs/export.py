from pathlib import Path
from typing import Annotated

from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, REPEATABLE, Output, Overwrite, Reading, Traces
from traceglass.cli.output import named_after, say
from traceglass.model.errors import UsageError
from traceglass.model.paths import user_path
from traceglass.model.sizes import format_size

_Repeatable = Annotated[list[str] | None, REPEATABLE]
_LARGEST_FOR_CHROME = 256 << 20


def export(
    *traces: Traces,
    output: Output = None,
    to: str | None = None,
    name: _Repeatable = None,
    min_duration: str | None = None,
    table: _Repeatable = None,
    split: bool = False,
    max_size: str | None = None,
    overwrite: Overwrite = False,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Convert traces for another tool, and say what its format cannot hold.

    ```
    traceglass export run.tgr -o run.pftrace
    traceglass export trace.dat --to ctf -o kernel-ctf
    traceglass export game.prof --min-duration 100us --split -o game.json.gz
    ```

    Args:
        output: Its extension tells the format: .json, .pftrace, .ctf, .prof, .folded,
            .speedscope.json, .parquet or .csv; add .gz to pack it. By default the trace's name,
            in the current folder.
        to: chrome-json, perfetto, ctf, easy_profiler, folded, speedscope, parquet or csv. Without
            their extension, the last two give a folder of all tables.
        name: Keep what has this name (* is any text). Repeatable.
        min_duration: Keep spans that last at least this long, such as 50us.
        table: Keep only this table, such as spans, counters or samples. Repeatable.
        split: Write Chrome JSON in parts that chrome://tracing can open, each a stretch of time.
        max_size: Split into parts of at most this size before packing; by default 200MB.
    """
    from traceglass.cli.progress import progress_bar
    from traceglass.export import Export
    from traceglass.store.outputs import input_paths

    job = Export(
        user_path(output or named_after(traces, _suffix_of(to), "export")),
        to=to,
        names=name or (),
        min_duration=min_duration or 0,
        tables=table or (),
        split=split if max_size is None else max_size,
        overwrite=overwrite,
        inputs=input_paths(*traces, reading.elf),
    )
    with opened(traces, reading) as session, progress_bar() as progress:
        exported = job.write(session.timeline, progress)
    if exported.omissions:
        say(f"{job.target.title} could not hold everything as it was:")
    for omission in exported.omissions:
        say(f"  {omission}")
    first, *more = files = exported.files
    size = sum(
        f.stat().st_size for each in files for f in (each.iterdir() if each.is_dir() else [each])
    )
    what = f"{len(files)} parts, {first} to {more[-1]}" if more else first
    say(f"Wrote {what} ({format_size(size)}).")
    if (
        job.target.name == "chrome-json"
        and not more
        and _unpacked_size(first) > _LARGEST_FOR_CHROME
    ):
        say("That is too large for chrome://tracing; --split writes parts that it opens.")


def _unpacked_size(path: Path) -> int:
    size = path.stat().st_size
    if path.suffix.lower() != ".gz":
        return size
    with path.open("rb") as file:
        file.seek(size - 4)  # gzip ends with the length, less any whole 4 GiB
        return max(size, int.from_bytes(file.read(), "little"))


def _suffix_of(to: str | None) -> str:
    from traceglass.export.targets import target_named

    if to is None:
        raise UsageError("name the output or its format: traceglass export TRACE -o NAME.json")
    return target_named(to).suffixes[0]
