"""What a user does with files on the page."""

import json

from playwright.sync_api import expect
from support import event, span

_DRAG = """([type, files, share]) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files) {
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    }
    const clientX = share * innerWidth;
    dispatchEvent(new DragEvent(type, {dataTransfer, clientX, cancelable: true}));
}"""


def drop(viewer, files, on="Drop to open"):
    listed = [[name, list(content)] for name, content in files.items()]
    share = 0.75 if on == "Drop to append" else 0.25
    viewer.page.evaluate(_DRAG, ["dragover", listed, share])
    expect(viewer.page.get_by_text(on)).to_have_attribute("data-aimed", "true")
    viewer.page.evaluate(_DRAG, ["drop", listed, share])


def choose(viewer, control, *paths):
    with viewer.page.expect_file_chooser() as chooser:
        control.click()
    chooser.value.set_files(paths)


def command(viewer, words):
    viewer.ready()
    viewer.page.keyboard.press("Control+k")
    viewer.page.get_by_role("combobox", name="Find a command").fill(words)
    viewer.page.keyboard.press("Enter")


def menu_item(viewer, menu, item):
    viewer.page.get_by_role("button", name=menu, exact=True).click()
    return viewer.page.get_by_role("menuitem", name=item)


def title(viewer):
    return viewer.page.locator(".toolbar h1")


def told(viewer, text):
    expect(viewer.page.locator(".toast")).to_contain_text(text)
    viewer.ready()


def program(name, *sizes):
    """A thread of that name, with a span of 10 ms and an instant in each millisecond from 1."""
    events = [
        event("M", "thread_name", args={"name": name}),
        span(f"{name} work", 0, 10_000),
        *(event("i", "send", 1000 * n, args={"size": size}) for n, size in enumerate(sizes, 1)),
    ]
    return json.dumps(events).encode()


def post(client, route, **given):
    reply = client.request(f"api/{route}", given)
    assert reply.status == 200, reply.body
    return json.loads(reply.body)
