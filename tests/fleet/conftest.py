import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import write

from traceglass.cli import _run

HOSTS = ("127.0.0.1", "127.0.0.2")


def wait_until(condition, pause=0.05):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause)


@pytest.fixture(scope="session")
def hazards(tmp_path_factory):
    """A folder for PYTHONPATH that adds the format of hazards.py."""
    folder = tmp_path_factory.mktemp("plugin")
    shutil.copy(Path(__file__).with_name("hazards.py"), folder)
    (metadata := folder / "hazards-1.dist-info").mkdir()
    write(metadata / "METADATA", "Name: hazards\n")
    write(metadata / "entry_points.txt", "[traceglass.formats]\nhazard = hazards:FORMAT\n")
    return folder


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, hazards):
    """A real scheduler, and a worker on each of two hosts that have their own homes and caches."""
    from distributed import Client

    folder = tmp_path_factory.mktemp("cluster")
    contact = folder / "scheduler.json"
    with ExitStack() as stack:

        def start(program, host, *options):
            (home := folder / host).mkdir(exist_ok=True)
            command = [sys.executable, "-m", f"distributed.cli.dask_{program}", "--host", host]
            command += ["--no-dashboard", "--dashboard-address", f"{host}:0"]
            own = {"HOME": home, "TMPDIR": home, "TRACEGLASS_CACHE_DIR": home / "cache"}
            quiet = {
                "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
                "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
            }
            process = subprocess.Popen(
                [*command, "--scheduler-file", contact, *options],
                env={**os.environ, **own, **quiet, "PYTHONPATH": hazards},
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", HOSTS[0], "--port", "0")
        workers = [start("worker", host, "--nthreads", "1", "--no-nanny") for host in HOSTS]
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        with Client(address, timeout=240, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=240)
        yield SimpleNamespace(address=address, workers=workers, homes=[folder / h for h in HOSTS])


@pytest.fixture
def fleet(cluster, capfd, tmp_path, monkeypatch):
    """Runs `traceglass fleet` on that cluster, and gives its JSON; `.said` is its last stderr."""
    monkeypatch.chdir(tmp_path)

    def run(verb, *arguments, output="json"):
        options = [] if verb == "import" else ["--format", output]
        try:
            _run(["fleet", verb, *map(str, arguments), "--scheduler", cluster.address, *options])
        finally:
            sys.stdout.flush()
            printed, run.said = capfd.readouterr()
        return json.loads(printed) if printed and output == "json" else printed

    return run
