"""Regenerates docs/images/ from the demo traces: `.venv/bin/python scripts/screenshots.py`."""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable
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


def opened(browser: Browser, url: str, theme: Literal["light", "dark"]) -> Page:
    page = browser.new_page(
        viewport={"width": 1366, "height": 900}, device_scale_factor=2, color_scheme=theme
    )
    page.set_default_timeout(60_000)
    page.request.post(f"{url}api/saved-view", data={"view": ""})
    page.goto(url)
    page.locator(".finding").first.wait_for()
    return page


def open_panel(page: Page, title: str) -> None:
    page.get_by_role("tab", name=title, exact=True).click()


def zoom_out(page: Page, wheel: int, about_x: int) -> None:
    page.locator(".axis").hover(position={"x": about_x, "y": 10})
    page.mouse.wheel(0, wheel)


def save(page: Page, name: str, part: str = "body") -> None:
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur()")  # no focus ring in the picture
    page.wait_for_timeout(1500)  # arrows are fetched after a pause
    expect(page.locator("[aria-busy=true]:visible")).to_have_count(0, timeout=60_000)
    page.wait_for_selector("html[data-state=ready]", state="attached")
    page.locator(part).screenshot(path=IMAGES / name)
    print(IMAGES / name)


def photograph_chrome(browser: Browser, url: str) -> None:
    page = opened(browser, url, "light")
    for worker in ("Worker 1", "Worker 2", "Worker 3"):
        page.locator(".tracks").get_by_role("button", name=worker).click()
    page.locator(".finding .link").first.click()
    zoom_out(page, 200, about_x=560)
    save(page, "viewer.png")

    open_panel(page, "Values")
    page.get_by_role("button", name="Against a duration").click()
    page.get_by_label("Span", exact=True).select_option("Physics")
    page.get_by_label("Smoothing").select_option("Median")
    save(page, "values.png", ".drawer")

    open_panel(page, "SQL")
    page.get_by_label("Examples").click()
    page.get_by_role("menuitem", name="ten times").click()
    page.get_by_role("grid", name="Result").wait_for()
    save(page, "sql.png", ".drawer")

    page = opened(browser, url, "dark")
    page.get_by_label("Search names", exact=True).fill("Broad phase")
    page.keyboard.press("Enter")
    page.locator(".details h2").wait_for()
    page.get_by_label("Clear the search").click()
    page.keyboard.press("f")
    zoom_out(page, 1850, about_x=60)
    open_panel(page, "Flame graph")
    save(page, "selection.png")


def photograph_riscv(browser: Browser, url: str) -> None:
    page = opened(browser, url, "light")
    page.set_viewport_size({"width": 1600, "height": 1000})  # room for both tables
    open_panel(page, "Instructions")
    expect(page.get_by_label("Annotated code")).to_contain_text("taps[tap]", timeout=60_000)
    save(page, "riscv.png")


def with_demo(browser: Browser, name: str, photograph: Callable[[Browser, str], None]) -> None:
    program = Path(sys.executable).with_name("traceglass")
    command = [str(program), "demo", name, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline() if server.stdout else "")
            if url is None:
                sys.exit("traceglass demo printed no address")
            photograph(browser, url[0])
        finally:
            server.terminate()


def main() -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        sys.exit("Chromium is not on PATH. On Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        with_demo(browser, "chrome", photograph_chrome)
        with_demo(browser, "riscv", photograph_riscv)


if __name__ == "__main__":
    main()
