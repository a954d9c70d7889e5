from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, Output, Overwrite, Reading, Traces
from traceglass.cli.output import named_after, say
from traceglass.model.paths import user_path
from traceglass.model.sizes import format_size


def import_(
    *traces: Traces,
    output: Output = None,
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

    store = user_path(output or named_after(traces, ".tg", "import"))
    check_target(store, overwrite=overwrite)
    with opened(traces, reading, workspace=store.absolute().parent) as session:
        from traceglass.store.saving import save

        save(session.timeline, store, overwrite=overwrite)
    size = sum(file.stat().st_size for file in store.glob("*/*"))
    say(f"Wrote {store} ({format_size(size)}).")
