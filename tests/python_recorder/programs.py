"""Runs small programs under the recorder, and reads back what they recorded."""

import os
import subprocess
import sys
import textwrap

from support import problems, run

import traceglass as tg

# Another Python that has the extension can stand in, to test the hooks of its version.
PYTHON = os.environ.get("RECORDED_PYTHON", sys.executable)


class Recorded:
    def __init__(self, path, done=None):
        self.path = path
        self.done = done
        with tg.open(path) as trace:
            self.problems = problems(trace)

    def rows(self, sql):
        with tg.open(self.path) as trace:
            return [tuple(row) for row in trace.query(sql).rows()]

    def column(self, sql):
        return [row[0] for row in self.rows(sql)]

    def outlines(self, where="true"):
        """For each track, its spans as "a(b c) d". A span that never ended has a "!"."""
        spans = self.rows(
            "SELECT t.id, t.name, s.name, s.depth, s.dur IS NULL FROM spans s "
            f"JOIN tracks t ON t.id = s.track_id WHERE {where} ORDER BY t.id, s.ts, s.depth"
        )
        tracks = {}
        for number, track, name, depth, is_open in spans:
            tracks.setdefault((number, track), []).append((depth, name + "!" * is_open))
        outlines = {}
        for (_, track), nodes in tracks.items():
            while track in outlines:
                track += "'"
            outlines[track] = _outline(nodes)
        return outlines


def _outline(nodes):
    text, level = "", 0
    for depth, name in nodes:
        text += "(" * (depth - level) if depth > level else ")" * (level - depth) + " "
        text += name
        level = depth
    return (text + ")" * level).strip()


def save(folder, source, name="app.py"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(source).lstrip("\n"))
    return path


def run_python(folder, *arguments, status=0, **options):
    done = subprocess.run(
        [PYTHON, *arguments], cwd=folder, capture_output=True, text=True, timeout=60, **options
    )
    assert status in (None, done.returncode), done.stderr
    return done


def marked(folder, source, status=0):
    """Runs a program with only its own marks recorded."""
    save(folder, source)
    environment = {**os.environ, "TRACEGLASS_RECORD": "run.tgr"}
    done = run_python(folder, "app.py", status=status, env=environment)
    assert done.stderr == ""
    return Recorded(folder / "run.tgr", done)


def traced(folder, source, *flags, status=0):
    """Runs a program with every call traced."""
    save(folder, source)
    done = run("record", "-o", "run.tgr", *flags, "--", PYTHON, "app.py", cwd=folder, status=status)
    return Recorded(folder / "run.tgr", done)


def traced_app(folder, source, *flags, status=0):
    """The same for the program's own functions alone."""
    own = ("--include", "app.py", "--exclude", "<module>")
    return traced(folder, source, *own, *flags, status=status)
