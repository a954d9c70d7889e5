"""Each `traceglass` command of the manual and of a verb's help is run.

The traces, programs, listeners and the cluster that they name are the test's own, on loopback.
"""

import inspect
import os
import re
import shlex
import sys
from contextlib import closing
from itertools import pairwise, takewhile
from pathlib import Path

import pytest
from cli.verbs import commands, whole_app
from easy_profiler.application import Application
from kernel.test_verbs import FAKE_TRACE_CMD
from kernel.traces import mark, write_dat
from live.hosts import ANY_PORT, Host
from recorder.toolchain import compile_to, environment, need
from support import event, rows, run, span, write

import traceglass as tg
from traceglass.demos._riscv import ELF

ROOT = Path(__file__).parents[2]
ITT_USER = ROOT / "tests/itt/programs/user.c"  # which ends by killing itself
APP = """
import time
import traceglass as tg

def frame():
    with tg.span("Frame"):
        time.sleep(0.005)

frame()
"""
ENDLESS_APP = APP + "while True: frame()"
APPS = {
    "gst": "import os; os.system('gst-launch-1.0 -q fakesrc num-buffers=3 ! identity ! fakesink')",
    "opencv": "import cv2, numpy; cv2.blur(numpy.zeros((9, 9)), (3, 3))",
}
PLACEHOLDER = re.compile(r"…|\.\.\.|\[|\b(DIR|FILE|HOST|NAME|PATH|TRACE|SQL|VERB|BASE|FAMILY)\b")


def commands_in(text):
    text = text.replace("\\\n", " ")
    lines = re.findall(r"^\s*(?:\$ |- run: )?(?:sudo )?(traceglass .*)", _code(text), re.MULTILINE)
    inline = [each for each in re.findall(r"`(traceglass [^`\n]*)`", text) if "." in each]
    for line in dict.fromkeys(lines + inline):
        words = shlex.split(line, comments=True)[1:]
        words = list(takewhile(lambda word: word not in (">", "|", "&&", "&"), words))
        if words[0][0] != "-" and not any(PLACEHOLDER.search(w) and " " not in w for w in words):
            yield words


def _code(text):
    fenced = re.findall(r"```(?:sh|console|yaml|)\n(.*?)```|```\w+\n.*?```", text, re.DOTALL)
    return "\n".join(fenced + re.findall(r"^    traceglass .*", text, re.MULTILINE))


