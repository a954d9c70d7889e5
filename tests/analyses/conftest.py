import itertools
import re
import sys

import pytest
from support import write
from viewer.fixtures import serve, view  # noqa: F401

import traceglass as tg
from traceglass.cli import _run


@pytest.fixture
def opened(tmp_path):
    """Opens a path, or Chrome events, until the test ends."""
    traces, numbers = [], itertools.count()

    def open_trace(content, **options):
        if isinstance(content, list | dict):
            content = write(tmp_path / f"{next(numbers)}.json", content)
        traces.append(tg.open(content, **options))
        return traces[-1]

    yield open_trace
    for trace in traces:
        trace.close()


@pytest.fixture
def printed(capsys, monkeypatch):
    """What a command prints, to a terminal if given its width. A new process would cost more."""

    def run(*arguments, width=None):
        with monkeypatch.context() as patch:
            if width:
                patch.setenv("COLUMNS", str(width))
                patch.setattr(sys.stdout, "isatty", lambda: True)
            assert _run(list(map(str, arguments))) == 0
        text = capsys.readouterr().out
        return re.sub(r"\x1b\[[0-9;]*m", "", text) if width else text

    return run
