import csv
import io
import json
import re
from pathlib import Path

import pytest
from support import run, span, write

import traceglass as tg
from gstreamer.simulation import Simulation, element, queue, sink, source
from gstreamer.writers import shark_log, shark_records, write_run

HOSTILE = "=[red]évil\u202e"


@pytest.fixture(scope="module")
def slow():
    return Simulation([source(), queue("q"), element(HOSTILE, 50), sink()], buffers=60)


def test_json_from_standard_input(slow):
    done = run("diagnose", "-", "--format", "json", input=shark_log(shark_records(slow))[:-9])
    result = json.loads(done.stdout)
    worst = result["findings"][0]
    assert set(worst) >= {
        "kind",
        "subject",
        "severity",
        "message",
        "advice",
        "evidence",
        "ts",
        "dur",
    }
    assert (worst["kind"], worst["subject"]) == ("bottleneck", HOSTILE)
    assert [each["code"] for each in result["diagnostics"]] == ["cut_off"]


def test_the_table_shows_damage_beside_the_findings(slow, tmp_path):
    write(write_run(slow, "ctf", tmp_path) / "metadata", "")
    shown = run("diagnose", tmp_path).stdout
    assert "`=[red]évil\\u202e` takes 50" in shown
    assert "Advice: " in shown
    assert "[bad_metadata]" in shown


def test_each_source_is_judged_alone(slow, tmp_path):
    chrome = write(tmp_path / "chrome.json", [span("a", 0, 1)])
    traces = chrome, write_run(slow, "ctf", tmp_path / "ctf"), write_run(slow, "stats", tmp_path)
    shown = run("diagnose", *traces, "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(shown)))
    found = [(row["kind"], row["subject"], row["source_id"]) for row in rows]
    assert found[:2] == [("bottleneck", f"'{HOSTILE}", source) for source in "12"]
    assert [each for each in found if each[2] == "0"] == [("self_time", "a", "0")]
    assert json.loads(rows[0]["evidence"])["needed_fps"] == 30


def test_the_guides_queries_find_something(slow, tmp_path):
    guide = (Path(__file__).parents[2] / "docs" / "gstreamer.md").read_text()
    queries = re.findall("```sql\n(.*?)```", guide, re.DOTALL)
    assert queries
    with tg.open(write_run(slow, "ctf+dot", tmp_path)) as trace:
        for sql in queries:
            assert len(trace.query(sql)), sql


def test_a_part_of_the_pipeline_is_not_blamed_for_the_rest(slow, tmp_path):
    with tg.open(write_run(slow, "ctf", tmp_path)) as trace:
        assert trace.diagnose(tracks="q")[0].subject == HOSTILE
