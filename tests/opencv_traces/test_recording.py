"""`record --opencv` on the stock wheel, which has ITT, and on Debian's library, which has none."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from recorder.toolchain import compile_to
from support import problems, run

import traceglass as tg

PROGRAMS = Path(__file__).with_name("programs")
VISION = (sys.executable, PROGRAMS / "vision.py")
HEADERS = Path("/usr/include/opencv4")
PARENTS = "spans s JOIN spans p ON p.id = s.parent_id"


@pytest.fixture
def record(tmp_path):
    def record(*arguments, **options):
        run("record", "-o", tmp_path / "run.tgr", *arguments, cwd=tmp_path, **options)
        assert list(tmp_path.iterdir()) == [tmp_path / "run.tgr"]
        return tg.open(tmp_path / "run.tgr")

    return record


def build_app(folder, *flags):
    if not HEADERS.is_dir():
        pytest.skip("libopencv-core-dev is not installed")
    source = PROGRAMS / "app.cpp"
    return compile_to(
        folder / "app", f"-I{HEADERS}", *flags, source, "-lopencv_core", compiler="c++"
    )


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build_app(tmp_path_factory.mktemp("app"))


def column(trace, sql):
    return [value for (value,) in trace.query(sql).rows()]


def counts_by_process(trace, name):
    return column(
        trace,
        f"""SELECT count(*) FROM spans s JOIN tracks t ON t.id = s.track_id
            WHERE s.name = '{name}' GROUP BY t.pid ORDER BY 1""",
    )


def test_regions_nest_in_python_calls_and_have_their_arguments(record):
    trace = record("--opencv", "--", *VISION, "busy")
    callers = f"SELECT p.name FROM {PARENTS} WHERE s.name = 'cv::GaussianBlur'"
    assert [name.split(".")[-1] for name in column(trace, callers)] == ["GaussianBlur"] * 20
    loops = trace.query(
        f"""SELECT any_value(p.name), any_value(p.args->>'range.end')::INT,
                sum((s.args->>'range.end')::INT - (s.args->>'range.start')::INT),
                count(*) FILTER (s.track_id != p.track_id)
            FROM {PARENTS} WHERE s.name = 'parallel_for_body' GROUP BY p.id"""
    ).rows()
    assert [loop[:3] for loop in loops] == [("parallel_for", 600, 600)] * 20
    on_workers = """SELECT count(*) FROM spans s JOIN tracks t ON t.id = s.track_id
                    WHERE s.depth = 0 AND t.name LIKE 'OpenCVThread-%'"""
    assert column(trace, on_workers) == [sum(loop[3] for loop in loops)]
    assert problems(trace) == {}


def test_itt_and_the_text_files_tell_the_same(record, tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    variables = {"OPENCV_TRACE": "1", "OPENCV_TRACE_DEPTH_OPENCV": "1"}
    subprocess.run([*VISION, "plain"], cwd=folder, env=os.environ | variables, check=True)
    sql = """SELECT name, args->>'tag', json_keys(args->'tag_ns'), (args->'skipped') IS NULL, depth
             FROM spans ORDER BY ts"""
    expected = tg.open(folder).query(sql).rows()
    assert ("cv::GaussianBlur", None, None, False, 0) in expected
    for options in ([], ["--opencv-text"]):
        trace = record("--opencv-depth", 1, *options, "--no-calls", "--", *VISION, "plain")
        assert trace.query(sql).rows() == expected
        assert column(trace, "SELECT bool_or(file IS NOT NULL) FROM spans") == [bool(options)]


def test_a_killed_program_loses_nothing(record):
    trace = record("--opencv", "--no-calls", "--", *VISION, "killed", status=137)
    assert counts_by_process(trace, "cv::dft") == [2]


def test_python_children_are_kept_apart(record):
    trace = record("--opencv", "--no-calls", "--", *VISION, "children")
    assert counts_by_process(trace, "cv::dft") == [2, 3, 20]
    assert problems(trace) == {}


def test_a_build_without_itt_gives_the_same_kind_of_recording(record, app):
    trace = record("--opencv", "--", app)
    assert column(trace, f"SELECT p.name FROM {PARENTS} WHERE s.name = 'tick'") == ["work"] * 5
    assert column(trace, "SELECT min(dur) FROM spans WHERE name = 'tick'")[0] >= 2_000_000
    assert column(trace, f"SELECT p.name FROM {PARENTS} WHERE s.name = 'parallel_for'") == [
        'rows, "both"'
    ]
    bodies = f"SELECT p.name FROM {PARENTS} WHERE s.name = 'parallel_for_body'"
    assert column(trace, bodies) == ["parallel_for"] * 2
    assert problems(trace) == {}


def test_the_limit_on_children_keeps_that_many_and_counts_the_rest(record, app):
    trace = record("--opencv-children", 3, "--", app)
    assert counts_by_process(trace, "tick") == [3]
    assert column(trace, "SELECT args->>'skipped' FROM spans WHERE name = 'work'") == ["2"]


def test_children_of_a_build_without_itt_are_kept_apart(record, app):
    trace = record("--opencv", "--", app, "children")
    assert counts_by_process(trace, "tick") == [3, 5, 5]
    assert counts_by_process(trace, "only_in_child") == [1]
    assert counts_by_process(trace, "only_in_parent") == [1]
    assert problems(trace) == {}


def test_text_traces_join_the_recorders_own_spans_on_its_clock(record, tmp_path_factory):
    trace = record("--opencv", "--", build_app(tmp_path_factory.mktemp("app"), "-DWITH_RECORDER"))
    inside = """SELECT s.ts > o.ts AND s.ts < o.ts + o.dur AND st.pid = ot.pid
                FROM spans s, spans o, tracks st, tracks ot
                WHERE s.name = 'parallel_for' AND o.name = 'recorder''s'
                    AND st.id = s.track_id AND ot.id = o.track_id"""
    assert column(trace, inside) == [True]


def test_options_reach_opencv_and_the_users_own_variables_hold(tmp_path):
    show = "echo $OPENCV_TRACE_SYNC_OPENCL $OPENCV_TRACE_DEPTH_OPENCV $OPENCV_TRACE_MAX_CHILDREN"
    options = {"cwd": tmp_path, "env": os.environ | {"OPENCV_TRACE_DEPTH_OPENCV": "4"}}
    done = run("record", "--opencv-sync", "--", "sh", "-c", show, **options)
    assert done.stdout == "1 4 0\n"
    assert "ran no OpenCV function" in done.stderr
    refused = run("record", "--opencv-depth=-1", "--", "true", status=2, **options)
    assert "--opencv-depth is -1" in refused.stderr


def test_the_preloaded_library_leaves_other_code_alone(tmp_path):
    program = compile_to(tmp_path / "bystander", PROGRAMS / "bystander.c", "-ldl")
    assert run("record", "--opencv", "--", program, cwd=tmp_path).stdout == "1 1 1\n"


def test_doctor_finds_itt_in_the_wheel():
    from traceglass.doctor.opencv import checks

    collector, opencv = checks()
    assert collector.ok and opencv.detail.startswith("has ITT")
