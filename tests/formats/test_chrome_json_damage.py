"""Chrome JSON as it is really saved, mangled and cut."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import event, problems, rows, span, write

import traceglass as tg

A, B = json.dumps(span("a", 0, 1)), json.dumps(span("b", 2, 1))
NAMES = "SELECT name FROM spans ORDER BY ts"
PRETTY = json.dumps({"traceEvents": [span("a", 0, 1), span("b", 2, 1)]}, indent=2)


@pytest.mark.parametrize(
    "content",
    [
        f"[{A},{B}",
        f"[{A},\n{{}},\n{B},\n",
        f"[{A},{B},]",
        f"{A}\n{B}\n",
        f"{A},\n{B},\n",
        f"[{A}]\n[{B}]",
        f'{{"traceEvents":[{A}]}}{{"traceEvents":[{B}]}}',
        f'{{"name":"run","ph":"x","ts":3,"traceEvents":[{A},{B}]}}',
        f'{{"note":"{"x" * 100_000}","traceEvents":[{A},{B}]}}',
        "\n" + PRETTY.replace("\n", "\r\n").replace(": ", " : "),
        PRETTY.encode("utf-8-sig"),
        PRETTY.encode("utf-16"),
        b"\xfe\xff" + PRETTY.encode("utf-16-be"),
    ],
    ids=range(13),
)
def test_every_container_reads_alike(tmp_path, content):
    trace = tg.open(write(tmp_path / "trace", content))
    assert (trace.query(NAMES).rows(), trace.diagnostics) == ([("a",), ("b",)], [])


@pytest.mark.parametrize("content", ["[]", "[", '{"traceEvents": []}', "[{}]\n"])
def test_an_empty_trace_is_no_error(tmp_path, content):
    assert rows(write(tmp_path / "trace", content), "SELECT count(*) FROM spans") == [(0,)]


@pytest.mark.parametrize(
    ("written", "name", "code"),
    [
        (rb"lib\model\__main__.py", r"lib\model\__main__.py", "unescaped_backslash"),
        (rb"C:\users", r"C:\users", "unescaped_backslash"),
        (b'open("cfg")', 'open("cfg")', "unescaped_quote"),
        (b"tab\there\x1b", "tab\there\x1b", "control_character"),
        (b"caf\xe9", "caf\ufffd", "invalid_utf8"),
        (rb"half \ud83d", "half \ufffd", "invalid_utf8"),
    ],
)
def test_bad_strings_are_mended(tmp_path, written, name, code):
    broken = json.dumps(span("@", 1, 1, args={"text": "@"})).encode().replace(b"@", written)
    trace = tg.open(write(tmp_path / "trace", b"[%s,%s,%s]" % (A.encode(), broken, B.encode())))
    assert trace.query("SELECT name, args->>'text' FROM spans ORDER BY ts").rows() == [
        ("a", None),
        (name, name),
        ("b", None),
    ]
    assert problems(trace) == {code: 1}


@pytest.mark.parametrize(
    ("between", "code"),
    [
        ('{"ph": "X", "name": "cut', "malformed_event"),
        ('{"ph": "X", "args": {"list": [1, 2], "inner": {"n": 1}}, "ts": }', "malformed_event"),
        ('{"ph":"X","args":' + "[" * 300 + "]" * 300 + "}", "malformed_event"),
        ("[12:00:01] \x1b[33mWARN\x1b[0m cache {hot} is full [3]", "foreign_text"),
        ("\0" * 100, "foreign_text"),
    ],
    ids=range(5),
)
def test_damage_between_events_costs_no_other(tmp_path, between, code):
    text = f'{{"traceEvents":[\n{A},\n{between}\n{B}\n], "after": 1}}'
    trace = tg.open(write(tmp_path / "trace", text))
    assert trace.query(NAMES).rows() == [("a",), ("b",)]
    assert trace.query("SELECT key FROM metadata").rows() == [("after",)]
    assert problems(trace) == {code: 1}
    assert f"at byte {text.index(between)}" in trace.diagnostics[0].message


def test_log_lines_around_the_trace_are_skipped(tmp_path):
    trace = tg.open(write(tmp_path / "trace", f"[INFO] starting {{1}}\n{PRETTY}\n[INFO] done\n"))
    assert (trace.query(NAMES).rows(), problems(trace)) == ([("a",), ("b",)], {"foreign_text": 2})


def test_a_cut_at_any_byte_keeps_the_whole_events(tmp_path):
    events = [json.dumps(span(f"é\n{i}", i, 0.5, args={"k": [1.5, {"é": None}]})) for i in range(2)]
    text = f'{{"traceEvents":[{", ".join(events)}],"unit":"ns"}}'
    for size in range(text.index("[") + 1, len(text), 2):
        with tg.open(write(tmp_path / f"{size}", text[:size])) as trace:
            whole = sum(each in text[:size] for each in events)
            assert trace.query("SELECT count(*) FROM spans").rows() == [(whole,)], text[:size]
            assert problems(trace) == {"cut_off": 1}, text[:size]


def test_random_damage_never_breaks_the_tables(tmp_path):
    events = [
        event(phase, "n", ts, id=1, dur=2, sf=1, args={"a": [1, "é\\"], "b": {"c": 1.5e3}})
        for ts, phase in enumerate("XBiCEbnesXfMP" * 3)
    ]
    clean = json.dumps({"traceEvents": events, "stackFrames": {"1": {"name": "f"}}}).encode()
    rng = random.Random(5)
    for attempt in range(40):
        data = bytearray(clean)
        for _ in range(12):
            at = rng.randrange(20, len(data))
            data[at : at + rng.randrange(4)] = rng.choice(
                [*(bytes([c]) for c in b'"\\{}[],:\xff\0'), b""]
            )
        ((count, valid),) = rows(
            write(tmp_path / f"{attempt}", bytes(data)),
            "SELECT count(*), bool_and(json_valid(args) AND coalesce(self_dur, 0) >= 0) FROM spans",
        )
        assert 0 < count <= 12 and valid


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=40)
@given(st.text(), st.dictionaries(st.text(), VALUES, max_size=3), st.booleans(), st.booleans())
def test_any_name_and_arguments_come_back(tmp_path_factory, name, args, is_ascii, is_indented):
    text = json.dumps(
        [span(name, 0, 1, args=args)], ensure_ascii=is_ascii, indent=is_indented or None
    )
    with tg.open(write(tmp_path_factory.mktemp("any") / "trace", text)) as trace:
        ((read_name, read_args),) = trace.query("SELECT name, args FROM spans").rows()
        assert (read_name, json.loads(read_args), trace.diagnostics) == (name, args, [])
