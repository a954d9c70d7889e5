from traceglass.cli.opening import opened, serve
from traceglass.cli.options import DEFAULT_READING, DEFAULT_SERVING, Reading, Serving


def demo(
    family: str | None = None,
    /,
    *,
    reading: Reading = DEFAULT_READING,
    serving: Serving = DEFAULT_SERVING,
) -> None:
    """Make an example trace and show it.

    ```
    traceglass demo
    traceglass demo gstreamer --no-browser
    ```

    Args:
        family: python, chrome, gstreamer, easy_profiler, opencv, kernel or riscv.
    """
    from traceglass.demos import make_demo
    from traceglass.store.staging import temporary_folder

    with (
        temporary_folder() as folder,
        opened([str(make_demo(family, folder))], reading, workspace=folder) as session,
    ):
        session.add_source_folders(folder.glob("sources"))
        serve(session, serving)
