"""`traceglass fleet` on a real scheduler with separate worker processes."""

import math
import os
import random
import shutil
import signal
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import event, rows, span, write

import traceglass as tg
from traceglass.fleet.answers import Answer
from traceglass.fleet.finding import find_files
from traceglass.fleet.questions import Import
from traceglass.store.cache import cache_folder
from traceglass.store.session import OpenOptions

from .conftest import HOSTS, wait_until

COUNT = "SELECT count(*) AS n FROM spans"


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    """Six runs of different lengths, and every duration of `draw`. The third loads slowly."""
    folder, rng, durations = tmp_path_factory.mktemp("farm"), random.Random(1), []
    for run in range(6):
        own = [round(rng.lognormvariate(11 + run / 4, 1)) for _ in range(50 * (run + 1))]
        events = [span("draw", 10_000 * i, ns / 1000, args={"i": i}) for i, ns in enumerate(own)]
        events.append(span("load\x1b[2J", 0, 900_000 if run == 2 else 300_000 + 999 * run, tid=2))
        write(folder / f"{run}.json", events + [event("E", ts=5, tid=3)] * (run == 4))
        durations += own
    write(folder / "bad.json", "this is no trace")
    return folder, sorted(durations)


def exact(ordered, share):
    return ordered[math.ceil(share * len(ordered)) - 1]


def test_a_summary_is_that_of_all_calls_and_a_rerun_does_only_what_is_new(fleet, farm):
    folder, durations = farm
    summary = fleet("summary", folder / "*.json")
    (draw,) = (row for row in summary["names"] if row["name"] == "draw")
    assert (draw["traces"], draw["count"], draw["total"]) == (6, len(durations), sum(durations))
    assert (draw["min"], draw["max"]) == (durations[0], durations[-1])
    for name, share in {"median": 0.5, "p90": 0.9, "p99": 0.99}.items():
        assert draw[name] == pytest.approx(exact(durations, share), rel=summary["percentile_error"])
    assert summary["names"][0]["max_trace"] == f"{folder}/2.json"
    (failed,), (damage,) = summary["failed"], summary["diagnostics"]
    assert failed["trace"] == f"{folder}/bad.json" and "no format" in failed["error"]
    assert damage["traces"] == [f"{folder}/4.json"] and "bad.json" in fleet.said

    os.utime(folder / "0.json")
    assert fleet("summary", folder) == summary | {"reused": 5}
    table = fleet("summary", folder, output="table")
    assert "within 1%" in table and "load\\u001b[2J" in table
    assert "6 traces done, 6 by an earlier run; 1 failed" in fleet.said
    assert fleet("summary", folder / "0.json", "--track", "2")["counts"]["spans"] == 1


def test_outliers_are_the_traces_that_differ(fleet, farm):
    folder, _ = farm
    (slow,) = fleet("outliers", folder)["outliers"]
    assert (slow["trace"], slow["name"][:4], slow["value"]) == (f"{folder}/2.json", "load", 9e8)
    assert 2.9 < slow["ratio"] < 3
    assert "No trace stands out" in fleet("outliers", folder, "--by", "count", output="table")
    assert "Nothing can be compared" in fleet("outliers", folder / "[01].json", output="table")
    (own,) = fleet("outliers", folder / "[0-4].json", "--sql", "SELECT -max(dur) FROM spans")[
        "outliers"
    ]
    assert own["trace"] == slow["trace"] and own["score"] < -5


