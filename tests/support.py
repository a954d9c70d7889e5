"""What tests of several parts share."""

import json
import subprocess
import sys
from pathlib import Path

import traceglass as tg

TRACEGLASS = str(Path(sys.executable).with_name("traceglass"))


def run(*arguments, status=0, text=True, **options):
    """Runs the installed command, and checks its exit status."""
    done = subprocess.run(
        [TRACEGLASS, *map(str, arguments)], capture_output=True, text=text, timeout=120, **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in str(done.stderr)
    return done


def event(phase, name="", ts=0, **fields):
    return {"ph": phase, "name": name, "ts": ts, "pid": 1, "tid": 1} | fields


def span(name, ts, dur, **fields):
    return event("X", name, ts, dur=dur, **fields)


def write(path, content):
    """Writes bytes or text as they are, and anything else as JSON."""
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    path.write_bytes(content)
    return path


def rows(path, sql, **options):
    with tg.open(path, **options) as trace:
        return trace.query(sql).rows()


def problems(trace):
    """The counts of the diagnostics that are worse than `info`."""
    return {each.code: each.count for each in trace.diagnostics if each.severity != "info"}
