from traceglass.cli.opening import opened, serve
from traceglass.cli.options import DEFAULT_READING, DEFAULT_SERVING, Reading, Serving, Traces
from traceglass.cli.plotting import DEFAULT_PLOTTING, Plotting


def view(
    *traces: Traces,
    reading: Reading = DEFAULT_READING,
    serving: Serving = DEFAULT_SERVING,
    plotting: Plotting = DEFAULT_PLOTTING,
) -> None:
    """Show traces in the browser.

    The first line printed is the viewer's address. A recording that is still growing is followed.
    With no trace, the page asks for one: drop a file on it, or capture a running program.

    ```
    traceglass view
    traceglass view trace.json.gz
    traceglass view rank0.json rank1.json --no-browser --port 9000
    traceglass view trace.dat --plugin my_plots.py --plot-max kmalloc:bytes_req
    ```
    """
    plots = plotting.choices()
    if not traces and reading == DEFAULT_READING:
        serve(None, serving, plots.add_to)
        return
    with opened(traces, reading, follow=True) as session:
        serve(session, serving, plots.add_to)
