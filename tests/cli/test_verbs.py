import csv
import io
import json
import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from http_client import Client
from support import TRACEGLASS, event, run, span, write

import traceglass as tg

HOSTILE = '=cmd|" [bold]x[/] \x1b]0;title\x07,\x9b\n<b>'


@pytest.fixture
def trace(tmp_path):
    events = [
        span("outer", 1_750_000_000_000_000, 10, args={"n": [1]}),
        span(HOSTILE, 1_750_000_000_000_001, 2),
    ]
    return write(tmp_path / "trace.json", events)


def on_terminal(*arguments, feed=lambda stdin, terminal: None):
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(
        [TRACEGLASS, *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "200"},
    ) as process:
        os.close(theirs)
        feed(process.stdin, ours)
        process.stdin.close()
        with suppress(OSError):
            while piece := os.read(ours, 65536):
                shown += piece
    os.close(ours)
    assert process.returncode == 0, shown
    return shown.decode()


def test_version_and_help():
    assert run("--version").stdout == f"traceglass {tg.__version__}\n"
    overview = run("--help").stdout
    for verb in ("demo", "import", "query", "summary", "view"):
        assert verb in overview
        text = run(verb, "--help").stdout
        assert all(
            flag in text
            for flag in (f"traceglass {verb} ", "--start", "--end", "--track", "--threads")
        )


def test_importing_the_package_loads_nothing_heavy():
    code = (
        "import sys, traceglass; print(*sorted({'duckdb', 'pyarrow', 'numpy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]) == b"\n"


def test_query_as_json_is_exact(trace):
    sql = """SELECT sum(ts) * 100 AS total, list(depth ORDER BY ts) AS depths,
             first(args ORDER BY ts) AS args, 0.5::DECIMAL(3, 3) AS fixed,
             {'a': ['-inf'::DOUBLE, -1], 'b': ',NaN'} AS nested,
             min(name) AS name, NULL AS name, 'nan'::DOUBLE AS odd, 0.5 AS half FROM spans"""
    assert json.loads(run("query", trace, sql, "--format", "json").stdout) == [
        {
            "total": 350_000_000_000_000_100_000,
            "depths": [0, 1],
            "args": {"n": [1]},
            "name": HOSTILE,
            "name_1": None,
            "fixed": 0.5,
            "nested": {"a": [None, -1], "b": ",NaN"},
            "odd": None,
            "half": 0.5,
        }
    ]
    assert json.loads(run("query", trace, "FROM flows", "--format", "json").stdout) == []


@pytest.mark.parametrize("output_format", ["json", "csv"])
def test_long_results_keep_their_order(trace, output_format):
    text = run(
        "query",
        trace,
        "SELECT range AS n FROM range(200000) ORDER BY n DESC",
        "--format",
        output_format,
    ).stdout
    records = json.loads(text) if output_format == "json" else csv.DictReader(io.StringIO(text))
    assert [int(record["n"]) for record in records] == list(reversed(range(200_000)))


def test_csv_keeps_text_from_becoming_a_formula(trace):
    text = run(
        "query", trace, 'SELECT name AS "=a", -dur AS b FROM spans ORDER BY ts', "--format", "csv"
    ).stdout
    assert list(csv.reader(io.StringIO(text))) == [
        ["'=a", "b"],
        ["outer", "-10000"],
        [f"'{HOSTILE}", "-2000"],
    ]
    summary = run("summary", trace, "--format", "csv").stdout
    assert [row[0] for row in csv.reader(io.StringIO(summary))] == ["name", "outer", f"'{HOSTILE}"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["summary"],
        ["query", "SELECT name FROM spans"],
        ["query", "SELECT name FROM spans", "--format", "csv"],
        ["query", "SELECT name FROM spans", "--format", "json"],
    ],
)
def test_names_cannot_drive_the_terminal(trace, arguments):
    shown = on_terminal(arguments[0], trace, *arguments[1:])
    assert "[bold]x[/]" in shown
    assert not any(sequence in shown for sequence in ("\x1b]", "\x07", "\x9b"))