def test_rows_keep_their_types_and_sketches_merge(fleet, farm):
    folder, durations = farm
    sql = "SELECT args, 2::HUGEINT << 70 AS trace FROM spans WHERE name = 'draw' ORDER BY ts DESC"
    assert fleet("query", folder / "[01].json", f"{sql} LIMIT 2") == [
        {"trace": f"{folder}/{run}.json", "args": {"i": i}, "trace_1": 2**71}
        for run, i in [(0, 49), (0, 48), (1, 99), (1, 98)]
    ]
    fleet("query", folder / "[01].json", sql, "--max-rows", "50")
    assert "1.json: the SQL gives more than 50 rows" in fleet.said
    (merged,) = fleet(
        *("query", folder, "SELECT sketch(dur - 99999) AS s FROM spans WHERE name = 'draw'"),
        *("--merge", "SELECT sketch_quantile(s, 0.1) a, sketch_quantile(s, 0.99) b FROM results"),
    )
    wanted = [exact(durations, share) - 99999 for share in (0.1, 0.99)]
    assert list(merged.values()) == pytest.approx(wanted, rel=0.01) and wanted[0] < 0
    with pytest.raises(tg.InputError, match="every trace failed"):
        fleet("query", folder / "[01].json", "SELECT nothing FROM spans")
    assert fleet.said.count("failed: ") == 1
    with pytest.raises(tg.QueryError, match="--merge"):
        fleet("query", folder, COUNT, "--merge", "SELEC 1")


def test_findings_are_grouped(fleet, farm):
    findings = fleet("diagnose", farm[0] / "[012].json")["findings"]
    (load,) = (each for each in findings if each["kind"] == "self_time")
    assert (load["count"], load["trace"], load["dur"]) == (3, f"{farm[0]}/2.json", 900_000_000)
    journal = (cache_folder() / "fleet").iterdir()
    kept = next(each for each in journal if "findings" in Answer.decode(each.read_bytes()).facts)
    write(kept, kept.read_bytes()[:-9])  # a damaged answer is worked out again
    assert "(3 of 3 traces)" in fleet("diagnose", farm[0] / "[012].json", output="table")
    assert "2 by an earlier run" in fleet.said


def test_import_keeps_stores_that_are_up_to_date_and_replaces_only_its_own(fleet, tmp_path):
    for device in "ab":
        (tmp_path / "in" / device).mkdir(parents=True)
        write(tmp_path / "in" / device / "run.json", [span(device, 0, 1)])
    fleet("import", "in/**", "-o", "out")
    write(tmp_path / "in/a/run.json", [span("a", 0, 1), span("new", 1, 1)])
    # What is up to date must not depend on the process that made it.
    _, unchanged = find_files(["in/**"], str(tmp_path)).traces
    assert Import("out", False).of_trace(unchanged, OpenOptions(), "").facts["was_done"]
    fleet("import", "in/**", "-o", "out")
    assert "2 traces done, 1 by an earlier run." in fleet.said
    assert fleet("query", "out/**", COUNT) == [
        {"trace": "out/a/run.json.tg", "n": 2},
        {"trace": "out/b/run.json.tg", "n": 1},
    ]
    tg.open("in/a/run.json").save("out/b/run.json.tg", overwrite=True)
    fleet("import", "in/**", "-o", "out")
    assert "out/b/run.json.tg exists" in fleet.said
    fleet("import", "in/**", "-o", "out", "--force")
    assert rows("out/b/run.json.tg", "SELECT name FROM spans") == [("b",)]
    assert [path.name for path in (tmp_path / "out/a").iterdir()] == ["run.json.tg"]


def test_a_link_counts_no_trace_twice_and_a_pipe_is_not_waited_for(fleet, tmp_path):
    (runs := tmp_path / "runs").mkdir()
    (runs / "latest").symlink_to(write(runs / "run1", [span("a", 0, 1)]))
    (runs / "elsewhere").symlink_to(write(tmp_path / "run2", [span("a", 0, 1)]))
    (runs / "all").symlink_to(runs)
    os.mkfifo(runs / "pipe")
    assert [row["trace"] for row in fleet("query", "runs", COUNT)] == [
        "runs/elsewhere",
        "runs/run1",
    ]
    assert "runs/pipe: it is neither a file nor a folder" in fleet.said


