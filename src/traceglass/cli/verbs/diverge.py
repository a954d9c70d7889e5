import json
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, FileName, OutputFormat, Reading
from traceglass.cli.output import say, write_csv
from traceglass.model.errors import UsageError

if TYPE_CHECKING:
    from traceglass.formats.riscv.divergence import Comparison

_MAX_CONTEXT = 1000
_HEADER = (
    "base_core",
    "new_core",
    "kind",
    "matched",
    "base_cycle",
    "base_pc",
    "new_cycle",
    "new_pc",
)


def _flat(comparison: "Comparison") -> list[list[object]]:
    rows: list[list[object]] = [
        [*comparison.cores, each.kind, each.matched]
        + [side[0][key] if side else None for side in each.after for key in ("cycle", "pc")]
        for each in comparison.differences
    ]
    return rows or [[*comparison.cores, "same", comparison.matched, *[None] * 4]]


def diverge(
    base: FileName,
    new: FileName,
    /,
    *,
    context: int = 5,
    ignore_values: bool = False,
    output_format: OutputFormat = "table",
    reading: Reading = DEFAULT_READING,
) -> int:
    """Find the first place where two instruction traces of one program differ.

    Timing is not compared. The exit status is 1 if they differ.

    ```
    traceglass diverge --elf app.elf trace_core_00_0.log pe0.log
    traceglass diverge --elf app.elf rtl/ gvsoc/ --start enter:filter
    ```

    Args:
        base: A log, a folder of logs or a store.
        new: The run to compare it with.
        context: How many instructions to show before and after.
        ignore_values: Compare only which instructions ran, and not what they wrote to registers.
    """
    if not 0 <= context <= _MAX_CONTEXT:
        raise UsageError(f"--context is {context}; give 0 to {_MAX_CONTEXT}")
    reading = replace(reading, rows="core")
    with opened([base], reading) as ours, opened([new], reading) as theirs:
        from traceglass.analysis.instructions import instruction_query
        from traceglass.formats.riscv.divergence import Run, compare_runs

        runs = [
            Run(instruction_query(each.timeline), each.timeline.database.cursor)
            for each in (ours, theirs)
        ]
        comparisons, alone = compare_runs(*runs, context=context, values=not ignore_values)
    if alone:
        say(f"Only one run has {', '.join(alone)}.")
    if output_format == "json":
        print(json.dumps({"cores": list(map(asdict, comparisons)), "unpaired": alone}, indent=2))
    elif output_format == "csv":
        write_csv(_HEADER, (row for each in comparisons for row in _flat(each)))
    else:
        from traceglass.report.instructions import print_comparisons

        print_comparisons(comparisons, (base, new))
    return int(any(each.differences for each in comparisons))
