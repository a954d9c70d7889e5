from contextlib import closing

import pytest
from easy_profiler.application import Application
from live.hosts import until
from playwright.sync_api import expect


@pytest.fixture
def app():
    with closing(Application()) as application:
        yield application


@pytest.fixture
def connected(view):
    viewers = []

    def connect(address, token=""):
        viewers.append(viewer := view())
        viewer.page.get_by_label("Address").fill(address)
        viewer.page.get_by_label("Token").fill(token)
        viewer.page.keyboard.press("Enter")
        return viewer

    yield connect
    for viewer in viewers:
        viewer.page.evaluate("fetch('api/program/disconnect', {method: 'POST', body: '{}'})")


def test_an_easy_profiler_application(app, connected):
    viewer = connected(app.address)
    page = viewer.page
    expect(page.get_by_label("Frame rate")).to_contain_text("62.5 fps")
    app.frame_times = 90_000, 40_000
    expect(page.get_by_label("Frame rate")).to_contain_text("worst 90")
    page.get_by_label("Status of Draw").select_option("off")
    until(lambda: app.statuses["Draw"] == 0)
    page.get_by_label("Filter call sites").fill("draw")
    expect(page.get_by_label("Status of")).to_have_count(1)

    viewer.button("Start capture").click()
    expect(page.get_by_label("Status of Draw")).to_be_disabled()
    until(lambda: app.is_recording)
    viewer.button("Stop capture").click()
    expect(viewer.track_names.filter(has_text="Main")).to_be_visible()
    expect(viewer.button("25.0 fps")).to_be_visible()
    viewer.open_panel("Capture")
    expect(page.get_by_label("Status of Draw")).to_have_value("off")
    assert viewer.saved(page.get_by_role("link", name="Save the capture")) == app.capture

    viewer.button("Disconnect").click()
    page.get_by_label("Address").fill(app.address)
    app.is_recording = True
    page.keyboard.press("Enter")
    expect(viewer.panel).to_contain_text("Already recording")


def test_a_listening_program_is_followed_live(host, connected):
    host.tell("play")
    viewer = connected(host.address, host.token)
    page = viewer.page
    expect(page.get_by_label("Status of work")).to_have_value("on")
    viewer.button("Start capture").click()
    expect(viewer.button("Following live")).to_be_visible()
    expect(viewer.track_names.filter(has_text="game")).to_be_visible()
    expect(page.get_by_role("region", name="Frame rate")).to_contain_text("fps")

    with page.expect_response("**/api/program/sites") as listed:
        page.get_by_label("Status of work").select_option("off")
    assert {site["name"]: site["status"] for site in listed.value.json()}["work"] == "off"
    expect(viewer.button("Stop capture")).to_be_enabled()
    page.evaluate("document.activeElement.blur()")
    page.keyboard.press("c")
    expect(viewer.button("Start capture")).to_be_enabled()
    expect(viewer.button("Following live")).to_have_count(0)
    until(lambda: not host.tell("is_recording"))


def test_a_program_that_exits_leaves_its_trace(host, connected):
    viewer = connected(host.address, host.token)
    viewer.button("Start capture").click()
    expect(viewer.button("Following live")).to_be_visible()
    expect(viewer.panel).to_contain_text("has reached no call site yet")
    host.tell("work 10")
    host.finish()
    expect(viewer.panel.get_by_role("alert")).to_contain_text("the program exited")
    expect(viewer.page.locator(".toolbar")).to_contain_text("20 spans")


def test_a_refused_connection_is_explained(own_socket, connected):
    viewer = connected(f"127.0.0.1:{own_socket.getsockname()[1]}")
    expect(viewer.page.get_by_role("alert")).to_contain_text("nothing is listening there")
    viewer.forgive_failed_requests()