TEXTS = {page.name: page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
TEXTS |= {f"{verb} --help": inspect.getdoc(app.default_command) for verb, app in commands().items()}
COMMANDS = {shlex.join(words): words for _, t in sorted(TEXTS.items()) for words in commands_in(t)}


def program(slowness=1):
    """Twelve seconds with the names that the examples ask for."""
    events = [{"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "Render"}}]
    for number in range(240):
        ts = number * 50_000
        events += [
            event("C", "queue", ts, args={"length": number % 5}),
            span("Frame", ts, 12_000, args={"frame": number}),
            span("process", ts + 1, 9_000),
            span("decode", ts + 2, 1_000 * slowness + number % 7),
            span("malloc", ts + 3, 5),
        ]
    return events


@pytest.fixture(scope="module")
def inputs(demo_of, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    usual, slower = write(folder / "run", program()), write(folder / "slower", program(2))
    with tg.open(usual) as trace:
        trace.save(folder / "run.tg")
    rule = '[[rule]]\nspan = "decode"\nfigure = "p99"\nmax = "4ms"\n'
    session = {"traceglass_session": "", "files": [{"name": "trace.dat"}]}
    logs = demo_of("riscv").with_name("radar")
    names = {
        "run.tgr host.tgr app.tgr base.tgr player.tgr trace.json trace.json.gz rank0.json": usual,
        "new.tgr rank1.json": slower,
        "run.tg main/1.tg": folder / "run.tg",
        "budget.toml": write(folder / "budget", rule),
        "game.json": demo_of("chrome"),
        "game.py my_plots.py": ROOT / "examples/plots/game.py",
        "game.prof test.prof": demo_of("easy_profiler"),
        "pipeline.tgr run.log": demo_of("gstreamer"),
        "OpenCVTrace.txt": demo_of("opencv"),
        "trace.dat player.dat trace.txt": demo_of("kernel"),
        "trace.dat.session.json": write(folder / "session", session),
        "app.elf old.elf new.elf": ELF,
        "old.log new.log": logs / "trace_core_00_1.log",
        "src/engine src/libs": ROOT / "examples",
        "trace_core_00_0.log pe0.log spike.log rtl/0.log gvsoc/0.log": logs / "trace_core_00_0.log",
    }
    names |= {each.name: each for each in demo_of("opencv").parent.glob("*-*.txt")}
    return {name: target for many, target in names.items() for name in many.split()}


def commands_of(*verbs):
    return pytest.mark.parametrize("command", [c for c in COMMANDS if COMMANDS[c][0] in verbs])


def value_of(option, words):
    return words[words.index(option) + 1] if option in words else None


def with_values(words, values):
    """Replaces the value of each of these options that is there."""
    return [values.get(before, word) for before, word in pairwise([None, *words])]


@pytest.fixture
def words(command, inputs, tmp_path, monkeypatch):
    """Of the command, in a folder and a home that have the files it may read."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    words = COMMANDS[command]
    for name, target in inputs.items():
        if name != value_of("-o", words) and words[0] != "record":
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).symlink_to(target)
    return words


@pytest.fixture
def succeeds(capfd):
    def call(words):
        status = whole_app()(words, exit_on_error=False, print_error=False)
        assert not status or words[0] == "doctor"
        printed = capfd.readouterr()
        assert any(printed)
        return printed

    return call


def span_count(path):
    return rows(path, "SELECT count(*) FROM spans")[0][0]


@commands_of(*{words[0] for words in COMMANDS.values()} - {"record", "capture", "top", "fleet"})
def test_a_verb_on_files(words, succeeds, monkeypatch):
    monkeypatch.setattr(tg.Viewer, "open_browser", lambda _: False)
    monkeypatch.setattr(tg.Viewer, "wait", lambda _: None)
    if words[0] == "gst-plugin":
        need("gst-launch-1.0")
    succeeds(with_values([each for word in words for each in _expanded(word)], {"--port": "0"}))


@pytest.fixture(scope="module")
def listener(tmp_path_factory):
    app = write(tmp_path_factory.mktemp("listener") / "app.py", ENDLESS_APP)
    host = Host(sys.executable, app, listen=ANY_PORT)
    try:
        yield host.await_listener()
    finally:
        host.kill()


@commands_of("capture", "top")
def test_a_verb_on_a_running_program(words, succeeds, listener, monkeypatch):
    verb, source, *options = words
    output = value_of("-o", options)
    options = with_values(options, {"--token": listener.token, "--duration": "200ms"})
    monkeypatch.setenv("TRACEGLASS_TOKEN", listener.token)
    if verb == "top":
        options += ["--interval", "50ms"]
    elif output and "--duration" not in options:
        options += ["--duration", "200ms"]  # in place of Ctrl-C
    with closing(Application()) as game:
        if not Path(source).exists():  # whichever host the manual names, it is one of these two
            is_game = (output or "").endswith(".prof") or source == "board:28077"
            source = game.address if is_game else listener.address
        succeeds([verb, source, *options])
    assert not output or span_count(output)


@commands_of("record")
def test_record(words, tmp_path):
    uses = next((word[2:] for word in words if word in ("--gst", "--opencv", "--itt")), None)
    for name in ("app.py", "vision.py"):
        write(tmp_path / name, APPS.get(uses, APP))
    for name in ("app", "server", "player"):
        write(tmp_path / name, f'#!/bin/sh\nexec "{sys.executable}" app.py').chmod(0o755)
    if uses == "itt":
        compile_to(tmp_path / "app", ITT_USER, "-rdynamic", "-pthread", "-ldl")
    if uses == "gst":
        need("gst-launch-1.0")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    # Only a stand-in for trace-cmd is ever run: the kernel is not the test's to trace.
    write(tmp_path / "trace-cmd", FAKE_TRACE_CMD).chmod(0o755)
    write_dat(tmp_path, [mark(1, 0, 7, "hello")], clock="mono")

    words = [word for word in words if not word.startswith("num-buffers=")]
    if "videotestsrc" in words:
        words.insert(words.index("videotestsrc") + 1, "num-buffers=3")
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = environment(PATH=path, GST_REGISTRY=tmp_path.parent / "gst-registry")
    run(*words, status=137 if uses == "itt" else 0, env=variables)
    (recording,) = tmp_path.glob("*.tgr")
    assert span_count(recording)


@pytest.fixture(scope="module")
def scheduler():
    """One for all commands, where each would start its own."""
    from traceglass.fleet.cluster import connected

    with connected(None, 1, 240) as cluster:
        yield cluster.address


@commands_of("fleet")
def test_fleet(words, succeeds, scheduler):
    assert "failed" not in succeeds([*words, "--scheduler", scheduler]).err


def _expanded(word):
    matches = sorted(map(str, Path().glob(word))) if re.fullmatch(r"[\w/.]*\*[\w.]*", word) else []
    return matches or [word]
