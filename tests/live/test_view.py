"""`traceglass view`, in Chromium, on a recording that is still growing."""

import pytest
from playwright.sync_api import expect
from support import TRACEGLASS
from viewer.fixtures import Viewer

from live.hosts import Process


@pytest.mark.parametrize("source", ["the program's own file", "a capture"])
def test_the_page_follows(chromium, listening, capture, cleanup, path, source):
    if source == "a capture":
        host = listening()
        capture(host, path)
    else:
        host = listening(record=path)
    server = Process(TRACEGLASS, "view", path, "--no-browser", "--port", "0")
    cleanup.callback(server.kill)
    page = chromium.new_page(viewport={"width": 1240, "height": 800})
    cleanup.callback(page.close)
    viewer = Viewer(page, server)
    page.goto(server.process.stdout.readline().strip())
    expect(viewer.button("Following live")).to_be_visible(timeout=30_000)
    expect(viewer.track("game")).to_have_count(0)

    host.tell("play")
    expect(viewer.track("game")).to_be_visible(timeout=30_000)
    host.tell("open late arrival")
    expect(viewer.track("host").last).to_be_visible(timeout=30_000)

    host.finish()
    expect(viewer.button("Following live")).to_have_count(0, timeout=30_000)
    assert viewer.coloured_across(viewer.y("game"))
    viewer.search("late arrival")
    expect(viewer.panel).to_contain_text("late arrival", timeout=30_000)
    assert viewer.errors == []
