import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import TRACEGLASS, run

from python_recorder.programs import PYTHON, Recorded, run_python, save

NOSY = """
    import os, sys
    def work():
        print(sys.argv, sys.path, __name__, hasattr(os, "was_hooked"), sys.stdin.read())
        print(getattr(sys.modules.get("sitecustomize"), "__file__", None))
        print("traceglass" in sys.modules)
        print([line for line in open("/proc/self/status") if line.startswith(("SigBlk", "SigIgn"))])
        raise KeyError("on purpose")
    work()
"""


@pytest.mark.parametrize("has_own_hook", [False, True])
@pytest.mark.parametrize("way", ["script", "module", "command"])
def test_the_program_cannot_tell(way, has_own_hook, tmp_path):
    source = save(tmp_path, NOSY).read_text()
    environment = dict(os.environ)
    if has_own_hook:
        save(tmp_path, "import os; os.was_hooked = True", "hooks/sitecustomize.py")
        environment["PYTHONPATH"] = str(tmp_path / "hooks")
    start = {"script": ["app.py"], "module": ["-m", "app"], "command": ["-c", source]}[way]
    arguments = [*start, "-o", "--help", "--", "a b"]
    options = {"env": environment, "input": "typed"}

    alone = run_python(tmp_path, *arguments, status=1, **options)
    command = [TRACEGLASS, "record", "--", PYTHON, *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
    *errors, last_line = done.stderr.splitlines(keepends=True)
    assert (done.returncode, done.stdout, "".join(errors)) == (1, alone.stdout, alone.stderr)
    assert f"__main__ {has_own_hook} typed" in done.stdout

    [path] = tmp_path.glob("*.tgr")
    assert path.stem == (Path(PYTHON).name if way == "command" else "app")
    assert f"traceglass view {path.name}" in last_line
    assert Recorded(path).column("SELECT dur >= 0 FROM spans WHERE name = 'work'") == [True]


def test_a_console_script_of_a_venv_that_lacks_traceglass(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    source = f"""
        #!{tmp_path}/venv/bin/python
        import importlib.util, sys
        def main(): return 3 if importlib.util.find_spec("traceglass") else 7
        sys.exit(main())
    """
    save(tmp_path, source, "tool").chmod(0o755)
    run("record", "--include", "main", "--", "./tool", cwd=tmp_path, status=7)
    assert Recorded(tmp_path / "tool.tgr").outlines() == {"MainThread": "main"}

    # The same Python, told of an extension that is another version's.
    wrong = "TRACEGLASS_PYTHON_CALLS=/_recorder.cpython-39-x86_64-linux-gnu.so"
    done = run("record", "--", "env", wrong, "./tool", cwd=tmp_path, status=7)
    complaint, outcome = done.stderr.splitlines()
    assert "runs untraced" in complaint and "nothing was recorded" in outcome


def test_the_path_may_have_a_tilde_and_missing_folders(tmp_path):
    source = "import os; os.chdir('/')\ndef work(): pass\nwork()"
    environment = {**os.environ, "HOME": str(tmp_path)}
    run(
        "record",
        "-o",
        "~/a/b/run.tgr",
        "--include",
        "work",
        "--",
        PYTHON,
        "-c",
        source,
        env=environment,
    )
    assert Recorded(tmp_path / "a/b/run.tgr").outlines() == {"MainThread": "work"}


@pytest.mark.parametrize("path", ["file/run.tgr", ".", "/dev/null"])
def test_an_unwritable_path_costs_one_line(path, tmp_path):
    (tmp_path / "file").touch()
    done = run(
        "record", "-o", path, "--", PYTHON, "-c", "print(1); exit(5)", cwd=tmp_path, status=5
    )
    assert done.stdout == "1\n"
    assert done.stderr.count("\n") == 1 and f"cannot record to {path}" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--", "true"], "ran no instrumented code"),
        (["--", PYTHON, "-I", "-c", ""], "without -I"),
        (["--no-calls", "--", PYTHON, "-c", ""], "call tracing was off"),
        (["--include", "nothing", "--", PYTHON, "-c", ""], "no call passed the filters"),
        (["--paused", "--", PYTHON, "-c", ""], "paused throughout"),
    ],
)
def test_it_says_why_nothing_was_recorded(arguments, reason, tmp_path):
    (tmp_path / "run.tgr").write_text("from an earlier run")
    done = run("record", "-o", "run.tgr", *arguments, cwd=tmp_path)
    assert reason in done.stderr and "traceglass view" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give the program"),
        (["--", "no-such-program"], "there is no such program"),
        (["--", "app.py"], "traceglass record -- python app.py"),
        (["-o", "app.py", "--", "true"], "is not a recording"),
        (["--ring", "big", "--", "true"], "ring: expected a size"),
        (["--min-duration", "3", "--", "true"], "is not a time"),
    ],
)
def test_bad_usage_destroys_nothing(arguments, message, tmp_path):
    save(tmp_path, "print(1)")
    assert message in run("record", *arguments, cwd=tmp_path, status=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["print(1)"]


def test_the_runtimes_settings_reach_the_program(tmp_path):
    source = """
        import os, traceglass as tg
        for name in ("kept", "noisy"):
            with tg.span(name): pass
        os.kill(os.getpid(), 10)
    """
    save(tmp_path, source)
    flags = ["--no-calls", "--sites", "-noisy", "--off-cpu", "span", "--snapshot-signal", "USR1"]
    run("record", *flags, "--ring", "1MB", "--", PYTHON, "app.py", cwd=tmp_path)
    snapshot = Recorded(tmp_path / "app.snapshot-1.tgr")
    assert snapshot.rows("SELECT name, (args->>'off_cpu_ns') NOTNULL FROM spans") == [
        ("kept", True)
    ]


# Signals are passed on in order, so any second copy of one comes before the closing SIGRTMAX.
LISTENER = """
    import os, signal, sys
    if sys.argv[1:]: os.setsid()
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    print("ready", flush=True)
    while (number := signal.sigwait(signal.valid_signals())) != signal.SIGRTMAX:
        print(int(number), flush=True)
    sys.exit(42)
"""


@pytest.mark.parametrize("way", ["to the launcher", "to the group", "past a new session", "Ctrl-C"])
def test_the_program_gets_each_signal_once(way, tmp_path):
    save(tmp_path, LISTENER)
    keyboard, terminal = pty.openpty()
    command = [TRACEGLASS, "record", "--", PYTHON, "app.py", *["setsid"] * ("session" in way)]
    pipes = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGRTMIN]
    with subprocess.Popen(["setsid", "--ctty", *command], cwd=tmp_path, text=True, **pipes) as job:
        try:
            assert job.stdout.readline() == "ready\n"
            for number in [signal.SIGINT] if way == "Ctrl-C" else numbers:
                if way == "Ctrl-C":
                    os.write(keyboard, b"\x03")
                else:
                    (os.kill if way == "to the launcher" else os.killpg)(job.pid, number)
                assert job.stdout.readline() == f"{int(number)}\n"
        finally:
            job.send_signal(signal.SIGRTMAX)
        assert job.stdout.read() == ""
        assert "traceglass view app.tgr" in job.stderr.read()
    os.close(keyboard)
    os.close(terminal)
    assert job.returncode == 42


def test_the_environment_gains_only_the_recorders_variables(tmp_path):
    done = run("record", "--no-calls", "--", "/usr/bin/env", cwd=tmp_path, env={"KEPT": "1"})
    names = [line.split("=")[0] for line in done.stdout.splitlines()]
    assert names == ["KEPT", "TRACEGLASS_RECORD", "TRACEGLASS_SESSION"]
