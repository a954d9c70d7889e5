"""A guest's CPUs, stacked on the host threads that run them."""

import struct

import pytest
from http_client import Client
from kernel.traces import switch, text_of, write_dat
from playwright.sync_api import expect
from support import write

import traceglass as tg
from page.steps import command, post, told

GUEST = [switch(0, 0, 0, 1), switch(0, 1, 0, 2), switch(100, 0, 1, 0), switch(100, 1, 2, 0)]


def host(numbers):
    """Each thread is outside its guest from 40 to 60 µs. `numbers` has the CPU that it runs."""
    lines = text_of([switch(0, cpu, 0, tid) for cpu, tid in enumerate(numbers)])
    for us, step in [(10, "entry"), (40, "exit"), (60, "entry"), (90, "exit")]:
        for cpu, (tid, number) in enumerate(numbers.items()):
            lines += f"task {tid}-{tid} [00{cpu}] d..2. 0.{us:06}: kvm_{step}: vcpu {number}\n"
    return lines


def test_one_command_stacks_them_and_marks_the_time_outside(view):
    viewer = view(host({70: 1, 71: 0}), text_of(GUEST))
    command(viewer, "stack guest")
    told(viewer, "Stacked 2 guest CPUs")
    stacked = viewer.track_names.filter(has_not_text="guest")
    expect(stacked.nth(0)).to_have_text("CPU 0")
    expect(viewer.track("In the guest")).to_have_count(2)
    assert [name.split("-")[0] for name in stacked.all_inner_texts()[:4]] == [
        *("CPU 0", "task 71"),
        *("CPU 1", "task 70"),
    ]
    y = viewer.track("CPU 0").first.bounding_box()["y"] + 1
    drawn = [viewer.box()["x"] + at for at in viewer.coloured_across(y)]
    assert [drawn[0], drawn[-1]] == pytest.approx([viewer.x(0.4), viewer.x(0.6)], abs=2)


def test_the_user_decides_between_two_machines(view):
    viewer = view(host({70: 0, 80: 0}), text_of(GUEST))
    viewer.open_panel("Files").get_by_role("button", name="Stack guest CPUs").click()
    dialog = viewer.page.get_by_role("dialog")
    dialog.get_by_label("CPU 0 of trace1.json").select_option(index=2)
    dialog.get_by_role("button", name="Stack").click()
    expect(viewer.track_names.nth(1)).to_contain_text("task 80")


def test_files_that_were_recorded_together_say_which_thread_runs_which_cpu(tmp_path):
    def dat(name, events, *options):
        return write_dat(tmp_path, events, options=options).rename(tmp_path / name)

    def guest(trace_id, *threads):
        pairs = b"".join(struct.pack("<Ii", *each) for each in enumerate(threads))
        return 13, b"vm\0" + struct.pack("<QI", trace_id, len(threads)) + pairs

    running = [switch(0, cpu, 0, tid) for cpu, tid in enumerate((70, 71, 80))]
    paths = [
        dat("host.dat", running, guest(5, 71, 70), guest(6, 80, -1)),
        *(dat(f"vm{n}.dat", GUEST, (11, struct.pack("<Q", n))) for n in (6, 5)),
        write(tmp_path / "stranger.txt", text_of(GUEST)),
    ]
    with tg.open(*paths) as trace:
        client = Client(trace.view(port=0, browser=False).url)
        tracks = {track["id"]: track for track in client.get("trace")["tracks"]}
        assert [
            (tracks[each["cpu"]]["source_id"], tracks[each["cpu"]]["cpu"], tracks[thread]["tid"])
            for each in post(client, "guests")
            for thread in each["threads"]
        ] == [(1, 0, "80"), (2, 0, "71"), (2, 1, "70")]
