import json
from dataclasses import astuple, fields
from typing import Annotated

from cyclopts import Parameter, validators

from traceglass.cli.opening import opened
from traceglass.cli.options import DEFAULT_READING, ROW_COUNT, OutputFormat, Reading, Traces
from traceglass.cli.output import write_csv


def summary(
    *traces: Traces,
    top: Annotated[int, ROW_COUNT, Parameter(validator=validators.Number(gte=1, lt=2**31))] = 15,
    output_format: OutputFormat = "table",
    reading: Reading = DEFAULT_READING,
) -> None:
    """Say what is in a trace, where its time went, and what is damaged.

    ```
    traceglass summary trace.json.gz
    traceglass summary trace.json.gz --start=-2s --track "Render*" --format json
    ```

    Args:
        top: How many rows each list has.
    """
    from traceglass.analysis.summary import NameTotal, summarize

    with opened(traces, reading, warn=output_format != "table") as session:
        result = summarize(session.timeline, top)
    if output_format == "json":
        print(json.dumps(result.to_dict(), indent=2))
    elif output_format == "csv":
        write_csv([field.name for field in fields(NameTotal)], map(astuple, result.names))
    else:
        from traceglass.report.terminal import console, print_summary

        print_summary(result, console())
