"""TRACEGLASS_ITT=1, with a collector that prints what it gets."""

import sys
from pathlib import Path

import pytest
from recorder.toolchain import STRICT, Recording, compile_to, run

from traceglass.model.installation import installed_path

PROGRAMS = Path(__file__).with_name("programs")
CALLS = [
    "thread main",
    "begin io/outer",
    "size=-3",
    "file='a.png'",
    "begin traceglass/made up",
    "end traceglass",
    "ratio=0.5",
    "marker ready",
    "counter queue=2",
    "frame video",
    "end io",
    *["begin traceglass/plain", "end traceglass"] * 2,
]
OUTLINE = "outer .made up .hidden plain plain afterwards"


def build_printer(folder, *flags):
    return compile_to(folder / "printer.so", "-shared", "-fPIC", *flags, PROGRAMS / "printer.c")


@pytest.fixture(scope="module")
def printer(tmp_path_factory):
    return build_printer(tmp_path_factory.mktemp("printer"))


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    return compile_to(tmp_path_factory.mktemp("marked") / "marked", *STRICT, PROGRAMS / "marked.c")


def forwarded(collector, *command, **settings):
    done = run(*command, itt=1, INTEL_LIBITTNOTIFY64=collector, **settings)
    assert done.stderr == ""
    return done.stdout.splitlines()


def test_it_needs_no_recording_and_leaves_no_file(printer, marked, tmp_path):
    assert forwarded(printer, marked, cwd=tmp_path) == CALLS
    assert not list(tmp_path.iterdir())


def test_the_recording_is_the_same_with_it(printer, marked, tmp_path):
    assert forwarded(printer, marked, record=tmp_path / "run.tgr") == CALLS
    assert Recording(tmp_path / "run.tgr").outline == OUTLINE


def test_the_program_can_still_start_a_recording(printer, marked, tmp_path):
    assert forwarded(printer, marked, tmp_path / "own.tgr") == CALLS
    assert Recording(tmp_path / "own.tgr").outline == "plain plain"


def test_a_collector_of_the_old_style(marked, tmp_path):
    hidden = ["begin unwanted/hidden", "end unwanted"]
    assert (
        forwarded(build_printer(tmp_path, "-DOLD_STYLE"), marked) == CALLS[:6] + hidden + CALLS[6:]
    )


def test_nothing_is_forwarded_unless_asked(printer, marked, tmp_path):
    assert run(marked, record=tmp_path / "run.tgr", INTEL_LIBITTNOTIFY64=printer).stdout == ""


def test_our_own_collector_does_not_record_spans_twice(marked, tmp_path):
    forwarded(installed_path("lib/libtraceglass_itt.so"), marked, record=tmp_path / "run.tgr")
    recording = Recording(tmp_path / "run.tgr")
    assert (recording.outline, recording.diagnostics) == (OUTLINE, {})


def test_a_missing_collector_is_reported_and_the_program_runs_on(marked, tmp_path):
    done = run(marked, itt=1, INTEL_LIBITTNOTIFY64=tmp_path / "none.so")
    assert "nothing is forwarded to ITT" in done.stderr


def test_python(printer):
    code = "import traceglass as tg\nwith tg.span('decode', frame=7): tg.counter('queue', 3)"
    calls = [
        call for call in forwarded(printer, sys.executable, "-c", code) if "thread" not in call
    ]
    assert calls == ["begin traceglass/decode", "frame=7", "counter queue=3", "end traceglass"]
