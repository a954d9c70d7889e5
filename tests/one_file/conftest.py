import pytest
from viewer.fixtures import PATIENCE_MS, Viewer


@pytest.fixture
def show(chromium):
    """Opens a file with the network off, or an address. Errors and requests fail the test."""
    viewers, requests = [], []

    def open_page(place):
        is_file = not isinstance(place, str)
        page = chromium.new_page(viewport={"width": 1240, "height": 800}, offline=is_file)
        page.set_default_timeout(PATIENCE_MS)
        viewers.append(Viewer(page, None))
        if is_file:
            page.on("request", lambda sent: sent.url.startswith("file:") or requests.append(sent))
        page.goto(place.as_uri() if is_file else place)
        viewers[-1].ready()
        return viewers[-1]

    yield open_page
    for viewer in viewers:
        viewer.errors += viewer.page.locator(".problem").all_inner_texts()
        viewer.page.close()
    assert [error for viewer in viewers for error in viewer.errors] == []
    assert requests == []