def test_urls(fleet, tmp_path):
    trace = write(tmp_path / "a.json", [span("a", 0, 1)])
    tg.open(trace).save(tmp_path / "b.tg")
    assert fleet("query", f"file://{tmp_path}/*.json", COUNT) == [{"trace": str(trace), "n": 1}]

    def pack():
        with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
            for path in (trace, *tmp_path.glob("b.tg/**/*.*")):
                archive.write(path, f"runs/{path.relative_to(tmp_path)}")
            archive.writestr("runs/empty", "")

    pack()
    url = f"zip://runs/*::file://{tmp_path}/all.zip"
    assert fleet("query", url, COUNT) == [
        {"trace": url.replace("*", name), "n": 1} for name in ("a.json", "b.tg")
    ]
    assert "all.zip: it is empty" in fleet.said
    write(trace, [span("a", 0, 1), span("b", 1, 1)])
    pack()
    assert [row["n"] for row in fleet("query", url, COUNT)] == [2, 1]
    assert "2 traces done, 1 by an earlier run" in fleet.said
    with pytest.raises(tg.InputError, match=r"^nosuch://host/x: .*not known"):
        fleet("summary", "nosuch://me:secret@host/x")


def test_work_goes_to_the_host_that_has_the_trace(fleet, cluster):
    for count, home in enumerate(cluster.homes, 1):
        for name in ("same", f"only{count}"):
            write(home / f"{name}.json", [span("a", i, 1) for i in range(count)])
    found = {row["trace"]: row["n"] for row in fleet("query", "~/*.json", "typo", COUNT)}
    assert found == {
        "~/only1.json": 1,
        "~/only2.json": 2,
        f"{HOSTS[0]}:~/same.json": 1,
        f"{HOSTS[1]}:~/same.json": 2,
    }
    assert "failed: typo: nothing matches" in fleet.said


def test_a_trace_that_crashes_or_hangs_its_reader_costs_no_worker(fleet, cluster, farm, tmp_path):
    for what in ("crash", "bug", "hang"):
        write(tmp_path / what, f"hazard {what}")
    result = fleet("summary", "crash", "bug", farm[0] / "1.json", "--fresh")
    bug, crash = (each["error"] for each in result["failed"])
    assert (result["traces"], result["reused"]) == (1, 0)
    assert "a reader's bug" in bug and "Segmentation fault" in crash
    with pytest.raises(tg.InputError):
        fleet("summary", "hang", "--timeout", "500ms")
    assert "hang: it took more than the --timeout of 0.5 s" in fleet.said
    assert [worker.poll() for worker in cluster.workers] == [None, None]


def test_a_lost_worker_costs_no_result(fleet, cluster, farm, tmp_path, monkeypatch):
    """It comes last, since it uses the workers up. Traces share tasks, as those of many do."""
    monkeypatch.setattr(
        "traceglass.fleet.cluster._take_batch",
        lambda queue, *_: tuple(queue.popleft() for _ in range(min(len(queue), 3))),
    )
    for number in range(6):
        shutil.copy(farm[0] / "0.json", tmp_path / f"{number}.json")

    def kill_the_worker_of(name):
        started = tmp_path / f".{name}.started"
        wait_until(lambda: started.exists() and started.read_text())
        os.kill(int(started.read_text()), signal.SIGKILL)

    with ThreadPoolExecutor(1) as pool:
        write(tmp_path / "held", "hazard hang-once" + " " * 9999)  # the largest goes first
        killing = pool.submit(kill_the_worker_of, "held")
        assert [row["n"] for row in fleet("query", "*", COUNT)] == [51] * 6 + [0]
        killing.result()
        assert sorted(bool(worker.poll()) for worker in cluster.workers) == [False, True]

        write(tmp_path / "last", "hazard hang")
        pool.submit(kill_the_worker_of, "last")
        assert len(fleet("query", "*", COUNT, "--wait", "1")) == 7
        assert "failed: last: there was no worker for 1 s" in fleet.said
