"""Export of a store to Chrome JSON, beside our import of the file that it wrote.

Both are whole commands. They take turns; each figure is the median of the rounds.
"""

import os
import tempfile
from pathlib import Path

from harness import LARGE, TRACEGLASS, Results, generated_trace, measure, median, option_parser


def main(argv: list[str] | None = None) -> None:
    parser = option_parser(__doc__, rounds=3)
    parser.add_argument("--spans", type=int, default=LARGE)
    options, _ = parser.parse_known_args(argv)
    results, peaks = Results(), []
    for spans in (options.spans // 10, options.spans):
        trace, exports, imports = generated_trace(options.data, spans), [], []
        with tempfile.TemporaryDirectory(dir=options.data) as folder:
            os.environ["TRACEGLASS_CACHE_DIR"] = folder
            store, copy = Path(folder, "in.tg"), Path(folder, "out.json")
            measure([TRACEGLASS, "import", trace, "-o", store])
            for _ in range(options.rounds):
                exports.append(measure([TRACEGLASS, "export", store, "-o", copy]))
                imports.append(measure([TRACEGLASS, "import", copy, "-o", store, "--overwrite"]))
                copy.unlink()
        ours, other = median(exports), median(imports)
        peaks.append(ours.peak_mb)
        results.row(
            f"Chrome JSON export, {spans:,} spans",
            f"{ours.seconds:.2f} s, {ours.peak_mb:.0f} MB",
            f"our import of it: {other.seconds:.2f} s, {other.peak_mb:.0f} MB",
            ratio := ours.seconds / other.seconds,
            "at most 2",
            ratio <= 2,
        )
    results.row(
        f"Peak memory of export, {options.spans:,} spans",
        f"{peaks[1]:.0f} MB",
        f"at a tenth of them: {peaks[0]:.0f} MB",
        ratio := peaks[1] / peaks[0],
        "flat: under 1.5",
        ratio < 1.5,
    )


if __name__ == "__main__":
    main()
