import itertools

import pytest
from support import write
from viewer.fixtures import serve, view  # noqa: F401

import traceglass as tg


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
