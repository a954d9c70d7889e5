"""Plugins and chosen plots, on the command line and behind the server."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from http_client import Client
from support import TRACEGLASS, event, run, write

import traceglass as tg
from traceglass.plots import EventPlot

HEAD = "import os, signal, time\nfrom traceglass.plots import *\n"
EVENTS = [
    event("i", "ns::send(a, b)", 1, args={"job": 1, "size": 5}),
    event("i", "ns::send(a, b)", 2, args={"job": 2, "size": 9}),
    event("i", "done", 5, args={"job": 1}),
    event("i", "done", 9, args={"job": 2}),
]


@pytest.fixture
def trace(tmp_path):
    return write(tmp_path / "trace.json", EVENTS)


def plotted(*arguments, status=0, **environment):
    done = run("plot", *arguments, "--format", "json", status=status, env=os.environ | environment)
    return {plot["name"]: plot for plot in json.loads(done.stdout)["plots"]}


def values(plot):
    return [hit["value"] for hit in plot["hits"]]


def until(find):
    deadline = time.monotonic() + 100
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def settled(client):
    """The server's plots, once none is being prepared."""

    def reply():
        found = json.loads(client.request("api/plots/list", {}).body)
        return not found["busy"] and found

    return until(reply)["plots"]


def listed(client):
    return {plot["name"]: plot["error"] for plot in settled(client)}


def test_plots_without_code(trace):
    send = "ns::send(a, b)"
    most, least, latency = plotted(
        *(trace, "--plot-max", f"{send}:size", "--plot-min", f"{send}:size", "--bins", 1),
        *("--plot-latency", f"{send}:job,done:job"),
    ).values()
    assert (values(most), values(least), values(latency)) == ([9], [5], [7000])
    # The zoom leaves out A, and the pair stays.
    zoomed = plotted(trace, "--plot-latency", f"{send}:job,done:job", "--start", "6us")
    assert [values(plot) for plot in zoomed.values()] == [[7000]]
    assert "7.00 µs" in run("plot", trace, "--plot-latency", f"{send}:job,done:job").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--plot-max", "done"], "write EVENT:FIELD"),
        (["--plugin", "nowhere.py"], "nowhere.py: there is no such file"),
        ([], "no built-in plot suits this trace"),
    ],
)
def test_bad_options(trace, arguments, message):
    assert message in run("plot", trace, *arguments, status=2).stderr


def test_each_plot_fails_alone(trace, tmp_path):
    plugin = f"""{HEAD}
print("chatter")
def hang(job):
    time.sleep(1000)
good = MaxPlot("good", Events("done", lambda job: job > 1), "job", shape=lambda hit: Mark())
others = [
    EventPlot("raises", "done", shape=lambda hit: 1 / 0),
    EventPlot("hangs", Events("done", hang)),
    EventPlot("crashes", "done", shape=lambda hit: os.kill(os.getpid(), signal.SIGKILL)),
    EventPlot("bad SQL", Events("done", "jobs > 1")),
]"""
    files = {"many": plugin, "typo": "plot = (", "exits": "import os; os._exit(3)", "none": ""}
    options = [
        a for n, text in files.items() for a in ("--plugin", write(tmp_path / f"{n}.py", text))
    ]
    plots = plotted(trace, *options, status=2, TRACEGLASS_PLUGIN_SECONDS="4")
    assert values(plots.pop("good")) == [2]
    expected = {
        "raises": "ZeroDivisionError: division by zero (many.py, line 9)",
        "hangs": "no answer in 4 s",
        "crashes": "crashed: Killed",
        "bad SQL": "field 'jobs'",
        "typo.py": "SyntaxError",
        "exits.py": "exit status 3",
        "none.py": "makes no plot",
    }
    assert plots.keys() == expected.keys()
    for name, message in expected.items():
        assert message in plots[name]["error"]


