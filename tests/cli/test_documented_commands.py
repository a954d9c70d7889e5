"""Each `traceglass` command of the manual and of a verb's help is run on example traces.

One that needs a program, a listener or a cluster is only parsed: other tests cover those verbs.
"""

import inspect
import re
import shlex
from itertools import takewhile
from pathlib import Path

import pytest
from cli.verbs import commands, whole_app
from support import span, write

import traceglass as tg
from traceglass.demos._riscv import ELF

ROOT = Path(__file__).parents[2]
ONLY_PARSED = {"record", "capture", "top", "gst-plugin", "fleet", "demo", "completion"}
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
            span("Frame", ts, 12_000, args={"frame": number}),
            span("process", ts + 1, 9_000),
            span("decode", ts + 2, 1_000 * slowness + number % 7),
            span("malloc", ts + 3, 5),
        ]
    return events


@pytest.fixture(scope="module")
def inputs(demo_of, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    run, slower = write(folder / "run", program()), write(folder / "slower", program(2))
    with tg.open(run) as trace:
        trace.save(folder / "run.tg")
    rule = '[[rule]]\nspan = "decode"\nfigure = "p99"\nmax = "4ms"\n'
    logs = demo_of("riscv").with_name("radar")
    names = {
        "run.tgr host.tgr app.tgr base.tgr player.tgr trace.json trace.json.gz rank0.json": run,
        "new.tgr rank1.json": slower,
        "run.tg main/1.tg": folder / "run.tg",
        "budget.toml": write(folder / "budget", rule),
        "game.json": demo_of("chrome"),
        "game.py my_plots.py": ROOT / "examples/plots/game.py",
        "game.prof test.prof": demo_of("easy_profiler"),
        "pipeline.tgr run.log": demo_of("gstreamer"),
        "OpenCVTrace.txt": demo_of("opencv"),
        "trace.dat player.dat trace.txt": demo_of("kernel"),
        "app.elf old.elf new.elf": ELF,
        "old.log new.log": logs / "trace_core_00_1.log",
        "src/engine src/libs": ROOT / "examples",
        "trace_core_00_0.log pe0.log spike.log rtl/0.log gvsoc/0.log": logs / "trace_core_00_0.log",
    }
    names |= {each.name: each for each in demo_of("opencv").parent.glob("*-*.txt")}
    return {name: target for many, target in names.items() for name in many.split()}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_command(command, inputs, tmp_path, monkeypatch, capfd):
    words = COMMANDS[command]
    if words[0] in ONLY_PARSED:
        whole_app().parse_args(words, exit_on_error=False, print_error=False)
        return
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    output = words[words.index("-o") + 1] if "-o" in words else None
    for name, target in inputs.items():
        if name != output:
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).symlink_to(target)
    monkeypatch.setattr(tg.Viewer, "open_browser", lambda _: False)
    monkeypatch.setattr(tg.Viewer, "wait", lambda _: None)
    words = [each for word in words for each in _expanded(word)]
    if "--port" in words:
        words[words.index("--port") + 1] = "0"
    status = whole_app()(words, exit_on_error=False, print_error=False)
    assert not status or words[0] == "doctor"
    assert any(capfd.readouterr())


def _expanded(word):
    matches = sorted(map(str, Path().glob(word))) if re.fullmatch(r"[\w/.]*\*[\w.]*", word) else []
    return matches or [word]
