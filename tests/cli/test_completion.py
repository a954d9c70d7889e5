"""Real shells complete with the script of `traceglass completion`."""

import os
import pty
import select
import shutil
import subprocess
import time

import pytest
from support import run

START = {
    "bash": ("bash --norc --noprofile -i", "source ./script"),
    "zsh": ("zsh -f -i", "autoload compinit; fpath=($PWD $fpath); compinit -uD"),
}
CASES = {
    "traceglass diagn": "diagnose",
    "traceglass tree --per-th": "--per-thread",
    "traceglass tree --mode bott": "bottom-up",
    "traceglass view my-tr": "my-trace.json",
    "traceglass profile --elf my-tr": "my-trace.json",
}


def prepare(shell, folder, script_name):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not on PATH")
    (folder / script_name).write_text(run("completion", shell).stdout)
    (folder / "my-trace.json").touch()


def type_and_await(terminal, keys, expected):
    os.write(terminal, keys.encode())
    shown, deadline = b"", time.monotonic() + 60
    while expected.encode() not in shown:
        assert select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0], shown
        shown += os.read(terminal, 65536)


@pytest.mark.parametrize("shell", START)
def test_tab_completes_verbs_options_choices_and_files(shell, tmp_path):
    command, loading = START[shell]
    prepare(shell, tmp_path, "_traceglass" if shell == "zsh" else "script")
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        command.split(),
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TERM": "dumb"},
        start_new_session=True,
    ) as process:
        try:
            stand_in = 'traceglass() { echo "got" "$*."; }'
            type_and_await(ours, f"{loading}; {stand_in}; traceglass ready\n", "got ready.")
            for typed, completed in CASES.items():
                line = " ".join([*typed.split()[1:-1], completed])
                type_and_await(ours, f"{typed}\t\n", f"got {line}.")
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_fish_offers_the_same(tmp_path):
    prepare("fish", tmp_path, "script")
    for typed, completed in CASES.items():
        offered = subprocess.check_output(
            ["fish", "--no-config", "-c", f"source ./script; complete -C '{typed}'"],
            cwd=tmp_path,
            env={"PATH": os.environ["PATH"], "HOME": str(tmp_path)},
            text=True,
        )
        assert [line.split("\t")[0] for line in offered.splitlines()] == [completed]
