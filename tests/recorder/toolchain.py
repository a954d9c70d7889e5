"""Builds and runs real programs for the recorder's tests."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import traceglass

ROOT = Path(__file__).parents[2]
RECORDER = ROOT / "native" / "recorder"
PROGRAMS = Path(__file__).with_name("programs")
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", "-DTRACEGLASS_SHOW_WARNINGS")


def need(command):
    if not shutil.which(command):
        pytest.skip(f"{command} is not installed")
    return command


def compile_to(output, *arguments, compiler="cc"):
    command = [need(compiler), f"-I{RECORDER}/include", *map(str, arguments), "-o", output]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return output


def environment(**settings):
    """ring="1MB" sets TRACEGLASS_RING; a name in capitals is taken as it is."""
    clean = {k: v for k, v in os.environ.items() if not k.startswith("TRACEGLASS_")}
    return clean | {
        name if name.isupper() else f"TRACEGLASS_{name.upper()}": str(value)
        for name, value in settings.items()
    }


def run(*command, status=0, cwd=None, **settings):
    done = subprocess.run(
        list(map(str, command)),
        env=environment(**settings),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == status, done.stderr
    return done


def start(*command, **settings):
    """A program that prints a line at each step, and waits for a line where it says so."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(
        list(map(str, command)), env=environment(**settings), **pipes, bufsize=0
    )


class Recording:
    def __init__(self, path, **options):
        self.trace = traceglass.open(path, **options)

    def rows(self, sql):
        return self.trace.query(sql).rows()

    def column(self, sql):
        return [value for (value,) in self.rows(sql)]

    def value(self, sql):
        (value,) = self.column(sql)
        return value

    @property
    def diagnostics(self):
        return {each.code: each for each in self.trace.diagnostics}

    @property
    def outline(self):
        """The spans in order, with a dot for each level of depth."""
        return " ".join(self.column("SELECT repeat('.', depth) || name FROM spans ORDER BY ts"))

    @property
    def counts(self):
        return dict(self.rows("SELECT name, count(*) FROM spans GROUP BY name"))
