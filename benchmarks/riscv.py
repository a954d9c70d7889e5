"""Instruction logs, beside parse.pl of github.com/SalvatoreDiGirolamo/tracevis.

The log is RI5CY's, of one core that runs the demo's program. parse.pl needs perl and addr2line.
"""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from harness import TRACEGLASS, Results, Usage, measure, median, option_parser

from traceglass.demos._riscv import ELF, HEADER, Core, log_line

LARGER = 10


def generated_logs(folder: Path, instructions: int) -> tuple[Path, Path]:
    """The larger one repeats the whole sweeps of the smaller, which is faster than running them."""
    small, large = (
        folder / f"riscv-{n}/trace_core_00_0.log" for n in (instructions, instructions * LARGER)
    )
    if small.exists() and large.exists():
        return small, large
    core, sweeps, count = Core(0), [], 0
    start_up = list(core.sweep())
    while count < instructions:
        sweeps.append(list(core.sweep()))
        count += len(sweeps[-1])
    period = core.cycle - sweeps[0][0][0]

    def lines():
        yield from (log_line(*line) for line in start_up)
        for shift in range(0, period * LARGER, period):
            yield from (log_line(cycle + shift, tail) for sweep in sweeps for cycle, tail in sweep)

    for path, length in ((small, instructions), (large, instructions * LARGER)):
        path.parent.mkdir(parents=True, exist_ok=True)
        with (draft := path.with_suffix(".part")).open("w") as file:
            file.write(HEADER)
            file.writelines(islice(lines(), length))
        draft.rename(path)
    return small, large


def timed_into(output: Path, command: list[object], log: Path) -> float:
    """Every event repeats the log's path as it was typed, so that is kept short."""
    with output.open("wb") as file:
        began = time.perf_counter()
        subprocess.run([*map(str, command), log.name], cwd=log.parent, stdout=file, check=True)
        return time.perf_counter() - began


def imported(log: Path, store: Path) -> Usage:
    shutil.rmtree(store, ignore_errors=True)
    return measure([TRACEGLASS, "import", "--elf", ELF, log, "-o", store])


def require_same_events(ours: Path, theirs: Path) -> None:
    """parse.pl drops the last instruction; all else but discriminators must be the same bytes."""
    with ours.open("rb") as mine, theirs.open("rb") as other:
        plain = (re.sub(rb" \(discriminator \d+\)", b"", line) for line in other)
        differing = list(islice((p for p in zip(mine, plain, strict=False) if p[0] != p[1]), 2))
    if [line for _, line in differing] != [b"{}]}\n"]:
        raise SystemExit(f"tracevis and parse.pl differ: {differing[0]}")


def main() -> None:
    parser = option_parser(__doc__, rounds=3)
    parser.add_argument("--parse-pl", type=Path, help="the script; without it, nothing is compared")
    parser.add_argument("--instructions", type=int, default=2_000_000)
    parser.add_argument("--generate", action="store_true", help="only write the logs")
    options = parser.parse_args()
    count = options.instructions
    if options.generate:
        generated_logs(options.data, count)
        return
    # In a process of its own: a child's peak memory starts from that of its parent.
    generate = [sys.executable, __file__, "--generate", "--data", options.data]
    subprocess.run([*generate, "--instructions", str(count)], check=True)
    small, large = generated_logs(options.data, count)

    with tempfile.TemporaryDirectory(dir=options.data) as name:
        store, ours, theirs = (Path(name, each) for each in ("run.tg", "ours.json", "theirs.json"))
        usage = median([imported(small, store) for _ in range(options.rounds)])
        stored = sum(path.stat().st_size for path in store.rglob("*") if path.is_file())
        convert = [TRACEGLASS, "tracevis", ELF]
        converting = statistics.median(
            timed_into(ours, convert, small) for _ in range(options.rounds)
        )
        results = Results()
        what, took = f"{count:,} instructions to a store", f"{usage.seconds:.2f} s"
        if options.parse_pl:
            peer = timed_into(theirs, ["perl", options.parse_pl.absolute(), ELF], small)
            require_same_events(ours, theirs)
            beside, ratio = f"parse.pl {peer:.1f} s", peer / usage.seconds
            results.row(what, f"{took}, {usage.peak_mb:.0f} MB", beside, ratio, "25", ratio >= 25)
            ratio = peer / converting
            results.row(
                "`tracevis`, the same JSON", f"{converting:.2f} s", beside, ratio, "8", ratio >= 8
            )
        written = (theirs if options.parse_pl else ours).stat().st_size
        sizes = f"{stored / 1e6:.1f} MB", f"JSON {written / 1e6:.0f} MB"
        results.row("Store size", *sizes, written / stored, "over 30", written > 30 * stored)
        ours.unlink()
        theirs.unlink(missing_ok=True)

        # As for the smaller log, the median leaves out a first round that reads it from the disk.
        big = median([imported(large, store) for _ in range(options.rounds)])
        what = f"{count * LARGER:,} instructions"
        ratio = big.seconds / usage.seconds
        results.row(
            what, f"{big.seconds:.1f} s", f"a tenth: {took}", ratio, "10 or less", ratio <= LARGER
        )
        peak = f"{big.peak_mb:.0f} MB"
        results.row(
            f"{what}, peak memory", peak, "1 GB", big.peak_mb / 1000, "under 1", big.peak_mb < 1000
        )


if __name__ == "__main__":
    main()
