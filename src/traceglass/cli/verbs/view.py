from traceglass.cli.opening import opened, serve
from traceglass.cli.options import DEFAULT_READING, DEFAULT_SERVING, Reading, Serving, Traces


def view(
    *traces: Traces, reading: Reading = DEFAULT_READING, serving: Serving = DEFAULT_SERVING
) -> None:
    """Show traces in the browser.

    The first line printed is the viewer's address. A recording that is still growing is followed.

    ```
    traceglass view trace.json.gz
    traceglass view rank0.json rank1.json --no-browser --port 9000
    ```
    """
    with opened(traces, reading, follow=True) as session:
        serve(session, serving)