def test_an_installed_plugin_shows_where_it_applies(trace, tmp_path):
    source = f"{HEAD}a = MaxPlot('jobs', 'done', 'job')\nb = EventPlot('other', 'kmalloc')"
    write(tmp_path / "job_plots.py", source)
    (metadata := tmp_path / "job_plots-1.dist-info").mkdir()
    write(metadata / "METADATA", "Name: job-plots\n")
    write(metadata / "entry_points.txt", "[traceglass.plots]\njobs = job_plots\n")
    plots = plotted(trace, PYTHONPATH=str(tmp_path))
    assert {name: values(plot) for name, plot in plots.items()} == {"jobs": [1, 2]}


def test_reloading(trace, tmp_path):
    helper = write(tmp_path / "names.py", "NAME = 'first'")
    source = f"{HEAD}from names import NAME\nplot = EventPlot(NAME, 'done')"
    plugin = write(tmp_path / "plugin.py", source)
    with tg.open(trace) as opened:
        client = Client(opened.view(port=0, browser=False, plots=[plugin]).url)
        assert listed(client) == {"first": None}
        write(helper, "NAME = (")
        assert "SyntaxError" in listed(client)["plugin.py"]
        write(helper, "NAME = 'second'")
        assert listed(client) == {"second": None}
        write(plugin, "while True: pass")
        assert json.loads(client.request("api/plots/list", {}).body)["busy"]
        write(plugin, source.replace("(NAME", "('third'"))
        assert listed(client) == {"third": None}


@pytest.mark.parametrize("ending", ["time.sleep(1000)", "os._exit(1)"])
def test_no_process_of_a_plugin_is_left(trace, tmp_path, ending):
    """Neither if it hangs and the server is killed, nor if it crashes."""
    note = tmp_path / "pids"
    source = f"""{HEAD}import pathlib, subprocess
signal.signal(signal.SIGIO, signal.SIG_IGN)
child = subprocess.Popen(["sleep", "1000"], close_fds=False)
pathlib.Path({str(note)!r}).write_text(f"{{os.getpid()}} {{child.pid}}")
{ending}"""
    command = [TRACEGLASS, "plot", trace, "--plugin", write(tmp_path / "plugin.py", source)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as parent:
        pids = until(lambda: note.exists() and note.read_text()).split()
        if "sleep" in ending:
            parent.send_signal(signal.SIGKILL)
        else:
            assert "exit status 1" in parent.stderr.readline()

    def is_gone(pid):
        try:
            return "zombie" in Path(f"/proc/{pid}/status").read_text()
        except OSError:
            return True

    until(lambda: all(map(is_gone, pids)))


def test_plots_made_from_a_set_keep_their_own_functions(trace, tmp_path):
    source = f"""{HEAD}
texts = {{str(n) for n in range(50)}}
plots = [EventPlot(t, "done", shape=lambda hit, t=t: Label(t)) for t in texts][:2]"""
    plots = plotted(trace, "--plugin", write(tmp_path / "plugin.py", source))
    assert [plot["hits"][0]["shapes"][0]["text"] for plot in plots.values()] == list(plots)
    assert len(plots) == 2


def test_a_browser_chooses_events_and_fields_and_nothing_more(trace, tmp_path):
    secret = write(tmp_path / "secret.txt", "1")
    reading = f"(SELECT content::INT FROM read_text('{secret}'))"
    with tg.open(trace) as opened:
        client = Client(opened.view(port=0, browser=False, plots=[EventPlot("given", "done")]).url)

        def add(kind, *words, on=("own",)):
            return client.request("api/plots/add", {"kind": kind, "words": words, "on": on}).status

        assert add("max", "done", "job") == add("max", "done", f'job" + {reading} + "job') == 200
        assert add("plugin", str(secret)) == add("max", "done") == add("max", "done", 1) == 400
        assert add("max", "done", "job", on=["file"]) == 400
        given, good, quoted = listed(client).values()
        assert given is None and good is None and "field" in quoted

        for expression in (f"job = {reading}", f"job IN (FROM '{secret}')", "true); SELECT (1"):
            reply = client.request("api/events/count", {"filter": {"expression": expression}})
            assert reply.status == 400, expression
        view = {"key": "chosen/Max done:job", "tracks": [-1], "start": "5", "end": "5"}
        assert client.request("api/plots/draw", view).status == 400
        client.request("api/plots/remove", {"key": view["key"]})
        assert "Max done:job" not in listed(client)
