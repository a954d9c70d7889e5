"""The record dialog, with a stand-in for trace-cmd. Nothing here touches the real kernel."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from http_client import Client
from kernel.traces import switch, write_dat
from live.hosts import until
from playwright.sync_api import expect
from support import span, write

from page.steps import command, post, title, told
from traceglass.cli.app import make_app
from traceglass.cli.record_modes.ftrace import Ftrace
from traceglass.model.errors import UsageError
from traceglass.server.viewer import Viewer

STAND_IN = """#!/bin/sh
folder=${0%/*}
echo "$@" >> "$folder/calls"
case "$*" in
  "list -e") echo block:block_rq_issue block:block_rq_complete kmem:kmalloc kmem:kfree; exit;;
  "list -t") echo blk function_graph function nop; exit;;
  *" -p blk "*) echo "trace-cmd: Permission denied" >&2; exit 255;;
esac
while [ "$1" != -o ]; do shift; done
output=$2
shift 2
"$@"
cp "$folder/trace.dat" "$output"
"""


@pytest.fixture(autouse=True)
def calls(tmp_path, monkeypatch):
    """The file in which the stand-in notes its arguments."""
    (folder := tmp_path / "bin").mkdir()
    write(folder / "trace-cmd", STAND_IN).chmod(0o755)
    write_dat(folder, [switch(0, 0, 0, 7), switch(50, 0, 7, 0)])
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return folder / "calls"


def test_the_page_records_and_opens_the_result(view, calls):
    viewer = view([span("old", 0, 1)], arguments=["--allow-record"])
    command(viewer, "record the kernel")
    dialog = viewer.page.get_by_role("dialog")
    record = dialog.get_by_role("button", name="Record", exact=True)
    expect(record).to_be_disabled()
    script = "import time; print('<b>running', flush=True); time.sleep(600)"
    dialog.get_by_label("Program").fill(f'"{sys.executable}" -c "{script}"')
    dialog.get_by_label("Scheduling").uncheck()
    dialog.get_by_label("block", exact=True).check()
    dialog.get_by_label("Find an event").fill("malloc")
    dialog.get_by_label("kmalloc").check()
    dialog.get_by_label("Output").fill("run.tgr")
    dialog.get_by_label("Tracer").select_option(label="blk")
    record.click()
    expect(dialog.get_by_role("alert")).to_contain_text("No kernel trace was written")
    expect(dialog.get_by_role("log")).to_contain_text("Permission denied")

    dialog.get_by_label("Tracer").select_option(label="function")
    dialog.get_by_label("Only the functions").fill("vfs_*")
    record.click()
    expect(dialog.get_by_role("log")).to_contain_text("<b>running")
    viewer.page.keyboard.press("Escape")
    viewer.button("Recording the kernel").click()
    dialog.get_by_role("button", name="Stop").click()
    told(viewer, "the new recording")
    expect(title(viewer)).to_have_text("run.dat and 1 more")
    expect(viewer.track("CPU 0")).to_be_visible()
    command(viewer, "record the kernel")
    expect(dialog.get_by_label("Only the functions")).to_have_value("vfs_*")
    options = "record -C mono -i -e block -e kmem:kmalloc -p function -l vfs_* -o "
    assert options + str(Path("run.dat").absolute()) in calls.read_text()


def test_by_default_the_page_only_composes_the_command(view, calls):
    viewer = view()
    page = viewer.page
    viewer.button("Record the kernel").click()
    expect(page.get_by_role("dialog")).to_contain_text("view --allow-record")
    expect(page.get_by_role("button", name="Record", exact=True)).to_have_count(0)
    expect(viewer.button("Copy the command")).to_be_disabled()
    page.keyboard.type("""~/play "it's a.ogg" $(echo) ;* '' --loop""")
    page.get_by_label("System calls").check()
    page.get_by_label("Other events").fill("block:*, -x")
    page.get_by_label("Buffer per CPU").fill("4096")
    page.get_by_label("Output").fill("my run.dat")
    page.get_by_label("Tracer").select_option(label="function_graph")
    page.get_by_label("Under the functions").fill("vfs_*")
    viewer.button("Copy the command").click()
    page.get_by_label("Other events").select_text()
    page.keyboard.press("Control+v")
    copied = page.get_by_label("Other events").input_value()
    # A real shell splits it, and the real command line reads the words.
    script = ["sh", "-c", f"HOME=/home/u; printf '%s\\n' {copied}"]
    sudo, program, *words = subprocess.check_output(script, text=True).splitlines()
    given = make_app(["record"]).parse_args(words)[1].arguments
    assert (sudo, program, str(given["output"])) == ("sudo", "traceglass", "my run.dat")
    assert given["command"] == ("/home/u/play", "it's a.ogg", "$(echo)", ";*", "", "--loop")
    assert given["ftrace"] == Ftrace(
        ftrace=True,
        ftrace_event=["syscalls", "block:*", "-x"],
        ftrace_tracer="function_graph",
        ftrace_graph=["vfs_*"],
        ftrace_buffer_kb=4096,
    )
    refusal = Client(viewer.server.url).request("api/recording/start", {"program": ["true"]})
    assert (refusal.status, calls.exists()) == (403, False)


def test_a_server_that_records_keeps_its_address_to_its_user(monkeypatch):
    with pytest.raises(UsageError, match="takes no --host"):
        Viewer(None, host="0.0.0.0", port=0, may_record=True)
    monkeypatch.setenv("BROWSER", "true")
    with Viewer(None, host="127.0.0.1", port=0, may_record=True) as server:
        assert not server.open_browser()


def test_one_program_runs_at_a_time_and_ends_with_the_server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "traceglass.py", "raise SystemExit('a stranger in the folder')")
    with Viewer(None, host="127.0.0.1", port=0, may_record=True) as server:
        client = Client(server.url)
        for program in ([], ["a\0"], "sleep 1"):
            assert client.request("api/recording/start", {"program": program}).status == 400
        post(client, "recording/start", program=["sh", "-c", "echo $$; exec sleep 600"])
        pid = int(until(lambda: post(client, "recording")["said"]))
        assert client.request("api/recording/start", {"program": ["true"]}).status == 400
    assert not Path(f"/proc/{pid}").exists()
