from functools import cache

import pytest

from recorder.toolchain import PROGRAMS, STRICT, Recording, compile_to, run


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Compiles a file of programs/, once for each set of flags."""

    @cache
    def build(name, *flags, compiler=None):
        compiler = compiler or ("c++" if name.endswith(".cpp") else "cc")
        output = tmp_path_factory.mktemp("build") / name.partition(".")[0]
        return compile_to(output, "-O1", *STRICT, *flags, PROGRAMS / name, compiler=compiler)

    return build


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.tgr"


@pytest.fixture
def record(path):
    """Runs a command with recording on, and opens the result."""

    def record(*command, **settings):
        done = run(*command, record=path, **settings)
        recording = Recording(path)
        recording.stdout, recording.stderr = done.stdout, done.stderr
        return recording

    return record
