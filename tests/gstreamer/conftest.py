import shutil
import subprocess
from pathlib import Path

import pytest
from support import run
from viewer.fixtures import serve, view  # noqa: F401

from gstreamer.hosting import Host


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    asking = ["pkg-config", "--cflags", "--libs", "gstreamer-1.0"]
    flags = shutil.which("pkg-config") and subprocess.run(asking, capture_output=True).stdout
    if not flags or not shutil.which("gst-launch-1.0"):
        pytest.skip("libgstreamer1.0-dev or gstreamer1.0-tools is not installed")
    folder = tmp_path_factory.mktemp("host")
    source = Path(__file__).with_name("host.c")
    subprocess.run(["cc", source, "-o", folder / "host", *flags.split()], check=True)
    host = Host(folder / "host", run("gst-plugin").stdout.strip(), folder)
    host.record("fakesrc num-buffers=1 ! fakesink")  # fills the registry
    return host
