"""What programs/features.c records, on any compiler and processor, and in any release."""

import json


def check_features(recording):
    assert recording.diagnostics == {}
    assert recording.outline == 'decode .plain load parse .café "x" loop body'
    assert recording.rows("SELECT kind, name FROM tracks ORDER BY ALL") == [
        ("counter", "queue"),
        ("counter", "scalar"),
        ("process", "demo"),
        ("thread", "boss"),
        ("thread", "worker"),
    ]
    assert recording.rows(
        """SELECT name, category, color, args::VARCHAR FROM spans
        WHERE args != '{}' ORDER BY ts"""
    ) == [
        ("decode", "video", 0xFF336699, '{"frame":3}'),
        ("parse", None, 0x80112233, '{"rows":12}'),
        ("body", None, None, '{"tag":"AVX2"}'),
    ]
    assert recording.value("SELECT bool_and(file LIKE '%features.c' AND line > 0) FROM spans")
    assert recording.value("SELECT count(dur) FROM spans") == 7

    events = recording.rows("SELECT name, category, args::VARCHAR FROM events ORDER BY ts")
    typed = {"int": -5, "big": 2**64 - 1, "float": 0.1, "double": 2.5, "text": 'café "x"'}
    assert [(name, category, json.loads(args)) for name, category, args in events] == [
        ("typed", None, typed | {"null": None, "shorts": [-1, 2, 3], "part": "ca"}),
        ("frame", "frame", {}),
        ("frame", "frame", {}),
        ("string", "value", {"value": "hello"}),
        ("array", "value", {"value": [0.5, 1.5]}),
        ("job", None, {}),
    ]
    assert recording.rows("SELECT name, value FROM counters ORDER BY ts") == [
        ("queue", 0),
        ("queue", 1.5),
        ("scalar", 42),
    ]
    assert recording.rows(
        """WITH named AS (SELECT id, name FROM spans UNION ALL SELECT id, name FROM events)
        SELECT f.name, a.name, b.name FROM flows f
        JOIN named a ON a.id = from_id JOIN named b ON b.id = to_id ORDER BY ALL"""
    ) == [("job", "body", "job"), ("job", "loop", "body")]
    parent = "SELECT p.name FROM spans s JOIN spans p ON p.id = s.parent_id WHERE s.name = 'body'"
    assert recording.value(parent) == "loop"
