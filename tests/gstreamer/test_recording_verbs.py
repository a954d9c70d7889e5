"""record --gst, gst-plugin, doctor, top and the demo, with a real GStreamer."""

import json
import shlex
import subprocess
import sys

import pytest
from support import problems, rows, run, write

import traceglass as tg
from gstreamer.hosting import camera, wait_until
from traceglass.demos import make_demo

SLOW = f"{camera(-1)} ! queue name=q max-size-buffers=3 ! identity name=detect sleep-time=150000"
SLOW += " ! fakesink"
SHORT = shlex.split("gst-launch-1.0 -q fakesrc num-buffers=9 ! identity name=it ! fakesink")
COUNT = "SELECT count(*) FROM gst_buffer WHERE element = 'it'"
LOGGING = {"GST_TRACERS": "latency(flags=pipeline+element);stats", "GST_DEBUG": "GST_TRACER:7"}


@pytest.fixture
def environment(host, tmp_path):
    """In which the plugin is not on the path."""
    own = {"GST_REGISTRY": str(tmp_path / "registry"), "XDG_DATA_HOME": str(tmp_path)}
    (tmp_path / "registry").write_bytes((host.folder / "registry").read_bytes())
    return host.environment | own | {"GST_PLUGIN_PATH": ""}


def test_record_leaves_python_calls_off_unless_asked(environment, tmp_path):
    script = [sys.executable, "-c", f"import subprocess; subprocess.run({SHORT})"]
    others = "SELECT count(*) > 0 FROM spans WHERE NOT starts_with(coalesce(category, ''), 'gst.')"
    for options in ([], ["--calls", "--depth", "2"]):
        path = tmp_path / f"{len(options)}.tgr"
        run("record", "--gst", *options, "-o", path, "--", *script, env=environment)
        assert rows(path, f"SELECT ({COUNT}), ({others})") == [(9, bool(options))]


def test_record_passes_its_options_on_and_refuses_bad_ones(environment, tmp_path):
    options = ["--gst-measures", "buffer,proctime", "--gst-filter", "^(it|x){1,2}$"]
    run("record", *options, "-o", tmp_path / "a.tgr", "--", *SHORT, env=environment)
    sql = "SELECT element, count(*), (SELECT count(*) FROM gst_latency) FROM gst_buffer GROUP BY 1"
    assert rows(tmp_path / "a.tgr", sql) == [("it", 9, 0)]
    for option, value, said in [
        ("--gst-measures", "speed", "no measure 'speed'"),
        ("--gst-period", "1us", "give 10ms"),
    ]:
        assert said in run("record", option, value, "--", *SHORT, status=2).stderr


def test_without_a_compiler_it_falls_back_and_says_what_is_missing(environment, tmp_path):
    environment |= {"TRACEGLASS_GST_PLUGIN": "build", "CXX": "no-such-compiler"}
    said = run("record", "--gst", "-o", tmp_path / "a.tgr", "--", *SHORT, env=environment).stderr
    assert "no-such-compiler is missing" in said and "leaves out the time of sources" in said
    assert rows(tmp_path / "a.tgr", COUNT) == [(9,)]
    checks = json.loads(run("doctor", "--format", "json", env=environment).stdout)["checks"]
    (tracer,) = [each for each in checks if each["part"] == "GStreamer tracer"]
    assert not tracer["ok"] and "apt install" in tracer["advice"]


def test_it_is_built_once_and_can_be_installed(environment, tmp_path):
    environment |= {"TRACEGLASS_GST_PLUGIN": "build", "TRACEGLASS_CACHE_DIR": str(tmp_path / "c")}
    compiler = write(tmp_path / "c++", 'exec c++ "$@" -O0')  # several times as quick
    environment["CXX"] = f"sh {compiler}"
    assert "building" in run("gst-plugin", env=environment).stderr
    assert "building" not in run("gst-plugin", "--install", env=environment).stderr
    tracing = {"GST_TRACERS": "traceglass", "TRACEGLASS_RECORD": str(tmp_path / "a.tgr")}
    subprocess.run(SHORT, env=environment | tracing, check=True)
    processes = "SELECT list(name) FROM tracks WHERE kind = 'process'"  # and not the scanner
    assert rows(tmp_path / "a.tgr", f"SELECT ({COUNT}), ({processes})") == [(9, [SHORT[0]])]


def watch(*arguments, **options):
    done = run(
        "top", *arguments, "--updates", "3", "--window", "60s", "--format", "json", **options
    )
    first, *_, last = map(json.loads, done.stdout.splitlines())
    assert last["ended"] is None and last["end"] > first["end"]
    slowest = last["rows"][0]
    assert slowest["element"] == "detect" and slowest["time_ns"] >= 150e6
    assert 0 < slowest["fps"] < 7.5
    return {row["element"]: row for row in last["rows"]}


def test_top_follows_a_recording(host):
    with host.running(SLOW) as (_, path):
        wait_until(path, "SELECT count(*) > 15 FROM gst_buffer WHERE element = 'detect'")
        assert watch(path, "--interval", "300ms")["q"]["level"] in ("2/3", "3/3")
        shown = run("top", path).stdout
    assert "detect" in shown and "busy" in shown and "No frames" not in shown


def test_top_follows_a_growing_log_and_a_pipe(host, tmp_path):
    log = tmp_path / "log"
    with host.running(SLOW, **LOGGING, GST_DEBUG_FILE=str(log)):
        wait_until(log, "SELECT count(*) > 8 FROM gst_buffer WHERE element = 'detect'")
        assert watch(log, "--interval", "300ms")["q"]["wait_ns"] > 0
        with subprocess.Popen(["tail", "-n", "+1", "-f", log], stdout=subprocess.PIPE) as tail:
            try:
                watch("-", "--interval", "500ms", stdin=tail.stdout)
            finally:
                tail.kill()
    assert "nothing is writing" in run("top", log).stdout
    assert "standard input: it starts with" in run("top", "-", input="hello", status=2).stderr


def test_the_demo_without_gstreamer(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with tg.open(make_demo("gstreamer", tmp_path)) as trace:
        assert problems(trace) == {}
        assert "20 of 30 fps; `q_in` before it is full" in trace.diagnose()[0].message
