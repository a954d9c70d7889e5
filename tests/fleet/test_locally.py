"""`traceglass fleet` without a scheduler."""

import json
import os
import subprocess
import sys
from collections import deque

import psutil
import pytest
from support import TRACEGLASS, span, write

import traceglass as tg
from traceglass import fleet
from traceglass.cli import _run
from traceglass.doctor.fleet import checks

from .conftest import wait_until


def test_the_local_cluster_is_private_outlives_a_killer_and_leaves_nothing(tmp_path, hazards):
    (runs := tmp_path / "runs").mkdir()
    (temporary := tmp_path / "tmp").mkdir()
    write(runs / "killer", "hazard kill-worker" + " " * 999)  # the largest goes first
    for number in range(2):
        write(runs / f"{number}.json", [span("a", 0, 1)])
    with subprocess.Popen(
        [TRACEGLASS, "fleet", "summary", "runs", "--workers", "1", "--format", "json"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": hazards, "TMPDIR": temporary},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        client, addresses = psutil.Process(process.pid), set()

        def has_ended():
            try:
                for each in (client, *client.children(recursive=True)):
                    sockets = each.net_connections()
                    addresses.update(end for s in sockets for end in (s.laddr, s.raddr) if end)
            except psutil.Error:
                pass
            return process.poll() is not None

        wait_until(has_ended, pause=0.5)
        printed, said = process.communicate()
    result = json.loads(printed)
    assert (process.returncode, result["counts"]["spans"]) == (0, 2)
    assert said == (
        "failed: runs/killer: each worker that was given it died\n2 traces done; 1 failed.\n"
    )
    assert {ip for ip, _ in addresses} == {"127.0.0.1"} and ("127.0.0.1", 8787) not in addresses
    assert [*temporary.iterdir()] == []


def test_quick_jobs_share_a_task_but_not_the_last_nor_those_of_other_hosts():
    from traceglass.fleet.cluster import Job, _take_batch

    def sizes(hosts, seconds):
        queue = deque(Job(None, b"", liked_host=host) for host in hosts)
        return [len(_take_batch(queue, 2, seconds)) for _ in hosts if queue]

    quick = sizes("a" * 200, 0.1)
    assert (quick[0], quick[-6:], sum(quick)) == (10, [1] * 6, 200) and len(quick) < 40
    assert sizes("a" * 200, 2) == sizes("ab" * 100, 0.1) == [1] * 200


def test_without_the_extra_it_says_how_to_get_it(monkeypatch):
    assert [check.ok for check in checks()] == [True]
    monkeypatch.setitem(sys.modules, "distributed", None)
    (check,) = checks()
    assert (check.ok, check.advice) == (False, fleet.INSTALL)
    with pytest.raises(tg.UsageError, match=r"needs distributed\. Run pip install .*\[fleet\]"):
        _run(["fleet", "summary", "*.json"])


def test_a_pattern_that_matches_nothing_is_an_error(tmp_path):
    with pytest.raises(tg.InputError, match=r"\*\.json: nothing matches"):
        _run(["fleet", "summary", f"{tmp_path}/*.json"])
