import gzip
import json
import math
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import problems, rows, write

import traceglass as tg
from easy_profiler.prof import NUMBER_CODES, STRING, VALUE, VERSIONS, Prof, game, sized
from traceglass.demos import make_demo


@pytest.fixture
def saved(tmp_path):
    return lambda prof: write(tmp_path / "trace", bytes(prof))


@pytest.mark.parametrize("version", VERSIONS)
def test_every_version(saved, version):
    with tg.open(saved(game(version))) as trace:
        assert trace.diagnostics == []
        assert trace.query("""
            SELECT t.tid, t.name, s.name, depth, count(*), sum(self_dur), color, file, line
            FROM spans s JOIN tracks t ON t.id = track_id GROUP BY ALL ORDER BY line""").rows() == [
            (1, "Main", "Update", 1, 3, 60, 0xFF2196F3, "game.cpp", 10),
            (1, "Main", "Draw", 1, 3, 120, 0xFFFFECB3, "game.cpp", 12),
            (1, "Main", "Frame", 0, 3, 90, 0xFFFFECB3, "game.cpp", 13),
            (3, None, "Load forest", 0, 1, 200, 0xFFFFECB3, "game.cpp", 14),
        ]
        assert trace.query("SELECT DISTINCT name FROM events").rows() == [("Checkpoint",)]
        assert trace.query("""
            SELECT tid, pid, ts, dur, target, target_tid, reason
            FROM context_switches JOIN tracks t ON t.id = track_id""").rows() == [
            (1, 77 if version > (1, 0, 0) else 0, 1042, 8, "kworker", 9, None)
        ]


