"""Kills, shortages, a spoiled cache and crowds lose nothing and leave nothing broken."""

import gc
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from http_client import Client
from support import problems, rows, span, write

import traceglass as tg
from traceglass.store import cache as cache_module
from traceglass.store import session, staging

TOTAL = "SELECT count(*), sum(dur) FROM spans"
WHOLE = [(500, sum(range(500)) * 1000)]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRACEGLASS_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def trace(tmp_path):
    return write(tmp_path / "trace.json", [span(f"f{i % 7}", 1000 * i, i) for i in range(500)])


def flip_a_byte(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    write(path, bytes(content))


def test_any_changed_file_of_a_cache_entry_is_made_anew(cache, trace):
    tg.open(trace).close()
    (entry,) = cache.iterdir()
    for path in [path for path in entry.rglob("*") if path.is_file()]:
        sound = path.read_bytes()
        flip_a_byte(path, len(sound) // 3)
        tg.open(trace).close()
        assert path.read_bytes() == sound, path
    shutil.rmtree(entry)
    write(entry, "a file is in its place")
    assert rows(trace, TOTAL) == WHOLE and entry.is_dir()


def test_a_large_entry_is_checked_when_a_query_fails(cache, trace, monkeypatch):
    monkeypatch.setattr(session, "_CHECKED_BYTES", 0)
    with tg.open(trace) as opened, pytest.raises(tg.QueryError):
        opened.query("SELECT name::INTEGER FROM spans")
    (spans,) = cache.glob("*/*/spans.*.parquet")
    write(spans, b"PAR1" + bytes(50) + spans.read_bytes()[54:])  # its footer is whole
    with pytest.raises(tg.StoreError, match="Open the trace again"):
        rows(trace, "FROM spans")
    assert rows(trace, TOTAL) == WHOLE


def test_running_out_of_descriptors_is_not_taken_for_damage(cache, trace):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with tg.open(trace) as opened:
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        try:
            with pytest.raises(tg.StoreError, match="cannot be read now: Too many open files"):
                _ = opened.diagnostics
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        assert opened.query(TOTAL).rows() == WHOLE


def test_opening_with_one_descriptor_left_spares_the_entry(cache, trace):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with tg.open(trace) as opened:
        gc.collect()  # or it might free a descriptor meanwhile
        os.close(lowest_free := os.open(trace, os.O_RDONLY))
        resource.setrlimit(resource.RLIMIT_NOFILE, (lowest_free + 1, limits[1]))
        try:
            with pytest.raises(tg.StoreError, match="Too many open files"):
                tg.open(trace)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        assert opened.query(TOTAL).rows() == WHOLE


def test_the_cache_keeps_its_cap_without_weighing_itself_for_each_import(tmp_path, monkeypatch):
    monkeypatch.setenv("TRACEGLASS_CACHE_MB", "1")
    weighed, size_of = [], cache_module._size
    monkeypatch.setattr(cache_module, "_size", lambda store: weighed.append(1) or size_of(store))
    for number in range(200):
        (newcomer := tmp_path / "new" / "segment").mkdir(parents=True)
        write(newcomer / "file", bytes(10_000))
        cache_module.make_room(tmp_path, newcomer.parent)
        newcomer.parent.rename(tmp_path / f"{number:032}.tg")
        assert min(number + 1, 90) <= len([*tmp_path.glob("*.tg")]) <= 100
        if number == 150:
            write(tmp_path / ".size", "spoiled")
    assert len(weighed) < 10 * 200


def test_a_killed_process_leaves_no_temporary_folder_for_long(trace, tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", None)
    code = f"import os, traceglass; (t := traceglass.open('{trace}')).summary(); os._exit(0)"
    subprocess.run([sys.executable, "-c", code], check=True)
    (leftover,) = temporary.iterdir()
    assert leftover.stat().st_mode & 0o077 == 0
    with tg.open(trace) as living:
        living.summary()
        (in_use,) = set(temporary.iterdir()) - {leftover}
        for folder in temporary.iterdir():
            os.utime(folder, (0, 0))
        staging._next_sweeps.clear()
        assert rows(trace, TOTAL) == WHOLE
        assert in_use.exists() and not leftover.exists()


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_replaced_store_goes_only_when_the_new_is_in_place(trace, monkeypatch, can_exchange):
    store = trace.with_name("run.tg")
    tg.open(trace, end="1ms").save(store)
    seen, remove = [], shutil.rmtree
    with tg.open(trace) as opened, monkeypatch.context() as patch:
        if not can_exchange:
            patch.setattr(staging, "_exchange", lambda *names: False)
        patch.setattr(
            shutil, "rmtree", lambda *a, **k: seen.append(store.exists()) or remove(*a, **k)
        )
        opened.save(store, overwrite=True)
    assert seen and all(seen) and rows(store, TOTAL) == WHOLE
    assert sorted(path.name for path in store.parent.iterdir()) == ["run.tg", "trace.json"]


def test_many_clients_of_a_cache_that_is_always_full(cache, trace, tmp_path, monkeypatch):
    monkeypatch.setenv("TRACEGLASS_CACHE_MB", "0")
    traces = [shutil.copy(trace, tmp_path / name) for name in "abc"]

    def calls(path):
        with tg.open(path, threads=1) as opened:
            return sum(opened.tree(mode="flat").arrow()["count"].to_pylist())

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(calls, traces * 6)) == [500] * 18
    assert [*cache.glob(".*")] == []


def test_many_browsers_and_none_can_write_over_the_store(trace, tmp_path):
    tg.open(trace).save(store := tmp_path / "run.tg")
    copy = f"COPY (SELECT 1) TO '{next(store.glob('*/sites.*'))}' (USE_TMP_FILE false)"
    refused = [
        f"WITH c AS ({copy}) SELECT 1",
        f"SELECT (WITH c AS ({copy}) SELECT 1) UNION ALL SELECT 1",
        "SELECT json_serialize_plan('FROM enable_logging()')",
    ]
    counting = (
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n FROM r) SELECT count(*) FROM spans, r"
    )
    with tg.open(store) as opened, ThreadPoolExecutor(8) as pool:
        client = Client(opened.view(port=0, browser=False).url)
        replies = list(pool.map(client.query, [*refused, counting] * 6))
    assert [reply.get("rows") for reply in replies] == [None, None, None, [["500"]]] * 6
    assert rows(store, TOTAL) == WHOLE


@pytest.mark.parametrize("name", ["a\\[1]", "{a,b}", "x=1", "a\\b", "s3:", "é %41"])
def test_the_path_of_a_store_means_nothing_to_duckdb_or_arrow(trace, tmp_path, name):
    tg.open(trace).save(store := tmp_path / name / "run.tg")
    with tg.open(store) as opened:
        client = Client(opened.view(port=0, browser=False).url)
        assert client.query("SELECT count(*) FROM spans").get("rows") == [["500"]]


def test_a_folder_or_an_archive_of_stores(cache, trace, tmp_path):
    for name in ("a.tg", "b.tg", "bad.tg"):
        tg.open(trace).save(tmp_path / "stores" / name)
    next(tmp_path.glob("stores/bad.tg/*/spans.*.parquet")).unlink()
    shutil.make_archive(tmp_path / "all", "gztar", tmp_path / "stores")
    for path in (tmp_path / "stores", tmp_path / "all.tar.gz"):
        with tg.open(path, elf=sys.executable) as opened:
            assert opened.query("SELECT count(*) FROM spans").rows() == [(1000,)]
            assert problems(opened) == {"skipped_file": 1} and opened._session.elf is None
    assert zipfile.is_zipfile(shutil.make_archive(tmp_path / "a", "zip", tmp_path / "stores/a.tg"))
    assert rows(tmp_path / "a.zip", TOTAL) == WHOLE

    shutil.copy(trace, tmp_path / "stores")  # and it does not count again with each store of it
    assert rows(tmp_path / "stores", TOTAL) == WHOLE


@pytest.mark.parametrize("subfolder", ["a", "z/deeper"])
def test_a_store_below_its_source_counts_once(cache, tmp_path, subfolder):
    (folder := tmp_path / "runs").mkdir()
    tg.open(write(folder / "t.json", [span("old", 0, 5)])).save(folder / subfolder / "old.tg")
    write(folder / "t.json", [span("new", 0, 7)])
    tg.open(folder / "t.json").save(folder / subfolder / "new.tg")
    with tg.open(folder) as opened:
        assert opened.query("SELECT name FROM spans ORDER BY 1").rows() == [("new",), ("old",)]
        assert problems(opened) == {"skipped_file": 1}
