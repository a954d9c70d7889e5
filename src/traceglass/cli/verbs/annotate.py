import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from traceglass.cli.opening import opened
from traceglass.cli.options import (
    DEFAULT_READING,
    REPEATABLE,
    FileName,
    OutputFormat,
    Reading,
    Traces,
)
from traceglass.cli.output import write_records
from traceglass.model.errors import UsageError


def annotate(
    *traces: Traces,
    function: str | None = None,
    show: Literal["both", "source", "assembly"] = "both",
    sources: Annotated[list[FileName] | None, REPEATABLE] = None,
    output_format: OutputFormat = "table",
    reading: Reading = DEFAULT_READING,
) -> None:
    """Print a function's source and assembly with the cycles of each line.

    ```
    traceglass annotate --elf app.elf trace_core_*.log
    traceglass annotate --elf app.elf trace_core_*.log --function filter --show source
    ```

    Args:
        function: Its name; it may have been inlined. By default, the one that works the most.
        show: Which listing to print.
        sources: A folder with the source files, if they have moved since the build. Repeatable.
    """
    with opened(traces, reading) as session:
        from traceglass.analysis.instructions import instruction_query
        from traceglass.formats.riscv.annotation import annotate as look_up
        from traceglass.formats.riscv.profile import profile, rows_of
        from traceglass.formats.riscv.source_files import seek_source

        session.add_source_folders(sources or ())
        query = instruction_query(session.timeline)
        if function is None:
            if not (rows := profile(query, "function", None)):
                raise UsageError("no instruction ran in the selected part")
            function = max(rows, key=lambda row: row["cycles"] - row["sleep_cycles"])["function"]
        named = rows_of(query, "SELECT DISTINCT value FROM metadata WHERE key = 'elf'")
        folders, elves = session.source_folders, [Path(row["value"]) for row in named]
        annotation = look_up(query, function, lambda file: seek_source(file, folders, elves))
    if output_format == "json":
        print(json.dumps(asdict(annotation), indent=2))
    elif output_format == "csv":
        lines = [{"file": s.file} | line for s in annotation.sources for line in s.lines]
        rows = lines if show == "source" else annotation.assembly
        write_records(rows)
    else:
        from traceglass.report.instructions import print_annotation

        print_annotation(annotation, show)