@pytest.mark.parametrize("rate", [10_000_000, 10**9, 2_596_052_000, 3])
def test_ticks_become_exact_nanoseconds(saved, rate):
    prof, begin = Prof(rate=rate), rate * 1_700_000_000 + 1
    prof.thread().block("a", begin, begin + 7 * rate)
    ((ts, dur),) = rows(saved(prof), "SELECT ts, dur FROM spans")
    assert abs(ts - begin * 10**9 // rate) <= 1
    assert abs(dur - 7 * 10**9) <= 1


def test_every_type_of_value(saved):
    numbers = [True, 120, -128, 255, -(2**15), 2**16 - 1, -(2**31), 2**32 - 1, -5, 6, 1.5, -0.1]
    main = (prof := Prof()).thread()
    for type, number in enumerate(numbers):
        main.value(f"one {type}", type, type, number).value(
            f"many {type}", type, type, [number] * 2
        )
    main.value("ended", 20, STRING, "naïve 🙂\0".encode()).value("bare", 21, STRING, b'"<b>\xff')
    main.value("huge", 22, 9, 2**64 - 1).value("odd", 23, 11, math.inf).value("none", 24, 6, [])
    with tg.open(saved(prof)) as trace:
        counters = trace.query("SELECT value FROM counters ORDER BY ts").rows()
        events = trace.query("SELECT args::TEXT FROM events WHERE category = 'value' ORDER BY ts")
        assert len(numbers) == len(NUMBER_CODES)
        assert [value for (value,) in counters] == [*numbers, 2.0**64]
        assert [json.loads(args)["value"] for (args,) in events.rows()] == [
            *([number] * 2 for number in numbers),
            *("naïve 🙂", '"<b>\ufffd', 2**64 - 1, "Infinity", []),
        ]
        assert problems(trace) == {}


def test_series_of_one_name_stay_apart(saved):
    main = (prof := Prof()).thread()
    for ts in range(1003):
        main.value("health", ts, 6, ts, series=ts % 1002)
    prof.thread(2).value("health", 2000, 6, 0, series=1)
    sql = (
        "SELECT c.name, count(*), tid FROM counters c JOIN tracks t ON t.id = track_id GROUP BY ALL"
    )
    series = {name: rest for name, *rest in rows(saved(prof), sql)}
    assert len(series) == 1001
    assert [series[f"health{n}"] for n in ("", " #2", " #other")] == [[2, 1], [2, None], [2, 1]]


def test_macros_that_share_a_descriptor_keep_their_kinds(saved):
    main = (prof := Prof()).thread()
    prof.site("block first")
    prof.site("value first", kind=VALUE)
    main.value("block first", 5, 6, 42).block("value first", 10, 20)
    path = saved(prof)
    assert rows(path, "SELECT name, value FROM counters") == [("block first", 42)]
    assert rows(path, "SELECT name, dur FROM spans") == [("value first", 10)]


def test_bookmarks(saved):
    prof = game()
    prof.rate, prof.bookmarks = 2 * 10**9, [(510, 0xFFFF0000, "slow <here>"), (520, 0xFF00FF00, "")]
    assert rows(saved(prof), "SELECT ts, color, name FROM bookmarks ORDER BY ts") == prof.bookmarks


def test_nesting_has_no_limit(saved):
    main = (prof := Prof()).thread()
    for depth in reversed(range(3000)):
        main.block("recurse", depth, 10_000 - depth)
    assert rows(saved(prof), "SELECT max(depth), sum(self_dur) FROM spans") == [(2999, 10_000)]


def test_the_order_of_records_settles_what_a_coarse_clock_leaves_open(saved):
    main = (prof := Prof(rate=10**7)).thread()
    main.block("inner", 1, 5).block("outer", 1, 5).block("brief", 9, 9).block("frame", 1, 9)
    main.block("next", 9, 12)
    sql = "SELECT s.name, p.name FROM spans s LEFT JOIN spans p ON p.id = s.parent_id"
    parents = {"inner": "outer", "outer": "frame", "brief": "frame", "frame": None, "next": None}
    assert dict(rows(saved(prof), sql)) == parents


def test_records_from_before_the_last_enable(saved):
    prof = Prof(begin=100)
    prof.thread().block("old", 10, 20).block("around", 5, 150)
    prof.thread(2).block("straddling", 90, 120)
    with tg.open(saved(prof)) as trace:
        found = trace.query("SELECT name, ts, depth FROM spans ORDER BY ts").rows()
        assert found == [("around", 5, 0), ("old", 10, 1), ("straddling", 100, 0)]
        assert {each.code for each in trace.diagnostics} == {"earlier_capture", "start_moved"}


def test_empty_slots_take_an_index(saved):
    prof = Prof(names=[None], descriptors=[sized(b"")])
    prof.thread().block("a", 1, 2).record(0, 3, 4)
    with tg.open(saved(prof)) as trace:
        assert trace.query("SELECT name FROM spans").rows() == [("a",), ("unknown site 0",)]
        assert problems(trace) == {"undefined_site": 1}


def test_a_large_compressed_file_is_read_in_pieces(saved):
    content = bytes(game(frames=60_000))
    sql = "SELECT count(*), sum(self_dur), (SELECT count(*) FROM diagnostics) FROM spans"
    assert rows(saved(gzip.compress(content, 1)), sql) == [(180_001, 60_000 * 90 + 200, 0)]


def test_it_opens_beside_a_recording(saved, tmp_path):
    with tg.record(recording := tmp_path / "run.tgr"), tg.span("ours"):
        pass
    for paths in [(saved(game()), recording), (recording, saved(game()))]:
        with tg.open(*paths) as trace:
            found = trace.query("SELECT ts, dur, target, reason, target_tid FROM context_switches")
            assert found.rows() == [(1042, 8, "kworker", None, 9)]


def test_the_demo(tmp_path):
    with tg.open(make_demo("easy_profiler", tmp_path)) as trace:
        assert trace.diagnostics == []
        slowest = "SELECT arg_max(ts, dur) FROM spans WHERE name = 'Frame'"
        assert trace.query(slowest).rows() == trace.query("SELECT ts FROM bookmarks").rows()


EVERYTHING = "SELECT ts, dur, name FROM spans UNION ALL SELECT ts, NULL, name FROM events"


def read(path):
    with tg.open(path) as trace:
        return set(trace.query(EVERYTHING).rows()), problems(trace)


@pytest.mark.parametrize("version", [(1, 2, 0), (2, 1, 0)])
def test_a_wrong_count_loses_nothing(saved, version):
    whole, _ = read(saved(prof := game(version)))
    for counts in [(3, None), (None, 5), (None, 0), (None, 2**32 - 1)]:
        prof.count, prof.threads[0].count = counts
        assert read(saved(prof)) == (whole, {"wrong_count": 1}), counts


@settings(max_examples=40)
@given(st.sampled_from(VERSIONS), st.data())
def test_a_file_cut_at_any_byte_keeps_its_whole_records(tmp_path_factory, version, data):
    prof = game(version)
    prof.bookmarks = [(1, 2, "note")]
    content = bytes(prof)
    cut = content[: data.draw(st.integers(len(prof.header()), len(content) - 1))]
    found, damage = read(write(tmp_path_factory.mktemp("cut") / "trace", cut))
    kept = [record for thread in prof.threads for record in thread.records if record in cut]
    assert sorted(ts for ts, _, name in found if name != "note") == sorted(
        struct.unpack_from("<Q", record, 2)[0] for record in kept
    )
    assert damage == {"cut_off": 1}


@pytest.mark.parametrize("filler", [b"\0", b"\xff", b"U"])
def test_reading_goes_on_after_a_damaged_stretch(saved, filler):
    prof = game(frames=20)
    whole, _ = read(saved(prof))
    prof.threads[0].records[8:12] = [filler * 23] * 4
    found, damage = read(path := saved(prof))
    assert {ts // 100 for ts, _, _ in whole - found} == {12}
    assert (found < whole, damage) == (True, {"bad_record": 1})
    assert rows(path, "SELECT ts, dur FROM losses") == [(1190, 140)]


def test_records_whose_thread_is_lost_do_not_join_another(saved):
    prof = game()
    content = bytes(prof).replace(bytes(prof.threads[2])[:19], b"\xff" * 19)
    content = content.replace(bytes(prof.threads[1]), b"")
    sql = "SELECT t.name FROM spans s JOIN tracks t ON t.id = track_id WHERE s.name = 'Load forest'"
    assert rows(saved(content), sql) == [("unknown thread",)]


def test_a_damaged_descriptor_costs_only_its_name(saved):
    prof = game()
    prof.descriptors[0] = b"\xff" * len(prof.descriptors[0])
    found, damage = read(saved(prof))
    assert {name for *_, name in found} >= {"unknown site 0", "Draw", "Load forest"}
    assert damage == {"bad_record": 1, "undefined_site": 3}


@settings(max_examples=25)
@given(st.sampled_from(VERSIONS), st.data())
def test_any_changed_bytes_leave_most_of_it(tmp_path_factory, version, data):
    prof = game(version, frames=10)
    content = bytearray(bytes(prof))
    at = data.draw(st.integers(len(prof.header()), len(content) - 4))
    content[at : at + 4] = data.draw(st.binary(min_size=4, max_size=4))
    found, _ = read(write(tmp_path_factory.mktemp("changed") / "trace", bytes(content)))
    assert len(found) >= 38


def test_a_file_with_no_records_says_why(saved):
    assert read(saved(Prof())) == (set(), {"no_records": 1})


def test_bytes_after_the_end_are_reported(saved):
    assert read(saved(bytes(game()) + b"more"))[1] == {"trailing_data": 1}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (bytes(game())[:30], "inside its header"),
        (bytes(Prof((0, 0, 9))), "the oldest that can be read is 0.1.0"),
        (b"Easy\2\1\0\0" + bytes(64), "big-endian"),
    ],
)
def test_what_cannot_be_read_says_why(saved, content, complaint):
    with pytest.raises(tg.InputError, match=complaint) as error:
        tg.open(path := saved(content))
    assert str(path) in str(error.value)
