"""A fleet's results for a terminal."""

import sys
from collections.abc import Sequence
from typing import Any

from traceglass.fleet.merging import PERCENTILES
from traceglass.fleet.outliers import FEWEST_TRACES
from traceglass.model.text import printable
from traceglass.model.times import format_duration
from traceglass.report.plain_table import print_table, print_text

_LISTED_CAUSES = 20
_LISTED_TRACES = 3


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _some(traces: Sequence[str], shown: int = _LISTED_TRACES) -> str:
    more = len(traces) - shown
    return ", ".join(traces[:shown]) + (f" and {more:,} more" if more > 0 else "")


def print_report(report: dict[str, Any]) -> None:
    """On stderr: the damage, the failures, and what was done."""
    lines = [
        f"{d['severity']}: {_some(d['traces'], 1)}: {d['message']} [{d['code']}]"
        for d in report["diagnostics"]
    ]
    causes: dict[str, list[str]] = {}
    for failure in report["failed"]:
        causes.setdefault(failure["error"], []).append(failure["trace"])
    listed = list(causes.items())
    lines += [f"failed: {_some(traces)}: {cause}" for cause, traces in listed[:_LISTED_CAUSES]]
    if rest := [trace for _, traces in listed[_LISTED_CAUSES:] for trace in traces]:
        lines.append(f"failed: {_some(rest)}, for other causes; --failures FILE lists them all")
    done = f"{_counted(report['traces'], 'trace')} done"
    done += f", {report['reused']:,} by an earlier run" if report["reused"] else ""
    done += f"; {len(report['failed']):,} failed" if report["failed"] else ""
    for line in (*lines, f"{done}."):
        print(printable(line, keep="\n"), file=sys.stderr)


def print_summary(summary: dict[str, Any]) -> None:
    formats = ", ".join(f"{count:,} {name}" for name, count in summary["formats"].items())
    nouns = {"spans": "span", "events": "instant", "counters": "counter value", "samples": "sample"}
    counts = [
        _counted(summary["counts"][key], nouns[key]) for key in nouns if summary["counts"][key]
    ]
    contents = ", ".join([f"{format_duration(summary['length'])} in all", *counts])
    print_text(f"{_counted(summary['traces'], 'trace')} ({formats}): {contents}")
    if not summary["names"]:
        return
    times = ("total", *PERCENTILES, "max")
    rows = [
        [
            format_duration(row["self"]),
            f"{row['self'] / (summary['self_total'] or 1):.1%}",
            *(f"{row[key]:,}" for key in ("traces", "count")),
            *(format_duration(row[key]) for key in times),
            row["name"],
        ]
        for row in summary["names"]
    ]
    print()
    print_table(["self", "share", "traces", "calls", *times, "name"], rows, spare=(4, 6, 1))
    print()
    print_text(f"Percentiles are of all calls, and within {summary['percentile_error']:.0%}.")


def print_findings(result: dict[str, Any]) -> None:
    for number, finding in enumerate(result["findings"]):
        title = ": ".join(filter(None, (finding["kind"].replace("_", " "), finding["subject"])))
        share = f"{finding['count']:,} of {_counted(result['traces'], 'trace')}"
        others = [trace for trace in finding["traces"] if trace != finding["trace"]]
        if number:
            print()
        print_text(f"{finding['severity']}: {title} ({share})")
        print_text(f"  In {finding['trace']}: {finding['message']}")
        if finding["advice"]:
            print_text(f"  Advice: {finding['advice']}")
        if others:
            print_text(f"  Also in {_some(others)}")
    if not result["findings"]:
        print("Nothing was found.")
    elif more := result["found"] - len(result["findings"]):
        print(f"\n--limit leaves out {more:,} more.")


def print_outliers(result: dict[str, Any]) -> None:
    def shown(value: float) -> str:
        return f"{value:,.6g}" if result["by"] in (None, "count") else format_duration(round(value))

    if not result["names"]:
        print(f"Nothing can be compared: no name has a value in {FEWEST_TRACES} traces or more.")
    elif not result["outliers"]:
        print(f"No trace stands out, in {_counted(result['names'], 'name')}.")
    else:
        rows = [
            [
                f"{row['score']:+.1f}",
                shown(row["value"]),
                shown(row["typical"]),
                "" if row["ratio"] is None else f"{row['ratio']:.2f}",
                ": ".join(filter(None, (row["trace"], row["name"]))),
            ]
            for row in result["outliers"]
        ]
        print_table(["score", result["by"] or "value", "typical", "ratio", "trace: name"], rows)
        if more := result["found"] - len(rows):
            print(f"--limit leaves out {more:,} more.")
