"""Import of a .prof file to a finished store, beside easy_profiler's reader loading it.

easy_profiler itself writes the file, once from four threads and once from one. Its reader runs
both as its GUI calls it, gathering statistics, and without them. All are whole commands that take
turns; each figure is the median of the rounds.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from harness import HERE, TRACEGLASS, Results, Usage, measure, median, option_parser


def build(name: str, peer: Path, folder: Path) -> Path:
    program = folder / f"easy_profiler_{name}"
    if not program.exists():
        source = HERE / "easy_profiler_import" / f"{name}.cpp"
        flags = ["-O2", "-pthread", "-DBUILD_WITH_EASY_PROFILER", f"-I{peer}/include"]
        libraries = [f"-L{peer}/lib", f"-Wl,-rpath,{peer}/lib", "-leasy_profiler"]
        subprocess.run(["c++", *flags, source, *libraries, "-o", program], check=True)
    return program


def generated_file(recorder: Path, blocks: int, threads: int) -> Path:
    path = recorder.with_name(f"{blocks}-{threads}.prof")
    if not path.exists():
        draft = path.with_suffix(".part")
        subprocess.run([recorder, draft, str(blocks), str(threads)], check=True)
        draft.rename(path)
    return path


def compare(results: Results, what: str, ours: Usage, peer: str, theirs: Usage) -> None:
    ratio = ours.seconds / theirs.seconds
    figures = f"{ours.seconds:.2f} s", f"{peer}: {theirs.seconds:.2f} s"
    results.row(what, *figures, ratio, "at most 1", ratio <= 1)
    ratio = ours.peak_mb / theirs.peak_mb
    figures = f"{ours.peak_mb:.0f} MB", f"{peer}: {theirs.peak_mb:.0f} MB"
    results.row("Its peak memory", *figures, ratio, "at most 0.5", ratio <= 0.5)


def main(argv: list[str] | None = None) -> None:
    parser = option_parser(__doc__, rounds=3)
    parser.add_argument("--easy-profiler", type=Path, help="its installation, with include and lib")
    parser.add_argument("--blocks", type=int, default=12_000_000)
    options, _ = parser.parse_known_args(argv)
    if not options.easy_profiler:
        print("Skipped: give --easy-profiler.")
        return
    options.data.mkdir(parents=True, exist_ok=True)
    peer = options.easy_profiler.resolve()
    recorder, loader = (build(name, peer, options.data) for name in ("record", "load"))
    results = Results()
    for threads in (4, 1):
        trace = generated_file(recorder, options.blocks, threads)
        ours, full, bare = [], [], []
        for _ in range(options.rounds):
            with tempfile.TemporaryDirectory(dir=options.data) as folder:
                os.environ["TRACEGLASS_CACHE_DIR"] = folder
                ours.append(measure([TRACEGLASS, "import", trace, "-o", Path(folder, "out.tg")]))
            full.append(measure([loader, trace, "statistics"]))
            bare.append(measure([loader, trace]))
        what = f"Import, {options.blocks / 1e6:g}M .prof blocks of {threads} thread"
        what += "s" * (threads > 1)
        compare(results, what, median(ours), "easy_profiler's reader", median(full))
        compare(results, what, median(ours), "without its statistics", median(bare))


if __name__ == "__main__":
    main()
