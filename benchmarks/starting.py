"""Start-up, beside a bare interpreter's. Nothing is counted apart: `--help` loads no library."""

import subprocess
import tempfile
import venv
from pathlib import Path

from harness import HERE, Results, measure, median, option_parser

# What an installer writes as the `traceglass` command.
SCRIPT = "import sys\nfrom traceglass.cli import main\nsys.exit(main())\n"


def plain_environment(folder: Path) -> Path:
    """An editable installation slows every start, the bare one too, and would flatter the ratio."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/python*/site-packages")
    (site / "traceglass").symlink_to(HERE.parent / "src" / "traceglass")
    python = folder / "bin" / "python"
    subprocess.run([python, "-m", "compileall", "-q", f"{site}/traceglass/"], check=True)
    return python


def main() -> None:
    options = option_parser(__doc__, rounds=41).parse_args()
    with tempfile.TemporaryDirectory() as name:
        python = plain_environment(Path(name))
        (script := Path(name, "bin", "traceglass")).write_text(SCRIPT)
        commands = {
            "bare": [python, "-I", "-c", "pass"],
            "`import traceglass`": [python, "-I", "-c", "import traceglass"],
            "`traceglass --help`": [python, "-I", script, "--help"],
        }
        rounds = [list(map(measure, commands.values())) for _ in range(options.rounds)]
    usages = dict(zip(commands, map(median, zip(*rounds, strict=True)), strict=True))
    bare = usages.pop("bare")
    results = Results()
    for what, usage in usages.items():
        ours, other = (f"{each.seconds * 1000:.1f} ms" for each in (usage, bare))
        ratio = usage.seconds / bare.seconds
        results.row(what, ours, f"a bare start: {other}", ratio, "at most 3", ratio <= 3)


if __name__ == "__main__":
    main()