def test_long_work_shows_progress_on_a_terminal():
    def feed_until_progress_shows(stdin, terminal):
        for _ in range(600):
            stdin.write((json.dumps(span("a", 1, 1)).encode() + b"\n") * 2000)
            stdin.flush()
            if select.select([terminal], [], [], 0.05)[0]:
                return

    assert "Reading standard input" in on_terminal("summary", "-", feed=feed_until_progress_shows)


def test_warnings_go_to_stderr_and_leave_the_status_alone(tmp_path):
    path = write(
        tmp_path / "cut.json", '{"traceEvents":[' + json.dumps(event("B", "serve")) + ',{"ph'
    )
    done = run("summary", path, "--format", "json")
    assert json.loads(done.stdout)["counts"]["unfinished"] == 1
    assert done.stderr.startswith("warning: cut.json: The file is cut short")
    assert "cut short" in run("summary", path).stdout


def test_import_names_its_store_and_replaces_one_only_when_told(trace, tmp_path):
    run("import", trace, cwd=tmp_path)
    assert "replace it" in run("import", trace, cwd=tmp_path, status=2).stderr
    run(
        "import",
        "trace.tg",
        "--start",
        "-5us",
        "--offset",
        "trace.json=-1s",
        "--force",
        cwd=tmp_path,
    )
    assert run(
        "query", tmp_path / "trace.tg", "SELECT name, ts FROM spans", "--format", "csv"
    ).stdout.split() == [
        "name,ts",
        "outer,1749999999000000000",
    ]
    assert "not a store" in run("import", trace, "-o", tmp_path, "--force", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["summary", "missing.json"], "missing.json: No such file"),
        (["summary", ""], "is empty"),
        (["summary"], "at least one trace"),
        (["query", "trace.json"], "then the SQL"),
        (["query", "trace.json", "SELECT nope", "--format", "csv"], "nope"),
        (["summary", "trace.json", "--format", "xml"], "xml"),
        (["summary", "trace.json", "--strat", "1s"], "--strat"),
        (["summary", "trace.json", "--offset", "1s"], "names no source"),
        (["veiw", "trace.json"], "view"),
        (["demo", "nothing"], "chrome"),
    ],
)
def test_mistakes_exit_with_2_and_say_why(trace, arguments, message):
    done = run(*arguments, status=2, cwd=trace.parent)
    assert message in done.stderr and done.stdout == ""


def test_ctrl_c_stops_a_result_that_is_being_printed(trace):
    sql = "SELECT range FROM range(10000000000000) WHERE range < 500000 OR hash(range) = 1"
    command = [TRACEGLASS, "query", trace, sql, "--format", "csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1] == b"traceglass: interrupted\n"
        finally:
            process.kill()
    assert process.returncode == 130


@pytest.mark.parametrize("output_format", ["csv", "table"])
def test_a_closed_pipe_is_no_error(trace, output_format):
    command = [TRACEGLASS, "query", trace, "FROM range(5000000)", "--format", output_format]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("arguments", [["view", "trace.json"], ["demo", "chrome"]])
def test_serving_prints_its_address_and_stops_on_ctrl_c(trace, arguments):
    command = [TRACEGLASS, *arguments, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=trace.parent) as process:
        try:
            assert Client(process.stdout.readline().strip()).get("trace")["counts"]["spans"] >= 2
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def test_doctor_says_how_to_get_what_is_missing(tmp_path):
    def compiler_check(path):
        done = run("doctor", "--format", "json", env=os.environ | {"PATH": path, "CXX": ""})
        return next(c for c in json.loads(done.stdout)["checks"] if "C++" in c["part"])

    assert compiler_check(os.environ["PATH"])["ok"]
    assert not (missing := compiler_check(str(tmp_path)))["ok"]
    assert "apt install" in missing["advice"]
