import json
import random
import struct
import zlib

import pytest
from support import problems, rows, write

import traceglass as tg

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


class Fixed64(int):
    pass


def varint(value):
    value &= 2**64 - 1
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def message(fields):
    """Encodes {field number: value}. A list repeats the field; a dict is a message."""
    out = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, float | Fixed64):
                out += varint(number << 3 | 1) + struct.pack(
                    "<d" if isinstance(value, float) else "<Q", value
                )
            elif isinstance(value, int):
                out += varint(number << 3) + varint(value)
            else:
                data = message(value) if isinstance(value, dict) else value
                data = data.encode() if isinstance(data, str) else data
                out += varint(number << 3 | 2) + varint(len(data)) + data
    return out


def packets(*each):
    return message({1: [{10: 1} | packet for packet in each]})


def track_event(ts, kind, name=None, track=1, fields=None):
    return {8: ts, 11: {9: kind, 11: track} | ({23: name} if name else {}) | (fields or {})}


THREAD = {60: {1: 1, 4: {1: 10, 2: 11, 5: "main"}}}


@pytest.fixture
def read(tmp_path):
    return lambda content: tg.open(write(tmp_path / "trace", content))


def test_tracks_of_every_kind(read):
    trace = read(
        packets(
            track_event(1, BEGIN, "early"),
            THREAD,
            {60: {1: 2, 3: {1: 10, 6: "app"}}},
            {60: {1: 3, 5: 2, 2: "downloads"}},
            track_event(2, BEGIN, "get", track=3),
            track_event(3, BEGIN, "boot", track=2),
            track_event(4, INSTANT, "tick"),
            track_event(9, END),
        )
    )
    assert trace.query("""
        SELECT s.name, dur, t.kind, t.name, t.pid, p.name FROM spans s
        JOIN tracks t ON t.id = track_id JOIN tracks p ON p.id = t.parent_id ORDER BY ts
    """).rows() == [
        ("early", 8, "thread", "main", 10, "app"),
        ("get", None, "async", "downloads", 10, "app"),
        ("boot", None, "async", "Process events", 10, "app"),
    ]
    assert trace.query("SELECT name, ts FROM events").rows() == [("tick", 4)]


def test_a_thread_described_long_after_its_events_is_one_track(read):
    early = packets(track_event(1, BEGIN, "early"))
    padding = packets({900: bytes(1 << 20)}) * 9
    trace = read(early + padding + packets(THREAD, track_event(5, END)))
    assert trace.query(
        "SELECT dur, kind, tid FROM spans JOIN tracks t ON t.id = track_id"
    ).rows() == [(4, "thread", 11)]
    assert trace.query("SELECT count(*) FROM tracks WHERE kind = 'thread'").rows() == [(1,)]


def test_interned_data_belongs_to_one_sequence_until_it_is_cleared(read):
    def interning(sequence, name):
        data = {1: {1: 1, 2: "cat"}, 2: {1: 1, 2: name}, 4: {1: 1, 2: "a.cc", 4: 7}}
        return {10: sequence, 13: 1, 12: data, 59: {11: {11: 1}}}

    def using(sequence, ts):
        return {10: sequence, 13: 2, 8: ts, 11: {9: INSTANT, 10: 1, 3: 1, 34: 1}}

    trace = read(
        packets(
            THREAD, interning(2, "one"), interning(3, "two"), using(2, 1), using(3, 2),
            interning(2, "three"), using(2, 3), using(4, 4),
        )
    )  # fmt: skip
    assert trace.query("SELECT name, category, file, line FROM events ORDER BY ts").rows() == [
        (name, "cat", "a.cc", 7) for name in ("one", "two", "three")
    ]
    assert problems(trace) == {"missing_state": 1}


