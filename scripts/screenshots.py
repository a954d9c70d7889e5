"""Regenerates docs/images/ from the demo trace: `.venv/bin/python scripts/screenshots.py`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Literal

from playwright.sync_api import Browser, Page, expect, sync_playwright

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def show(browser: Browser, url: str, theme: Literal["light", "dark"], name: str) -> Page:
    """Opens the demo with the first span of that name selected and fitted to the screen."""
    page = browser.new_page(
        viewport={"width": 1280, "height": 900}, device_scale_factor=2, color_scheme=theme
    )
    page.goto(url)
    page.locator(".summary").wait_for()
    page.get_by_label("Search names").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator(".details h2")).to_have_text(name)
    page.get_by_label("Clear the search").click()
    page.keyboard.press("f")
    return page


def zoom_out(page: Page, wheel: int, about_x: int) -> None:
    page.mouse.move(about_x, 88)
    with page.expect_response("**/api/flows?*"):
        page.mouse.wheel(0, wheel)


def save(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_timeout(1000)  # arrows are fetched after a pause
    page.wait_for_selector("html[data-state=ready]", state="attached")
    page.screenshot(path=IMAGES / name)
    print(IMAGES / name)


def photograph(browser: Browser, url: str) -> None:
    page = show(browser, url, "light", "Collect garbage")
    for worker in ("Worker 2", "Worker 3"):
        page.get_by_role("button", name=worker).click()
    zoom_out(page, 640, about_x=780)
    page.keyboard.press("Escape")
    page.evaluate("document.activeElement.blur()")  # no focus ring in the picture
    save(page, "viewer.png")

    page.get_by_role("tab", name="SQL").click()
    page.get_by_role("button", name="Run").click()
    page.locator(".result table").wait_for()
    page.locator(".drawer").screenshot(path=IMAGES / "sql.png")

    page = show(browser, url, "dark", "Broad phase")
    zoom_out(page, 1850, about_x=260)
    save(page, "selection.png")


def main() -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        sys.exit("Chromium is not on PATH. On Debian: apt-get install chromium")
    program = Path(sys.executable).with_name("traceglass")
    command = [str(program), "demo", "chrome", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline() if server.stdout else "")
            if url is None:
                sys.exit("traceglass demo printed no address")
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
                photograph(browser, url[0])
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
