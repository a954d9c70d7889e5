import pytest

from recorder.toolchain import Recording, run

SKIPPED = """SELECT name, sum((args->>'skipped')::INT) FROM spans
    WHERE (args->>'skipped') IS NOT NULL GROUP BY name ORDER BY name"""


@pytest.fixture
def control(build):
    return build("control.c")


@pytest.mark.parametrize(
    ("settings", "outline", "skipped"),
    [
        ({}, "root" + " .branch ..leaf ..leaf" * 3, []),
        ({"clock": "system"}, "root" + " .branch ..leaf ..leaf" * 3, []),
        ({"max_depth": 1}, "root", [("root", 9)]),
        ({"max_depth": 2}, "root" + " .branch" * 3, [("branch", 6)]),
        ({"max_children": 1}, "root .branch ..leaf", [("branch", 1), ("root", 6)]),
        ({"sites": "-small"}, "root" + " .branch" * 3, []),
        ({"sites": "-*,leaf"}, " ".join(["leaf"] * 6), []),
        ({"sites": "branch/"}, "root" + " .branch" * 3, [("branch", 6)]),
        ({"sites": "-branch/"}, "root", [("root", 6)]),
    ],
)
def test_limits_and_site_rules(control, record, settings, outline, skipped):
    recording = record(control, "tree", **settings)
    assert (recording.outline, recording.rows(SKIPPED)) == (outline, skipped)


def test_levels(build, control, record):
    def outcome(program, **settings):
        recording = record(program, "levels", **settings)
        return recording.outline, recording.stdout

    assert outcome(control) == ("major info debug", "1")
    assert outcome(control, level="info") == ("major info", "0")
    assert outcome(build("control.c", "-DTRACEGLASS_MAX_LEVEL=TG_MAJOR")) == ("major", "0")


def test_skip_nested_and_forced(control, record):
    recording = record(control, "muting")
    assert (recording.outline, recording.rows(SKIPPED)) == ("quiet .forced", [("quiet", 3)])
    assert record(control, "muting", sites="quiet,optional").counts["optional"] == 1


def test_pausing_and_switching_sites(control, record):
    recording = record(control, "switches")
    assert recording.outline == "open at the pause branch .leaf .leaf branch leaf"
    assert recording.diagnostics == {}


def test_two_recordings_in_one_process(control, tmp_path):
    run(control, "restarts", tmp_path / "a.tgr", tmp_path / "b.tgr")
    assert Recording(tmp_path / "a.tgr").outline == "stale .leaf"
    second = Recording(tmp_path / "b.tgr")
    assert (second.outline, second.diagnostics) == ("second .leaf", {})


def test_mistakes_are_reported_and_do_not_spread(control, record):
    recording = record(control, "mistakes")
    assert recording.outline == "outer .forgotten after"
    codes = {"ended_on_another_thread", "ended_with_parent", "arguments_cut"}
    assert set(recording.diagnostics) == codes
    assert recording.value("SELECT max(length(args->>'huge')) FROM spans") == 256 * 1024


def test_recursion_past_the_stack_is_counted(control, record):
    recording = record(control, "deep", 40_000)
    assert recording.rows("SELECT count(dur), max(depth) FROM spans") == [(32_766, 32_765)]
    assert (recording.rows(SKIPPED), recording.diagnostics) == ([("level", 7234)], {})


def test_times_are_those_of_the_monotonic_clock(control, record):
    error = record(control, "clocks").value(
        """SELECT max(greatest((args->>'before')::BIGINT - ts, ts - (args->>'after')::BIGINT))
        FROM spans"""
    )
    assert error < 20_000


def test_off_cpu_time(control, record):
    recording = record(control, "waits", off_cpu="both")
    (sleep_cpu, sleep_off), (spin_cpu, _) = recording.rows(
        "SELECT (args->>'cpu_ns')::BIGINT, (args->>'off_cpu_ns')::BIGINT FROM spans ORDER BY ts"
    )
    assert sleep_off > 25e6 > sleep_cpu
    assert spin_cpu > 9e6
    away = """SELECT sum(c.dur) FROM context_switches c JOIN spans s USING (track_id)
        WHERE s.name = 'sleep' AND c.ts < s.ts + s.dur AND c.ts + c.dur > s.ts"""
    assert recording.value(away) > 25e6
    assert recording.column("SELECT DISTINCT target FROM context_switches") == [None]


def test_context_switches_exist_without_off_cpu_time(control, record):
    assert (
        record(control, "tree").rows("SELECT track_id, ts, dur, target FROM context_switches") == []
    )


@pytest.mark.parametrize(
    ("scenario", "settings", "reason"),
    [
        ("nothing", {}, "no span, instant or counter ran"),
        ("tree", {"paused": 1}, "TRACEGLASS_PAUSED"),
        ("tree", {"level": "major"}, "TRACEGLASS_LEVEL"),
        ("tree", {"sites": "-*"}, "TRACEGLASS_SITES"),
    ],
)
def test_an_empty_recording_says_why(control, record, scenario, settings, reason):
    assert reason in record(control, scenario, **settings).diagnostics["empty_recording"].message


def test_home_and_missing_folders(control, tmp_path):
    run(control, "tree", record="~/new/folder/run.tgr", HOME=tmp_path)
    assert Recording(tmp_path / "new/folder/run.tgr").counts["root"] == 1


def test_a_second_run_replaces_the_file_behind_a_link(control, record, path):
    path.symlink_to(path.with_name("real.tgr"))
    path.with_name("real.tgr").write_text("old")
    record(control, "tree")
    assert record(control, "levels").outline == "major info debug"
    assert path.is_symlink()


@pytest.mark.parametrize("name", ["file/run.tgr", ".", "pipe"])
def test_an_unwritable_path_costs_one_line(control, tmp_path, name):
    (tmp_path / "file").touch()
    run("mkfifo", tmp_path / "pipe")
    done = run(control, "levels", record=tmp_path / name)
    assert done.stdout == "0"
    assert done.stderr.startswith(f"traceglass: cannot record to {tmp_path / name}: ")
    assert done.stderr.count("\n") == 1
    assert (tmp_path / "pipe").is_fifo()


def test_a_bad_setting_costs_one_line(control, record):
    recording = record(control, "tree", ring="lots")
    assert recording.stderr == (
        "traceglass: ignoring TRACEGLASS_RING=lots: expected a size such as 64MB; "
        "the default applies\n"
    )
    assert recording.counts["leaf"] == 6