def test_annotations_become_arguments(read):
    annotations = [
        {10: "flag", 2: 1},
        {10: "big", 3: 2**64 - 1},
        {10: "negative", 4: -5},
        {10: "real", 5: 0.5},
        {10: "text", 6: b'a"\xff\n'},
        {10: "pointer", 7: 255},
        {10: "json", 9: '{"a": [1, 2]}'},
        {10: "dict", 11: [{10: "list", 12: [{4: 1}, {6: "x"}]}]},
        {1: 1, 17: 1},
    ]
    interned = {12: {3: {1: 1, 2: "key"}, 29: {1: 1, 2: "value"}}}
    trace = read(packets(THREAD, track_event(1, INSTANT, "x", fields={4: annotations}) | interned))
    assert json.loads(trace.query("SELECT args FROM events").rows()[0][0]) == {
        "flag": True,
        "big": 2**64 - 1,
        "negative": -5,
        "real": 0.5,
        "text": 'a"\ufffd\n',
        "pointer": "0xff",
        "json": {"a": [1, 2]},
        "dict": {"list": [1, "x"]},
        "key": "value",
    }


def test_times_are_brought_to_the_primary_clock(read):
    trace = read(
        packets(
            THREAD,
            {6: {2: 3, 1: [{1: 3, 2: 1_000_000}, {1: 6, 2: 5_000_000}]}},
            {13: 1, 59: {58: 64}, 6: {1: [{1: 3, 2: 2_000_123}, {1: 64, 2: 2000, 3: 1, 4: 1000}]}},
            track_event(5, INSTANT, "delta"),
            track_event(7, INSTANT, "delta"),
            track_event(5_000_001, INSTANT, "boot") | {58: 6},
        )
    )
    assert trace.query("SELECT ts FROM events ORDER BY ts").rows() == [
        (1_000_001,),
        (2_005_123,),
        (2_012_123,),
    ]
    assert trace.query("SELECT clock FROM sources").rows() == [("monotonic",)]


def test_counters_and_thread_time(read):
    trace = read(
        packets(
            THREAD,
            {60: {1: 5, 2: "memory", 8: {3: 3, 4: 1024, 5: 1}}},
            {60: {1: 6, 2: "load", 8: {}}},
            {60: {1: 7, 5: 1, 8: {1: 1, 4: 1000, 5: 1}}},
            track_event(1, COUNTER, track=5, fields={30: 2}),
            track_event(2, COUNTER, track=5, fields={30: -1}),
            track_event(3, COUNTER, track=6, fields={44: 0.25}),
            track_event(4, BEGIN, "work", fields={31: 7, 12: 10}),
            track_event(9, END, fields={31: 7, 12: varint(3)}),
        )
    )
    assert trace.query(
        "SELECT c.name, value, unit FROM counters c JOIN tracks ON id = track_id ORDER BY ts"
    ).rows() == [("memory", 2048, "bytes"), ("memory", 1024, "bytes"), ("load", 0.25, None)]
    assert trace.query("SELECT args FROM spans").rows() == [
        ('{"thread_time":10000,"thread_time_end":13000}',)
    ]


def test_flows_pass_on_until_they_are_terminated(read):
    steps = [("a", 47), ("b", 47), ("c", 48), ("d", 47)]
    events = [
        track_event(ts, INSTANT, name, fields={field: Fixed64(9)})
        for ts, (name, field) in enumerate(steps)
    ]
    assert read(packets(THREAD, *events)).query("""
        SELECT a.name || b.name FROM flows JOIN events a ON a.id = from_id
        JOIN events b ON b.id = to_id ORDER BY 1
    """).rows() == [("ab",), ("bc",)]


def test_legacy_events(read):
    def legacy(ts, phase, name, fields):
        return {8: ts, 11: {11: 1, 23: name, 6: {2: ord(phase)} | fields}}

    trace = read(
        packets(
            THREAD,
            legacy(0, "X", "x", {3: 2}),
            legacy(1, "b", "op", {6: 4}),
            legacy(7, "e", "op", {6: 4}),
        )
    )
    assert trace.query(
        "SELECT s.name, dur, kind FROM spans s JOIN tracks t ON t.id = track_id ORDER BY ts"
    ).rows() == [
        ("x", 2000, "thread"),
        ("op", 6, "async"),
    ]


