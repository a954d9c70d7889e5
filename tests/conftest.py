import functools
import os
import shutil
import signal

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from traceglass.demos import make_demo

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# A job that a script starts in the background ignores these, and so would the programs under test.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in (signal.SIGQUIT, signal.SIGHUP):
    signal.signal(number, signal.SIG_DFL)


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    """Tests never touch the user's cache, and no setting of the user's reaches them."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("TRACEGLASS_")]:
            patch.delenv(name)
        patch.setenv("TRACEGLASS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def demo_of(tmp_path_factory):
    """Gives the example of a family, made once. Do not change it."""
    return functools.cache(lambda family: make_demo(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def chromium():
    """One for all tests, since Playwright runs once in a process."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not on PATH")
    offline = ["background-networking", "component-update", "sync", "quic"]
    flags = ["--no-first-run", *(f"--disable-{feature}" for feature in offline)]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skip: {report.longrepr[-1]}"
    return report
