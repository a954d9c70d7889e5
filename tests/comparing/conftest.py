import io
import itertools
import json

import pytest
from support import write
from viewer.fixtures import serve, view  # noqa: F401

from traceglass.cli import _run


@pytest.fixture
def printed(capsys):
    """What a command prints. A new process would cost more."""

    def run(*arguments, status=0):
        assert _run(list(map(str, arguments))) == status
        return capsys.readouterr().out

    return run


@pytest.fixture
def trace(tmp_path):
    numbers = itertools.count()
    return lambda content: write(tmp_path / f"run{next(numbers)}.json", content)


@pytest.fixture
def compared(printed):
    """The JSON of a comparison, with its rows by name or by path."""

    def run(*arguments):
        result = json.loads(printed("compare", *arguments, "--format", "json"))
        result["rows"] = {
            " ".join(row.get("path", [row["name"]]))
            + ("" if row["kind"] in ("span", "sample") else f" {row['kind']}"): row
            for row in result["rows"]
        }
        return result

    return run


@pytest.fixture
def checked(tmp_path):
    """The results of some rules, each given as its lines with `;` between them."""

    def run(traces, *rules, more=()):
        text = "".join(f"[[rule]]\n{rule.replace('; ', chr(10))}\n" for rule in rules)
        budget, report = write(tmp_path / "budget.toml", text), ["--format", "json", *more]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("sys.stdout", out := io.StringIO())
            status = _run(list(map(str, ["check", traces, "--budget", budget, *report])))
        result = json.loads(out.getvalue())
        assert status == (not result["passed"])
        assert result["passed"] == all(
            each["status"] in ("passed", "skipped") for each in result["results"]
        )
        return result["results"]

    return run


@pytest.fixture(scope="session")
def cores(tmp_path_factory):
    """The logs of the demo's four RISC-V cores."""
    from traceglass.demos.riscv import write_logs

    return write_logs(tmp_path_factory.mktemp("cores"))
