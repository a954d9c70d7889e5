import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from http_client import Client
from support import span, write

ROOT = Path(__file__).parents[1]
# It shares the development build's folder, so that nothing is compiled again.
BUILD = """
import sys, scikit_build_core.build
scikit_build_core.build.build_wheel(sys.argv[1], {"build-dir": "build/dev"})
"""


def test_a_wheel_serves_the_viewer_outside_the_checkout_and_without_node(tmp_path):
    subprocess.run([sys.executable, "-c", BUILD, tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    # -S keeps the editable install out of sight; the dependencies are found through PYTHONPATH.
    command = [sys.executable, "-S", "-m", "traceglass"]
    options = {
        "cwd": tmp_path,
        "text": True,
        "env": os.environ
        | {"PATH": "", "PYTHONPATH": f"{tmp_path}/site:{sysconfig.get_path('purelib')}"},
    }
    include = Path(subprocess.check_output([*command, "--include-dir"], **options).strip())
    assert tmp_path in include.parents and (include / "traceglass.h").exists()

    write(tmp_path / "trace.json", [span("a", 0, 1)])
    view = [*command, "view", "trace.json", "--no-browser", "--port", "0"]
    with subprocess.Popen(view, stdout=subprocess.PIPE, **options) as server:
        try:
            client = Client(server.stdout.readline().strip())
            assert [client.request(name).status for name in ("", "viewer.js", "viewer.css")] == [
                200
            ] * 3
            assert client.get("trace")["counts"]["spans"] == 1
        finally:
            server.terminate()
