"""Runs real pipelines under our tracer. host.c lists the faults that can be planted."""

import os
import subprocess
import time
from contextlib import contextmanager

import traceglass as tg


def camera(buffers, fps=10, name="cam", live=True):
    return (
        f"fakesrc name={name} num-buffers={buffers} sizetype=fixed sizemax=100 format=time "
        f"datarate={100 * fps} is-live={live} sync={live}"
    )


class Host:
    def __init__(self, program, plugins, folder):
        self.program, self.folder = program, folder
        self.environment = os.environ | {
            "GST_PLUGIN_PATH": plugins,
            "GST_REGISTRY": str(folder / "registry"),
            "G_DEBUG": "fatal-criticals",
        }
        self._runs = 0

    @contextmanager
    def running(self, description, *actions, options="period=100ms", **variables):
        """Gives the process and the path of its recording. It is killed if it has not ended."""
        self._runs += 1
        path = self.folder / f"{self._runs}.tgr"
        settings = {"GST_TRACERS": f"traceglass({options},file={path})"} | variables
        command = [self.program, description, *actions]
        with subprocess.Popen(command, env=self.environment | settings, cwd=self.folder) as process:
            try:
                yield process, path
            finally:
                process.kill()

    def record(self, description, *actions, **options):
        with self.running(description, *actions, **options) as (process, path):
            assert process.wait(60) == 0
        return path


def wait_until(path, sql):
    """Until the query gives true on a recording that is growing."""
    for _ in range(200):
        try:
            with tg.open(path) as trace:
                if trace.query(sql).rows()[0][0]:
                    return
        except (tg.InputError, tg.QueryError):  # it has not begun
            pass
        time.sleep(0.3)
    raise AssertionError(f"never true: {sql}")
