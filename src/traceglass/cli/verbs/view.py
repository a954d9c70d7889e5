from functools import partial

from traceglass.cli.opening import open_options, opened, serve
from traceglass.cli.options import DEFAULT_READING, DEFAULT_SERVING, Reading, Serving, Traces
from traceglass.cli.output import say
from traceglass.cli.plotting import DEFAULT_PLOTTING, Plotting
from traceglass.model.errors import UsageError


def view(
    *traces: Traces,
    reading: Reading = DEFAULT_READING,
    serving: Serving = DEFAULT_SERVING,
    plotting: Plotting = DEFAULT_PLOTTING,
    allow_record: bool = False,
) -> None:
    """Show traces in the browser.

    The first line printed is the viewer's address. A recording that is still growing is followed.
    With no trace, the page asks for one: drop a file on it, or capture a running program.
    A session that the page has saved opens with its files, but never runs its plugins.

    ```
    traceglass view
    traceglass view trace.json.gz
    traceglass view rank0.json rank1.json --no-browser --port 9000
    traceglass view trace.dat --plugin my_plots.py --plot-max kmalloc:bytes_req
    traceglass view trace.dat.session.json
    ```

    Args:
        allow_record: Let the page record the kernel, and so run any program as you. The address is
            then only printed.
    """
    plots = plotting.choices()
    show = partial(serve, serving=serving, prepare=plots.add_to, may_record=allow_record)
    if not traces and reading == DEFAULT_READING:
        show(None)
        return
    from traceglass.server.desk.session_file import SessionFile, is_session_file

    if not any(map(is_session_file, traces)):
        with opened(traces, reading, follow=True) as session:
            show(session)
        return
    if len(traces) > 1:
        raise UsageError("a saved session names its own files, so give it alone")
    saved = SessionFile.read(traces[0])
    with saved.opened(
        open_options(reading),
        lambda path, options: opened([str(path)], reading, follow=True, options=options),
        say,
    ) as session:
        if advice := saved.advice([plugin.origin for plugin in plots.plugins]):
            say(advice)
        show(session, fragment=saved.fragment)
