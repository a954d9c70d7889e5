"""Stores and the cache: whole or absent, and readable for good."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from http_client import Client
from support import TRACEGLASS, event, rows, run, span, write

import traceglass as tg

COUNT = "SELECT count(*) FROM spans"
FIXTURE = Path(__file__).parents[1] / "fixtures" / "store-v1"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRACEGLASS_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def trace(tmp_path):
    return write(
        tmp_path / "trace.json", [span(f"f{i}", i, 1, args={"n": i * i}) for i in range(5000)]
    )


@pytest.fixture
def store(tmp_path, trace):
    tg.open(trace).save(tmp_path / "run.tg")
    return tmp_path / "run.tg"


def edit_manifest(store, change):
    manifest = json.loads((store / "manifest.json").read_text())
    change(manifest)
    write(store / "manifest.json", manifest)


def test_a_version_1_store_opens_whole():
    expected = json.loads((FIXTURE / "expected.json").read_text())
    with tg.open(FIXTURE / "all-tables.tg") as opened:
        for sql, wanted in expected.items():
            assert wanted and [list(row) for row in opened.query(sql).rows()] == wanted, sql
        client = Client(opened.view(port=0, browser=False).url)
        ticks = opened.query("SELECT any_value(track_id) FROM spans WHERE name = 'tick'").rows()[0][
            0
        ]
        marks = client.marks(ticks, "spans", 10, 0)
        assert (len(marks), sum(m.count for m in marks), marks[0].name) == (20, 2000, "tick")
        assert 0.35 < marks[0].share < 0.45
        buckets = client.buckets(client.track_with("counters"), "counters", 10, 0)
        assert ({(b.min, b.max) for b in buckets}, sum(b.count for b in buckets)) == (
            {(0, 6)},
            1200,
        )


def test_a_store_is_plain_parquet_and_may_be_moved(store, tmp_path):
    moved = store.rename(tmp_path / "it's a run[1]=*")
    assert sum(pq.read_table(path).num_rows for path in moved.glob("*/spans.*.parquet")) == 5000
    assert rows(moved, COUNT) == [(5000,)]


def test_a_store_from_a_newer_version_is_refused_by_name(store):
    edit_manifest(store, lambda manifest: manifest.update(version=99, written_by="7.0", sources=0))
    with pytest.raises(tg.StoreError, match=r"run\.tg: .*version 99, written by traceglass 7\.0"):
        tg.open(store)


@pytest.mark.parametrize(
    "damage",
    [
        lambda store: write(store / "manifest.json", "{"),
        lambda store: next(store.glob("*/spans.*.parquet")).unlink(),
        lambda store: os.truncate(next(store.glob("*/*.tiles")), 10),
        lambda store: edit_manifest(
            store, lambda m: m["sources"][0]["segments"][0].update(folder="..")
        ),
        lambda store: edit_manifest(
            store, lambda m: m["sources"][0]["tables"][0].update(name='x"; COPY')
        ),
        lambda store: edit_manifest(
            store, lambda m: m["sources"][0]["clock"].update(offset="1; COPY")
        ),
    ],
)
def test_a_damaged_or_crafted_store_is_refused(store, damage):
    damage(store)
    with pytest.raises(tg.StoreError, match=r"run\.tg.*damaged"):
        tg.open(store)


def test_the_cache_is_used_until_the_file_changes(cache, trace):
    tg.open(trace).close()
    (entry,) = cache.iterdir()
    written = (entry / "manifest.json").stat().st_mtime_ns
    assert rows(trace, COUNT, start="1ms", tracks="1") == [(4000,)]
    assert [*cache.iterdir()] == [entry] and (entry / "manifest.json").stat().st_mtime_ns == written
    write(trace, [event("B", "only")])
    assert rows(trace, COUNT) == [(1,)]


def test_a_damaged_cache_entry_is_made_anew(cache, trace):
    tg.open(trace).close()
    os.truncate(next(cache.glob("*/*/spans.*.parquet")), 100)
    assert rows(trace, COUNT) == [(5000,)]


def test_a_cache_entry_that_rots_is_dropped_and_spoils_no_store(cache, trace, store):
    rotten = next(cache.glob("*/*/spans.*.parquet"))
    write(rotten, bytes(rotten.stat().st_size))
    assert rows(trace, COUNT) == rows(store, COUNT) == [(5000,)]


def test_a_store_that_is_replaced_while_open_gives_no_mixture(store, tmp_path):
    with tg.open(store) as old:
        tg.open(write(tmp_path / "other", [span("new", 0, 1)])).save(store, overwrite=True)
        with pytest.raises(tg.TraceglassError):
            old.query(COUNT)


def test_an_unusable_cache_folder_stops_nothing(cache, trace):
    write(cache, "a file is in its way")
    assert rows(trace, COUNT) == [(5000,)]


def test_eviction_spares_what_is_open_and_what_is_not_ours(cache, trace, tmp_path, monkeypatch):
    monkeypatch.setenv("TRACEGLASS_CACHE_MB", "0")
    (cache / "mine.tg").mkdir(parents=True)
    with tg.open(trace) as kept_open:
        for name in "abc":
            tg.open(shutil.copy(trace, tmp_path / name)).close()
        assert kept_open.query(COUNT).rows() == [(5000,)]
    assert len([*cache.iterdir()]) == 3 and (cache / "mine.tg").exists()


def test_imports_of_one_file_at_once_all_succeed(cache, trace):
    command = [TRACEGLASS, "query", trace, COUNT, "--format", "csv"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]
    assert [process.communicate()[0].split()[-1] for process in processes] == [b"5000"] * 4
    assert len([*cache.iterdir()]) == 1


def start_import(folder):
    """An import that is well under way, and waits for more input."""
    process = subprocess.Popen(
        [TRACEGLASS, "import", "-", "-o", folder / "out.tg"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    process.stdin.write(b"[" + (json.dumps(span("a", 1, 1)).encode() + b",") * 100_000)
    process.stdin.flush()
    return process


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_import_leaves_nothing(tmp_path, stop):
    with start_import(tmp_path) as process:
        assert any(tmp_path.iterdir())
        process.send_signal(stop)
        assert (process.wait(60), process.stderr.read()) == (130, b"traceglass: interrupted\n")
    assert [*tmp_path.iterdir()] == []


def test_what_a_killed_import_leaves_is_cleared_by_the_next(tmp_path, trace):
    (folder := tmp_path / "out").mkdir()
    with start_import(folder) as process:
        process.kill()
    (leftover,) = folder.iterdir()
    assert leftover.name.startswith(".")
    os.utime(leftover, (time.time() - 60,) * 2)
    run("import", trace, "-o", folder / "out.tg")
    assert [path.name for path in folder.iterdir()] == ["out.tg"]


@pytest.mark.parametrize("sort_bytes", ["20000", "99999999"])
def test_a_disk_that_takes_no_more_gives_an_error_and_keeps_the_old_store(store, trace, sort_bytes):
    write(trace, [span(f"g{i}", i, 1) for i in range(9000)])
    done = run(
        *("import", trace, "-o", store, "--force"),
        status=2,
        env=os.environ | {"TRACEGLASS_SORT_BYTES": sort_bytes},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
    )
    assert "cannot write the store: File too large" in done.stderr and done.stderr.count("\n") == 1
    assert sorted(path.name for path in store.parent.iterdir()) == ["run.tg", "trace.json"]
    assert rows(store, COUNT) == [(5000,)]
