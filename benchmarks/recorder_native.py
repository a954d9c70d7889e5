"""The cost of a C++ span, beside easy_profiler, Tracy and two bare reads of the cycle counter.

    python benchmarks/recorder_native.py --easy-profiler PREFIX --tracy PREFIX

A PREFIX holds the peer's include/ and lib/. Contenders take turns, and each figure is the median
of the rounds. traceglass's time includes writing its file. easy_profiler's leaves out its dump, and
Tracy runs with no server connected, so both only fill memory.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import Results, option_parser

SOURCES = Path(__file__).with_suffix("")
INCLUDE = Path(__file__).parents[1] / "native" / "recorder" / "include"
FLOOR, OURS, EASY, TRACY = "two counter reads", "traceglass", "easy_profiler", "Tracy"
# Keeps Tracy on this machine, and spares it its own sampling.
ENVIRONMENT = {**os.environ, "TRACY_ONLY_LOCALHOST": "1", "TRACY_NO_SYS_TRACE": "1"}


@dataclass
class Run:
    ns_per_span: float
    peak_mb: float
    file_bytes: int


def peer_flags(prefix: Path, library: str, *defines: str) -> list[str]:
    lib = prefix / "lib"
    includes = [f"-I{prefix}/include", f"-I{prefix}/include/tracy"]
    return [*defines, *includes, f"-L{lib}", f"-Wl,-rpath,{lib}", f"-l{library}"]


def contenders(options: argparse.Namespace) -> dict[str, list[str]]:
    flags = {FLOOR: [], OURS: ["-DUSE_TRACEGLASS", f"-I{INCLUDE}"]}
    if options.easy_profiler:
        defines = ("-DUSE_EASY_PROFILER", "-DBUILD_WITH_EASY_PROFILER")
        flags[EASY] = peer_flags(options.easy_profiler, "easy_profiler", *defines)
    if options.tracy:
        flags[TRACY] = peer_flags(options.tracy, "TracyClient", "-DUSE_TRACY", "-DTRACY_ENABLE")
    return flags


def build(source: Path, flags: list[str], program: Path) -> Path:
    compiler = [os.environ.get("CXX", "c++"), "-std=c++17", "-O2", "-pthread", f"-I{SOURCES}"]
    subprocess.run([*compiler, source, *flags, "-o", program], check=True)
    return program


def run(program: Path, arguments: list[str], output: Path | None) -> Run:
    command = [str(program), *arguments, *([str(output)] if output else [])]
    cost, peak_kb = subprocess.check_output(command, env=ENVIRONMENT).split()
    size = output.stat().st_size if output and output.exists() else 0
    if output:
        output.unlink(missing_ok=True)
    return Run(float(cost), int(peak_kb) / 1024, size)


def race(
    programs: dict[str, Path], arguments: list[str], output: Path | None, rounds: int
) -> dict[str, Run]:
    runs: dict[str, list[Run]] = {name: [] for name in programs}
    for _ in range(rounds):
        for name, program in programs.items():
            runs[name].append(run(program, arguments, output))
    return {
        name: Run(
            statistics.median(one.ns_per_span for one in each),
            max(one.peak_mb for one in each),
            each[0].file_bytes,
        )
        for name, each in runs.items()
    }


def bytes_per_site(flags: list[str], folder: Path) -> tuple[float, float]:
    """Code, and all else that is loaded, that one more call site adds to a program."""

    def sizes(sites: int, body: str) -> tuple[int, int]:
        lines = ['#include "contender.hpp"', "void (*volatile work)();", "int main() {}"]
        lines += [f"void f{i}() {{ {body.format(i)} work(); work(); }}" for i in range(sites)]
        source = folder / "sites.cpp"
        source.write_text("\n".join(lines))
        table = subprocess.check_output(["size", "-A", build(source, flags, folder / "sites")])
        rows = [line.split() for line in table.decode().splitlines() if line.startswith(".")]
        code = sum(int(row[1]) for row in rows if row[0] == ".text")
        return code, sum(int(row[1]) for row in rows) - code

    span = 'SPAN("site {}");'
    many, few = sizes(220, span), sizes(20, span)
    bare_many, bare_few = sizes(220, 'asm volatile("# {}");'), sizes(20, 'asm volatile("# {}");')
    code, other = ((many[i] - few[i] - bare_many[i] + bare_few[i]) / 200 for i in (0, 1))
    return code, other


def report_recording(results: Results, what: str, runs: dict[str, Run], spans: int) -> None:
    def cost(name: str) -> str:
        memory = "" if name == FLOOR else f", {runs[name].peak_mb:.0f} MB"
        return f"{runs[name].ns_per_span:.1f} ns{memory}"

    for name in (name for name in runs if name != OURS):
        ratio = runs[OURS].ns_per_span / runs[name].ns_per_span
        target, is_met = ("at most 1.3", ratio <= 1.3) if name == FLOOR else ("under 1", ratio < 1)
        results.row(what, cost(OURS), f"{name}: {cost(name)}", ratio, target, is_met)
    if EASY in runs:
        ours, theirs = (runs[name].file_bytes / spans for name in (OURS, EASY))
        compare(results, f"{what}: bytes each", ours, theirs, limit=1)


def compare(results: Results, what: str, ours: float, theirs: float, limit: float) -> None:
    ratio = ours / theirs
    results.row(
        what, f"{ours:.3g}", f"{EASY}: {theirs:.3g}", ratio, f"under {limit}", ratio < limit
    )


def main(argv: list[str]) -> None:
    parser = option_parser(__doc__.splitlines()[0], rounds=7)
    parser.add_argument("--easy-profiler", type=Path, metavar="PREFIX")
    parser.add_argument("--tracy", type=Path, metavar="PREFIX")
    parser.add_argument("--spans", type=int, default=5_000_000, help="for each thread")
    options = parser.parse_args(argv)
    flags = contenders(options)
    options.data.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory(dir=options.data) as temporary:
        folder = Path(temporary)
        programs = {
            name: build(SOURCES / "spans.cpp", flags[name], folder / f"spans{index}")
            for index, name in enumerate(flags)
        }
        results = Results()
        for shape in ("flat", "nested"):
            for threads in sorted({1, len(os.sched_getaffinity(0))}):
                arguments = [shape, str(threads), str(options.spans)]
                runs = race(programs, arguments, folder / "trace", options.rounds)
                what = f"C++ spans, {shape}, {threads} thread{'s' * (threads > 1)}"
                report_recording(results, what, runs, threads * options.spans)
        if EASY in programs:
            pair = {name: programs[name] for name in (OURS, EASY)}
            off = race(pair, ["flat", "1", str(options.spans)], None, options.rounds)
            costs = (off[name].ns_per_span for name in pair)
            compare(results, "C++ span while off: ns", *costs, limit=0.1)
            print()
            for name in pair:
                code, other = bytes_per_site(flags[name], folder)
                print(
                    f"A call site of {name} adds {code:.0f} bytes of code and {other:.0f} of data."
                )
    for name, option in ((EASY, "--easy-profiler"), (TRACY, "--tracy")):
        if name not in flags:
            print(f"\n{name} was skipped; give its prefix with {option}.")


if __name__ == "__main__":
    main(sys.argv[1:])
