"""Runs every benchmark, or the named ones: python benchmarks/run.py [NAME...] [OPTION...]

Each runs in a process of its own, and gets those of the options that its help lists.
"""

import subprocess
import sys
from itertools import takewhile
from pathlib import Path

HERE = Path(__file__).parent
HELPERS = ("run", "harness", "generate", "reshape")


def options_for(script: Path, given: list[str]) -> list[str]:
    known = subprocess.check_output([sys.executable, script, "--help"], text=True).split()
    pairs = zip(given[::2], given[1::2], strict=True)
    return [word for pair in pairs if pair[0] in known for word in pair]


def main(argv: list[str]) -> None:
    names = list(takewhile(lambda word: not word.startswith("-"), argv))
    failed = []
    for name in names or sorted(
        path.stem for path in HERE.glob("*.py") if path.stem not in HELPERS
    ):
        script = HERE / f"{name}.py"
        print(f"\n## {name}\n", flush=True)
        if subprocess.call([sys.executable, script, *options_for(script, argv[len(names) :])]):
            failed.append(name)
    if failed:
        sys.exit(f"These benchmarks failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
