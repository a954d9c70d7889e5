from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, Overwrite, Reading, Traces
from traceglass.cli.output import named_after, say
from traceglass.model.paths import user_path


def import_(
    *traces: Traces,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    overwrite: Overwrite = False,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Write traces as a store, which is small and opens at once.

    ```
    traceglass import trace.json.gz -o run.tg
    traceglass import run.tg --start 10s --end 11s -o second.tg
    ```

    Args:
        output: The store to write; by default the trace's name with .tg, in the current folder.
    """
    from traceglass.store.staging import check_target

    output = user_path(output or named_after(traces, ".tg", "import"))
    check_target(output, overwrite=overwrite)
    with opened(traces, reading, workspace=output.absolute().parent) as session:
        from traceglass.store.saving import save

        save(session.timeline, output, overwrite=overwrite)
    megabytes = sum(file.stat().st_size for file in output.glob("*/*")) / 1e6
    say(f"Wrote {output} ({megabytes:.1f} MB).")
