"""What the server keeps as files are moved and removed."""

import gc
import weakref

import pytest
from http_client import Client
from live.hosts import until
from support import write

from page.steps import post, program
from traceglass.server.desk.shelf import Shelf
from traceglass.server.viewer import Viewer
from traceglass.store.session import OpenOptions, Session


@pytest.fixture
def arranged(tmp_path, monkeypatch):
    """A server of two files, and a reference to each session that it has made of them."""
    made, add = [], Shelf.add

    def noting(shelf, session, *rest, **more):
        made.append(weakref.ref(session))
        return add(shelf, session, *rest, **more)

    monkeypatch.setattr(Shelf, "add", noting)
    paths = [write(tmp_path / f"{name}.json", program(name, 1)) for name in "ab"]
    session = Session(paths, OpenOptions())
    gc.disable()  # as good as so in the command
    with Viewer(session, host="127.0.0.1", port=0) as server:
        yield server.url, made
    gc.enable()
    session.close()


def move(client, microseconds):
    first, second = post(client, "files")
    files = [first, second | {"offset": f"{microseconds}us"}]
    return post(client, "files/arrange", files=files, append=True)


def test_moving_a_file_frees_the_timeline_and_its_analyses(arranged):
    url, made = arranged
    client = Client(f"{url}opened/{move(Client(url), 1)['opened']}/")
    post(client, "events/names")
    post(client, "name-totals")
    old, offsets = weakref.ref(made[0]().timeline), iter(range(2, 10**6))
    until(lambda: move(client, next(offsets)) and old() is None)


def test_a_timeline_that_leaves_the_shelf_is_freed(arranged):
    url, made = arranged
    post(Client(f"{url}opened/{move(Client(url), 1)['opened']}/"), "events/names")
    old = weakref.ref(made[0]().timeline)
    until(lambda: move(Client(url), 1) and old() is None)
