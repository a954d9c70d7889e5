import random
import signal
import struct
import subprocess
import time

import pytest

from recorder.toolchain import Recording, run, start

NUMBERS = "SELECT min(value), max(value), count(*) FROM counters"


@pytest.fixture
def hazards(build):
    return build("hazards.c")


def kill_at_random(hazards, path, seed, **settings):
    """Returns how many steps each of the two threads had finished."""
    tally = path.with_name("tally")
    tally.write_bytes(bytes(4096))

    def finished():
        return sorted(struct.unpack_from("q504xq", tally.read_bytes()))

    with start(hazards, "endless", tally, record=path, **settings) as process:
        goal = int(10 ** random.Random(seed).uniform(1, 5))
        while finished()[0] < goal and process.poll() is None:
            time.sleep(0.0002)
        process.kill()
    return finished()


@pytest.mark.parametrize("seed", range(8))
def test_sigkill_loses_no_finished_record(hazards, path, seed):
    finished = kill_at_random(hazards, path, seed)
    recording = Recording(path)
    recorded = recording.column(
        "SELECT count(dur) AS n FROM spans WHERE name = 'step' GROUP BY track_id ORDER BY n"
    )
    assert [got - done in (0, 1) for got, done in zip(recorded, finished, strict=True)] == [
        True
    ] * 2
    shapes = recording.rows("SELECT DISTINCT name, depth FROM spans ORDER BY depth")
    assert shapes == [("thread", 0), ("step", 1), ("inner", 2)]
    assert recording.value("SELECT count(dur) FROM spans WHERE name = 'thread'") == 0
    assert set(recording.diagnostics) == {"unfinished_spans"}


@pytest.mark.parametrize("seed", range(3))
def test_sigkill_in_a_ring_keeps_the_newest_records(hazards, path, seed):
    finished = kill_at_random(hazards, path, seed, ring="256KB")
    recording = Recording(path)
    # If the thread that was ahead had to wait for a CPU, the other may have overwritten it all.
    newest = recording.value("SELECT max(value) FROM counters")
    assert any(newest - done in (-1, 0) for done in finished)
    assert recording.value("SELECT max(depth) FROM spans") == 2
    assert set(recording.diagnostics) <= {"unfinished_spans", "ring_overwritten", "end_lost"}


@pytest.mark.parametrize(
    ("how", "status"), [("segfault", -signal.SIGSEGV), ("abort", -signal.SIGABRT), ("_exit", 3)]
)
def test_open_spans_show_where_it_died(hazards, record, tmp_path, how, status):
    recording = record(hazards, "die", how, status=status, cwd=tmp_path)
    assert recording.outline == "stuck .step ..inner .last"
    unfinished = "SELECT name, args->>'file' FROM spans WHERE dur IS NULL ORDER BY ts"
    assert recording.rows(unfinished) == [("stuck", "a.png"), ("last", None)]


def test_an_unfinished_span_still_says_that_a_limit_dropped_its_children(hazards, record):
    recording = record(hazards, "die", "_exit", status=3, max_depth=1)
    assert recording.rows("SELECT name, args->>'skipped_at_least', args->>'file' FROM spans") == [
        ("stuck", "2", "a.png")
    ]


def test_forked_and_executed_children_share_the_recording(hazards, path):
    run(hazards, "family", 40_000, record=path.name, cwd=path.parent)
    recording = Recording(path)
    assert recording.rows(
        """SELECT count(*) FILTER (s.name = 'step'), max(depth)
        FROM spans s JOIN tracks t ON t.id = track_id GROUP BY pid ORDER BY ALL"""
    ) == [(40_000, 2), (40_000, 2), (40_000, 3)]
    assert recording.value("SELECT count(*) FROM tracks WHERE kind = 'process'") == 3
    assert recording.diagnostics == {}


def test_programs_of_one_session_share_the_recording(hazards, record):
    script = f"{hazards} steps 1; {hazards} steps 2 & {hazards} steps 3; wait"
    assert record("sh", "-c", script, session="first").counts["step"] == 6
    assert record("sh", "-c", script, session="second").counts["step"] == 6


def test_short_lived_threads_hand_on_their_buffers(hazards, record, path):
    recording = record(hazards, "churn", 1000)
    assert recording.value("SELECT count(DISTINCT track_id) FROM spans") == 1000
    assert (recording.counts["inner"], recording.diagnostics) == (1000, {})
    assert path.stat().st_size < 1000 * 1024


def test_a_host_that_closes_all_descriptors(hazards, record, tmp_path):
    recording = record(hazards, "daemon_like", 20_000, tmp_path / "own")
    assert (recording.counts["step"], recording.diagnostics) == (20_001, {})


