"""Uses the installed package from an empty folder, as a check on a wheel or an installation."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import traceglass as tg
from traceglass.demos import make_demo

PROGRAM = """#include <traceglass.h>
int main() { TG_SPAN("native"); }
"""


def traceglass(*arguments: object) -> str:
    command = [Path(sys.executable).with_name("traceglass"), *map(str, arguments)]
    return subprocess.check_output(command, text=True)


def span_names(trace: str) -> set[str]:
    rows = json.loads(traceglass("query", trace, "SELECT name FROM spans", "--format", "json"))
    return {row["name"] for row in rows}


def main(folder: Path) -> None:
    assert Path(tg.__file__).is_relative_to(sys.prefix), f"{tg.__file__} is not installed"
    os.chdir(folder)
    os.environ["TRACEGLASS_CACHE_DIR"] = str(folder / "cache")

    Path("app.py").write_text("def work(): pass\nwork()\n")
    traceglass("record", "-o", "python.tgr", "--", sys.executable, "app.py")
    assert "work" in span_names("python.tgr")

    Path("app.cpp").write_text(PROGRAM)
    subprocess.check_call(["c++", "-I", traceglass("--include-dir").strip(), "app.cpp", "-pthread"])
    traceglass("record", "-o", "native.tgr", "--", "./a.out")
    assert "native" in span_names("native.tgr")

    for family in ("chrome", "gstreamer", "easy_profiler", "opencv", "kernel", "riscv"):
        (folder / family).mkdir()
        with tg.open(demo := make_demo(family, folder / family)) as trace:
            assert trace.diagnose(), family
    for verb, output in [("report", "r.pdf"), ("report", "r.html"), ("export", "r.pftrace")]:
        traceglass(verb, demo, "-o", output)
        assert Path(output).stat().st_size > 1000, output
    print(f"traceglass {tg.__version__} works on Python {sys.version.split()[0]}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
