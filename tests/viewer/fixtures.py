"""Starts the real server and a real Chromium, and drives the page as a user would.

Another test folder gets these with `from viewer.fixtures import serve, view` in its conftest.py.
"""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect
from support import TRACEGLASS, write

from traceglass.plots._choices import Choices
from traceglass.server.viewer import Viewer as Server
from traceglass.store.session import OpenOptions, Session

VIEWPORT = {"width": 1240, "height": 800}
PATIENCE_MS = 20_000
expect.set_options(timeout=PATIENCE_MS)

# The viewer's geometry: the margin beside the whole trace, and a track's padding and rows.
MARGIN = 0.01
PADDING = 3
ROW_HEIGHT = 18

READ_PIXELS = """(canvas, [x, y, width, height]) => {
    const box = canvas.getBoundingClientRect();
    const scaled = (value) => Math.round(value * devicePixelRatio);
    const copy = new OffscreenCanvas(scaled(width), scaled(height)).getContext("2d");
    copy.drawImage(canvas, -scaled(x - box.left), -scaled(y - box.top));
    return [...copy.getImageData(0, 0, scaled(width), scaled(height)).data];
}"""


class Viewer:
    """The page, with positions in page pixels."""

    def __init__(self, page, server):
        self.page = page
        self.server = server
        self.errors = []
        self._listeners = {
            "console": lambda line: line.type == "error" and self.errors.append(line.text),
            "pageerror": lambda error: self.errors.append(str(error)),
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)
        self.tooltip = page.get_by_role("tooltip")
        self.panel = page.get_by_role("tabpanel")
        self.title = page.locator(".details:visible h2")
        self.in_view = page.locator(".in-view")
        self.track_names = page.locator(".track .name")

    def stop_listening(self):
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)

    def ready(self):
        self.page.wait_for_selector("html[data-state=ready]", state="attached")

    def box(self, canvas=".scene"):
        return self.page.locator(canvas).bounding_box()

    def x(self, share):
        """Where a share of the trace lies while all of it is in view."""
        box = self.box()
        return box["x"] + box["width"] * (MARGIN + share * (1 - 2 * MARGIN))

    def middle(self):
        return self.x(0.5)

    def track(self, name):
        return self.page.locator(".track").filter(has=self.page.get_by_text(name, exact=True))

    def y(self, track, row=0):
        return self.track(track).bounding_box()["y"] + PADDING + ROW_HEIGHT * (row + 0.4)

    def pixels(self, x, y, width=1, height=1, canvas=".scene"):
        self.ready()
        self.page.evaluate("new Promise(requestAnimationFrame)")
        data = self.page.locator(canvas).evaluate(READ_PIXELS, [x, y, width, height])
        return [tuple(data[at : at + 4]) for at in range(0, len(data), 4)]

    def coloured(self, x, y, width=1, height=1, canvas=".scene"):
        """The positions, along the pixels read, of those with a hue. The backdrop is grey."""
        pixels = self.pixels(x, y, width, height, canvas)
        return [at for at, pixel in enumerate(pixels) if max(pixel[:3]) - min(pixel[:3]) > 20]

    def coloured_across(self, y):
        box = self.box()
        return self.coloured(box["x"], y, box["width"])

    def hover(self, x, y):
        self.ready()
        self.page.mouse.move(x, y)

    def click(self, x, y):
        self.ready()
        self.page.mouse.click(x, y)

    def drag(self, start, end, button="left"):
        self.hover(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up(button=button)

    def wheel(self, dx, dy):
        self.page.evaluate("window.turned = false; onwheel = () => { window.turned = true }")
        self.page.mouse.wheel(dx, dy)
        self.until("window.turned")

    def until(self, expression):
        """Playwright's own `wait_for_function` needs `eval`, which the page's policy forbids."""
        for _ in range(PATIENCE_MS // 20):
            if self.page.evaluate(expression):
                return
            self.page.wait_for_timeout(20)
        pytest.fail(f"never true: {expression}")

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def track_option(self, track, option):
        self.track(track).get_by_label("Track options").click()
        self.page.get_by_role("menuitem", name=option).click()

    def open_panel(self, title):
        self.page.get_by_role("tab", name=title, exact=True).click()
        return self.panel

    def rows(self):
        """The rows on screen of the open panel's table."""
        return self.panel.locator(".grid-rows").get_by_role("row")

    def saved(self, button):
        """The bytes of the file that a click downloads."""
        with self.page.expect_download() as download:
            button.click()
        return download.value.path().read_bytes()

    def fact(self, term):
        rows = self.panel.locator(".facts div")
        term_is = self.page.locator("dt").get_by_text(term, exact=True)
        return rows.filter(has=term_is).locator("dd")

    def search(self, text):
        self.page.get_by_label("Search names", exact=True).fill(text)
        self.page.keyboard.press("Enter")
        self.page.keyboard.press("Escape")

    def rewrite_description(self, change):
        """Reloads with the server's description changed, for what no Chrome trace can say."""

        def answer(route):
            description = route.fetch().json()
            change(description)
            route.fulfill(json=description)

        self.page.route("**/api/trace", answer)
        self.page.reload()
        self.ready()

    def forgive_failed_requests(self):
        """Chromium logs each refused request itself, however well the page takes it."""
        self.errors[:] = [text for text in self.errors if "Failed to load resource" not in text]


class OwnServer:
    """The server of `traceglass view` inside this process, which spares a second of imports."""

    def __init__(self, paths):
        self.session = Session(paths, OpenOptions(follow=True)) if paths else None
        self.viewer = Server(self.session, host="127.0.0.1", port=0, prepare=Choices.of([]).add_to)
        self.url = self.viewer.url
        self.is_running = True

    def stop(self):
        if self.is_running:
            self.is_running = False
            self.viewer.close()
            if self.session:
                self.session.close()


class CommandServer:
    def __init__(self, paths, arguments):
        command = [TRACEGLASS, "view", *paths, *arguments, "--no-browser", "--port", "0"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = re.search(r"http://\S+", self.process.stdout.readline())[0]

    @property
    def is_running(self):
        return self.process.poll() is None

    def stop(self):
        self.process.terminate()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """Serves traces, each a path, a list of events or a file's text. Equal ones share a server.
    With `arguments` it is the real command."""
    servers = {}

    def start(traces, arguments=()):
        given = [each if isinstance(each, str | Path) else json.dumps(each) for each in traces]
        key = (*given, None, *arguments)
        if key not in servers or not servers[key].is_running:
            folder = tmp_path_factory.mktemp("viewer")
            paths = [
                each if isinstance(each, Path) else write(folder / f"trace{n}.json", each)
                for n, each in enumerate(given)
            ]
            servers[key] = CommandServer(paths, arguments) if arguments else OwnServer(paths)
        return servers[key], servers[key].url

    yield start
    with ThreadPoolExecutor(16) as pool:  # each takes a moment to notice
        list(pool.map(lambda server: server.stop(), servers.values()))


# A new page starts three renderers, which costs more than most tests. So one is handed on.
_spare_pages = []


def _take_page(chromium, viewport=VIEWPORT, color_scheme="light", **options):
    if options or not _spare_pages:
        return chromium.new_page(viewport=viewport, color_scheme=color_scheme, **options)
    page = _spare_pages.pop()
    page.set_viewport_size(viewport)
    page.emulate_media(color_scheme=color_scheme)
    return page


def _hand_on(page):
    page.mouse.move(0, 0)
    page.evaluate("location.protocol === 'http:' && (localStorage.clear(), sessionStorage.clear())")
    page.goto("about:blank")
    for key in ("Control", "Shift", "Alt", "Meta"):  # a test may end with one held
        page.keyboard.up(key)
    page.mouse.up()
    _spare_pages.append(page)


@pytest.fixture
def view(chromium, serve, tmp_path_factory, monkeypatch):
    """Opens traces, or a `url`, in a clean page. The test fails if the page logs any error.

    A test that changes the page for good, as with an init script, passes `reusable=False`.
    """
    viewers, reusable_pages = [], []
    monkeypatch.chdir(tmp_path_factory.mktemp("saved"))  # the server saves parts of a trace here

    def open_page(*traces, arguments=(), url=None, afresh=True, reusable=True, **options):
        server, url = (None, url) if url else serve(traces, arguments)
        if reusable:
            page = _take_page(chromium, **options)
        else:
            page = chromium.new_page(**{"viewport": VIEWPORT, **options})
        if reusable and options.keys() <= {"viewport", "color_scheme"}:
            reusable_pages.append(page)
        if afresh:  # or the server would restore the view that another test left
            page.request.post(urljoin(url, "api/saved-view"), data={"view": ""})
        page.set_default_timeout(PATIENCE_MS)
        viewers.append(Viewer(page, server))
        page.goto(url)
        viewers[-1].ready()
        return viewers[-1]

    yield open_page
    for viewer in viewers:
        page = viewer.page
        if page.is_closed():
            continue
        page.unroute_all(behavior="ignoreErrors")
        viewer.stop_listening()
        if page in reusable_pages and not _spare_pages:
            _hand_on(page)
        else:
            page.close()
    assert [error for viewer in viewers for error in viewer.errors] == []