def test_spans_in_signal_handlers_are_kept_or_counted(hazards, record):
    recording = record(hazards, "signals")
    steps, handled = map(int, recording.stdout.split())
    assert set(recording.diagnostics) <= {"dropped_in_signal_handler"}
    dropped = sum(each.count for each in recording.diagnostics.values())
    counts = recording.counts
    assert (counts["inner"], counts.get("handler", 0) + dropped) == (steps, handled)


def count_records(recording):
    """A step is five: two begins, two ends and a counter."""
    kept = recording.value(
        """SELECT (SELECT count(*) + count(dur) FROM spans) + (SELECT count(*) FROM counters)"""
    )
    return kept + recording.diagnostics["records_dropped"].count


@pytest.mark.parametrize("limit", [0, 20_000, 1_000_000])
def test_a_file_that_cannot_grow_counts_its_losses_and_recovers(hazards, record, limit):
    recording = record(hazards, "squeezed", 100_000, limit)
    assert recording.stderr.count("\n") == 1
    assert "File too large" in recording.stderr
    assert count_records(recording) == pytest.approx(2 + 5 * 100_000 + 2 * 100_000, abs=10)
    assert recording.counts["later"] > 90_000
    assert recording.value("SELECT count(*) FROM losses") > 0


def test_a_full_disk_does_not_harm_the_host(hazards, tmp_path):
    isolated = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size=1m none {tmp_path}/disk"
    (tmp_path / "disk").mkdir()
    if subprocess.run([*isolated, mount], capture_output=True).returncode:
        pytest.skip("this user may not mount a small file system")
    script = f"{mount} && {hazards} steps 100000 && cp disk/run.tgr ."
    done = run(*isolated, script, cwd=tmp_path, record="disk/run.tgr")
    assert "No space left on device" in done.stderr
    recording = Recording(tmp_path / "run.tgr")
    assert count_records(recording) == pytest.approx(2 + 5 * 100_000, abs=10)
    assert recording.value("SELECT max(value) FROM counters") == 99_999
    assert set(recording.diagnostics) <= {"records_dropped", "end_lost"}


def test_a_ring_keeps_the_end_and_the_spans_around_it(hazards, record, path):
    recording = record(hazards, "steps", 300_000, ring="1MB")
    assert path.stat().st_size < 1.1 * 2**20
    ((first, last, count),) = recording.rows(NUMBERS)
    assert (last, count) == (299_999, last - first + 1)
    assert count > 15_000
    assert recording.rows("SELECT name FROM spans WHERE depth = 0 AND dur > 0") == [("all",)]
    assert set(recording.diagnostics) == {"ring_overwritten"}
    assert recording.column("SELECT count FROM losses") == [None]


def test_a_small_ring_keeps_a_deep_stack_whole(hazards, record):
    recording = record(hazards, "deep", 100_000, ring="256KB")
    assert recording.column("SELECT DISTINCT depth FROM spans WHERE name = 'step'") == [501]
    assert recording.value("SELECT count(dur) FROM spans WHERE name = 'level'") == 500


def test_a_host_without_memory_counts_what_it_drops(hazards, record):
    diagnostics = record(hazards, "without_memory", 10).diagnostics
    assert diagnostics["records_dropped"].count == 1 + 3 * 10
    assert "no memory" in diagnostics["empty_recording"].message


@pytest.mark.parametrize("ring", ["0", "1MB"])
def test_snapshots_by_call_and_by_slow_span(hazards, record, tmp_path, ring):
    asked = tmp_path / "new" / "asked.tgr"
    record(hazards, "snapshots", 100_000, asked, ring=ring, snapshot_slower_than="sl*=10ms")
    assert [each.name for each in tmp_path.glob("run.snap*")] == ["run.snapshot-1.tgr"]
    for path, top in ((asked, ["all"]), (tmp_path / "run.snapshot-1.tgr", ["all", "slow"])):
        snapshot = Recording(path)
        ((first, last, count),) = snapshot.rows(NUMBERS)
        assert (last, count, first > 0) == (99_999, last - first + 1, ring != "0")
        assert snapshot.column("SELECT name FROM spans WHERE depth = 1 ORDER BY ts") == top


def test_snapshot_by_signal(hazards, path):
    with start(hazards, "stepwise", 5, 5, record=path, snapshot_signal="USR2") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGUSR2)
        process.communicate(b"\n\n")
    assert process.returncode == 0
    assert Recording(path.with_name("run.snapshot-1.tgr")).counts["step"] == 5
    assert Recording(path).counts["step"] == 10
