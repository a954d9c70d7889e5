"""The examples in the docs run."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import write

import traceglass as tg

ROOT = Path(__file__).parents[1]


def examples(page, language):
    found = re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert found
    return found


@pytest.fixture(scope="module")
def game(demo_of):
    return demo_of("chrome")


def test_each_sql_example_finds_something(game):
    with tg.open(game) as trace:
        for sql in examples("sql.md", "sql"):
            assert len(trace.query(sql)), sql


def test_the_python_example(game, tmp_path):
    (tmp_path / "trace.json.gz").symlink_to(game)
    (code,) = examples("usage.md", "python")
    assert "Draw" in subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert tg.open(tmp_path / "end.tg").summary().counts["threads"] == 1


def test_the_example_format(tmp_path):
    write(tmp_path / "my_package.py", examples("adding-a-format.md", "python")[0])
    (metadata := tmp_path / "my_package-1.dist-info").mkdir()
    write(metadata / "METADATA", "Name: my-package\n")
    write(metadata / "entry_points.txt", "[traceglass.formats]\njobs = my_package:FORMAT\n")
    write(tmp_path / "log", "job,start_us,run_us,retries\nbuild,1,5,0\ntest,6,2,3\n")
    sql = "SELECT name, dur, retries FROM retried_jobs JOIN spans USING (name)"
    command = [sys.executable, "-m", "traceglass", "query", "log", sql, "--format", "csv"]
    assert subprocess.check_output(command, cwd=tmp_path).split()[1:] == [b"test,2000,3"]


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