def test_stack_samples_with_and_without_symbols(read):
    def sample(ts, stack=None):
        return {8: ts, 13: 2, 66: {2: 10, 3: 11} | ({4: stack} if stack else {18: 1})}

    def interned(name):
        frames = [{1: 1, 2: 1, 3: 1}, {1: 2, 3: 1, 4: 0x1F00}]
        paths = [{1: 1, 2: "lib"}, {1: 2, 2: "libc.so"}]
        mapping = {1: 1, 7: [1, 2]}
        stacks = [{1: 1, 2: [1, 2]}, {1: 2, 2: bytes([1])}]
        return {13: 1, 12: {5: {1: 1, 2: name}, 6: frames, 7: stacks, 17: paths, 19: mapping}}

    first = (interned("main"), sample(1, 1), sample(2, 2), sample(3), sample(4, 1))
    trace = read(packets(THREAD, *first, interned("other"), sample(5, 2)))
    sql = "SELECT t.name, ts, stack FROM samples JOIN tracks t ON t.id = track_id ORDER BY ts"
    assert trace.query(sql).rows() == [
        ("main", 1, ["main", "libc.so+0x1f00"]),
        ("main", 2, ["main"]),
        ("main", 4, ["main", "libc.so+0x1f00"]),
        ("main", 5, ["other"]),
    ]
    assert problems(trace) == {"bad_sample": 1}


def test_compressed_packets_lost_packets_and_other_sources(read):
    inner = packets(THREAD, track_event(1, INSTANT, "packed"))
    after_loss = track_event(5, INSTANT, "after") | {42: 1}
    trace = read(packets({50: zlib.compress(inner)}, after_loss, {39: b""}, {50: b"junk"}))
    assert trace.query("SELECT name FROM events ORDER BY ts").rows() == [("packed",), ("after",)]
    assert trace.query("SELECT ts, count FROM losses").rows() == [(5, None)]
    assert problems(trace) == {"lost_packets": 1, "skipped_packets": 1, "damaged_packet": 1}


def test_a_cut_at_any_byte_keeps_the_whole_packets(tmp_path):
    each = [packets(THREAD), *(packets(track_event(ts, INSTANT, "tick")) for ts in (1, 2))]
    data, ends = b"".join(each), [sum(map(len, each[: i + 1])) for i in range(3)]
    for size in range(ends[0], len(data)):
        with tg.open(write(tmp_path / f"{size}", data[:size])) as trace:
            assert trace.query("SELECT count(*) FROM events").rows() == [
                (sum(end <= size for end in ends[1:]),)
            ]
            assert problems(trace) == ({} if size in ends else {"cut_off": 1})


def test_reading_goes_on_after_random_damage(tmp_path):
    fields = {4: {10: "n", 4: 1}, 47: Fixed64(1)}
    clean = packets(
        THREAD, *(track_event(ts, 1 + ts % 3, "name", fields=fields) for ts in range(300))
    )
    rng = random.Random(3)
    for attempt in range(25):
        data = bytearray(clean)
        for _ in range(5):
            data[rng.randrange(200, len(data))] = rng.randrange(256)
        ((count, valid),) = rows(
            write(tmp_path / f"{attempt}", bytes(data)),
            "SELECT count(*), bool_and(json_valid(args)) FROM spans",
        )
        assert 80 <= count <= 105 and valid


def test_descriptions_are_kept_and_annotations_that_are_messages_are_counted(read):
    event = track_event(1, INSTANT, "x", track=3, fields={4: {10: "m", 16: ".a.B", 14: {1: 1}}})
    trace = read(packets({60: {1: 3, 2: "disk", 14: "Requests in flight"}}, event))
    assert trace.query("SELECT description FROM tracks").rows() == [("Requests in flight",)]
    assert [each.code for each in trace.diagnostics] == ["typed_arguments_skipped"]
