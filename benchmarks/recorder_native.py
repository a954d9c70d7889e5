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
import tempfile
from dataclasses import dataclass
from pathlib import Path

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--easy-profiler", type=Path, metavar="PREFIX")
    parser.add_argument("--tracy", type=Path, metavar="PREFIX")
    parser.add_argument("--spans", type=int, default=5_000_000, help="for each thread")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--folder", type=Path, help="where the files go; the default is TMPDIR")
    options = parser.parse_args()
    flags = contenders(options)

    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        folder = Path(name)
        programs = {
            name: build(SOURCES / "spans.cpp", flags[name], folder / f"spans{index}")
            for index, name in enumerate(flags)
        }
        print("| Spans | Threads | Contender | ns per span | Times the floor | Bytes | Peak MB |")
        print("|---|---|---|---|---|---|---|")
        for shape in ("flat", "nested"):
            for threads in sorted({1, len(os.sched_getaffinity(0))}):
                arguments = [shape, str(threads), str(options.spans)]
                results = race(programs, arguments, folder / "trace", options.rounds)
                for name, result in results.items():
                    size = result.file_bytes / (threads * options.spans)
                    print(
                        f"| {shape} | {threads} | {name} | {result.ns_per_span:.1f} "
                        f"| {result.ns_per_span / results[FLOOR].ns_per_span:.2f} "
                        f"| {f'{size:.1f}' if size else ''} | {result.peak_mb:.0f} |"
                    )

        switchable = {name: programs[name] for name in (OURS, EASY) if name in programs}
        off = race(switchable, ["flat", "1", str(options.spans * 4)], None, options.rounds)
        print("\n| Contender | ns per span while off | Code per call site | Data per call site |")
        print("|---|---|---|---|")
        for name, result in off.items():
            code, other = bytes_per_site(flags[name], folder)
            print(f"| {name} | {result.ns_per_span:.2f} | {code:.0f} | {other:.0f} |")
        if EASY in off:
            ratio = off[OURS].ns_per_span / off[EASY].ns_per_span
            print(f"\nWhile off, {OURS} costs {ratio:.3f} of what {EASY} does.")


if __name__ == "__main__":
    main()
