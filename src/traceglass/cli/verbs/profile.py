import json
from typing import Annotated, Literal

from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, ROW_COUNT, OutputFormat, Reading, Traces
from traceglass.cli.output import write_records
from traceglass.model.errors import UsageError

_TABLE_ROWS = 30


def profile(
    *traces: Traces,
    by: Literal[
        "function", "inlined", "line", "instruction", "mnemonic", "class", "core"
    ] = "function",
    top: Annotated[int | None, ROW_COUNT] = None,
    output_format: OutputFormat = "table",
    reading: Reading = DEFAULT_READING,
) -> None:
    """Add up the cycles and instructions of an instruction trace.

    ```
    traceglass profile --elf app.elf trace_core_*.log
    traceglass profile --elf app.elf trace_core_*.log --by line --start enter:filter
    traceglass profile spike.log --by mnemonic
    ```

    Args:
        by: `function` is the enclosing one and `inlined` the innermost; `mnemonic` and `class`
            give the instruction mix.
        top: How many rows to give. By default a table has 30, and JSON and CSV have all.
    """
    if top is not None and top < 1:
        raise UsageError(f"--limit is {top}; give 1 or more")
    with opened(traces, reading) as session:
        from traceglass.analysis.instructions import instruction_query
        from traceglass.formats.riscv.profile import profile as add_up

        limit = _TABLE_ROWS if top is None and output_format == "table" and by != "core" else top
        rows = add_up(instruction_query(session.timeline), by, limit)
    if output_format == "json":
        print(json.dumps(rows, indent=2))
    elif output_format == "csv":
        write_records(rows, [by])
    else:
        from traceglass.report.instructions import print_profile

        print_profile(by, rows)
