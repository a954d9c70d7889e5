"""The one-file HTML report of a store, beside the findings that it holds."""

import tempfile
from pathlib import Path

from harness import TRACEGLASS, Results, generated_trace, measure, median, option_parser

BUDGET = 10**7


def main() -> None:
    parser = option_parser(__doc__, rounds=1)
    parser.add_argument("--events", type=int, default=10_000_000)
    options = parser.parse_args()
    trace = generated_trace(options.data, options.events)
    if not (store := trace.with_suffix(".tg")).exists():
        measure([TRACEGLASS, "import", trace, "-o", store])
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        commands = (
            [TRACEGLASS, "report", store, "-o", page, "--force"],
            [TRACEGLASS, "diagnose", store],
        )
        usages = [tuple(map(measure, commands)) for _ in range(options.rounds)]
        size = page.stat().st_size
    report, findings = map(median, zip(*usages, strict=True))
    results, what = Results(), f"HTML report of {options.events:,} spans"
    results.row(
        f"{what}, size",
        f"{size / 1e6:.1f} MB",
        "budget 10 MB",
        size / BUDGET,
        "≤ 1",
        size <= BUDGET,
    )
    ours, other = (f"{each.seconds:.1f} s, {each.peak_mb:.0f} MB" for each in (report, findings))
    print(f"\n{what}: {ours}. Its findings alone: {other}.")


if __name__ == "__main__":
    main()
