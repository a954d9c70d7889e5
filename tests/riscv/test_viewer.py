"""The demo in the viewer, and the examples of the guide."""

import json
import re
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect
from support import run

import traceglass as tg


@pytest.fixture(scope="module")
def demo(demo_of):
    return demo_of("riscv")


def test_the_sql_of_the_guide_finds_something(demo):
    guide = (Path(__file__).parents[2] / "docs" / "riscv.md").read_text()
    first, second = re.findall(r"```sql\n(.*?)```", guide, re.DOTALL)
    with tg.open(demo) as trace:
        assert trace.query(first).rows()[0][0] == "sort"
        assert {row[1] for row in trace.query(second).rows()} >= {"partition"}


def test_a_store_cannot_choose_the_files_that_the_server_shows(serve, workload, tmp_path):
    def is_shown(trace, *arguments):
        url = urljoin(serve([trace], arguments)[1], "api/instructions/annotation")
        request = Request(url, b'{"function": "clip"}', {"Content-Type": "application/json"})
        with urlopen(request) as reply:
            return json.load(reply)["sources"][0]["found"]

    run("import", "--elf", workload.elf, workload.log, "-o", store := tmp_path / "run.tg")
    assert not is_shown(store, "--elf", workload.elf, "--sources", tmp_path)
    assert is_shown(workload.log, "--elf", workload.elf)


def test_from_the_profile_to_one_instruction(view, demo):
    viewer = view(demo, arguments=("--sources", demo.with_name("sources")))
    page = viewer.page
    viewer.open_panel("Instructions")
    profile, code = page.get_by_label("Profile", exact=True), page.get_by_label("Annotated code")
    expect(code).to_contain_text("sum += window[tap] * taps[tap]")
    profile.get_by_text("normalise").click()
    expect(code).to_contain_text("filtered[i] * 256 / gain")
    viewer.button("Assembly").click()
    code.get_by_text(re.compile(r"^div ")).click()
    viewer.open_panel("Selection")
    expect(viewer.fact("Cycles")).to_have_text("35")
    expect(viewer.fact("Function")).to_contain_text("normalise radar.c:")
    expect(viewer.fact("And")).to_contain_text("= 000000c8")
    viewer.open_panel("Events")
    expect(viewer.rows().filter(has_text="div").first).to_contain_text("in normalise")
