import gzip
import random
import struct

import pytest

import traceglass
from recorder.expected import check_features
from recorder.toolchain import ROOT, Recording, run, start

FIXTURE = ROOT / "tests" / "fixtures" / "recording-v1" / "features.tgr"
SPANS = "SELECT name, ts, dur, depth FROM spans ORDER BY ts"


def test_version_1_stays_readable():
    check_features(Recording(FIXTURE))


def test_a_newer_version_is_refused_with_advice(path):
    content = FIXTURE.read_bytes()
    path.write_bytes(content[:8] + struct.pack("<I", 2) + content[12:])
    with pytest.raises(traceglass.InputError, match=r"run\.tgr: at byte 8: .* upgrade traceglass"):
        traceglass.open(path)


def test_unknown_blocks_are_skipped(path):
    content = FIXTURE.read_bytes()
    (mark,) = struct.unpack_from("<Q", content, 16)
    block = struct.pack("<QII32xQQ", mark, 99, 1, 0, mark ^ (2**64 - 1) ^ 1)
    path.write_bytes(gzip.compress(content[:64] + block + content[64:]))
    recording = Recording(path)
    assert recording.outline == Recording(FIXTURE).outline
    assert set(recording.diagnostics) == {"unknown_block"}


@pytest.mark.parametrize("ring", ["0", "64MB"])
def test_following_gives_the_same_spans_as_reading_at_the_end(build, path, ring):
    counts = [0, 1, 3, 30_000, 2, 0, 50_000]
    with start(build("hazards.c"), "stepwise", *counts, record=path, ring=ring) as process:
        process.stdout.readline()
        followed = Recording(path, follow=True)
        for done in range(1, len(counts) + 1):
            assert followed.trace.refresh()
            assert followed.counts.get("step", 0) == sum(counts[:done])
            unfinished = followed.column("SELECT name FROM spans WHERE dur IS NULL ORDER BY ts")
            assert unfinished == ["all", "waiting"]
            process.stdin.write(b"\n")
            process.stdout.readline()
    assert not followed.trace.refresh()
    assert followed.rows(SPANS) == Recording(path).rows(SPANS)
    assert followed.diagnostics == {}


def test_following_a_program_at_full_speed(build, path):
    with start(build("hazards.c"), "stepwise", 1, 400_000, record=path) as process:
        process.stdout.readline()
        followed = Recording(path, follow=True)
        process.stdin.write(b"\n\n")
        while followed.trace.refresh():
            pass
    assert followed.counts == {"all": 1, "waiting": 2, "step": 400_001, "inner": 400_001}
    assert followed.diagnostics == {}


def test_provisional_spans_reach_a_crash_but_no_follower(build, path):
    with start(build("tracer.c"), "provisional", record=path) as process:
        process.stdout.readline()
        followed = Recording(path, follow=True)
        assert followed.counts == {"outer": 1, "long": 5000}
        process.communicate(b"\n")
    followed.trace.refresh()
    for recording in (followed, Recording(path)):
        assert recording.counts == {"outer": 1, "long": 5000, "stuck": 1, "deeper": 1}
        assert recording.value("SELECT args->>'skipped' FROM spans WHERE name = 'outer'") == "10000"


def test_any_prefix_of_a_snapshot_is_readable(build, path, tmp_path):
    whole = tmp_path / "whole.tgr"
    run(build("hazards.c"), "snapshots", 3000, whole, record=path)
    content, counts = whole.read_bytes(), []
    for size in sorted(random.Random(1).sample(range(1001, len(content), 2), 8)):
        path.write_bytes(content[:size])
        recording = Recording(path)
        assert set(recording.diagnostics) == {"cut_off", "unfinished_spans"}
        numbers = recording.column("SELECT value FROM counters ORDER BY ts")
        assert numbers == list(range(len(numbers)))
        counts.append(len(numbers))
    assert counts == sorted(set(counts))


def test_a_damaged_block_costs_only_itself(build, path):
    run(build("hazards.c"), "steps", 50_000, record=path)
    content = bytearray(path.read_bytes())
    content[content.rindex(content[16:24])] ^= 1
    path.write_bytes(content)
    recording = Recording(path)
    assert {"bad_block", "missing_records"} <= set(recording.diagnostics)
    assert recording.rows("SELECT min(value), max(value) FROM counters") == [(0, 49_999)]
    assert recording.column("SELECT name FROM spans WHERE depth = 0 AND dur > 0") == ["all"]
    assert recording.value("SELECT count(*) FROM losses") == 1


@pytest.mark.parametrize("seed", range(25))
def test_random_damage_never_breaks_the_reader(path, seed):
    chance, content = random.Random(seed), bytearray(FIXTURE.read_bytes())
    used = [at for at in range(64, len(content) - 8, 8) if any(content[at : at + 8])]
    for at in chance.sample(used, 6):
        content[at + chance.randrange(8)] = chance.choice([0, 1, 0x7F, 0xFF, chance.randrange(256)])
    path.write_bytes(content)
    recording = Recording(path)
    assert recording.counts or recording.diagnostics
    assert recording.value("SELECT count(*) FROM events WHERE NOT json_valid(args)") == 0
