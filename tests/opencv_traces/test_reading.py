"""OpenCV's text files, written here line by line."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import problems, rows, write

import traceglass as tg
from traceglass.demos import make_demo

HEADER = "#description: OpenCV trace file\n#version: 1.0\n"
LOCATIONS = """\
l,1,"app.cpp",5,"int main()",0x3
l,2,"parallel.cpp",502,"parallel_for",0x1
l,3,"parallel.cpp",318,"parallel_for_body",0x1
l,4,"resize.cpp",9,"IPP:ipp_resize(a, b)",0x10000
l,5,"resize.cpp",7,"void cv::resize(InputArray, Size)",0x1
l,6,"never.cpp",1,"void unused()",0x1
"""
CALLER = """\
b,0,100,1,1
b,0,110,2,2
b,0,120,3,3
e,0,150,3,3,30
e,0,200,2,2,90
b,0,210,5,4
e,0,260,5,4,50,skip=3,tIPP=20,tOCL=7,tOVX=2
e,0,300,1,1,200
"""
WORKER = """\
b,1,125,3,1,parentThread=0,parent=2
b,1,130,4,2
b,1,135,4,3
e,1,140,4,3,5,tIPP=5
e,1,160,4,2,30,tIPP=30
e,1,190,3,1,65
"""
SPANS = "SELECT name, ts, dur, self_dur, depth FROM spans ORDER BY ts, depth"


def trace_files(folder, *threads, locations=LOCATIONS, prefix="OpenCVTrace"):
    folder.mkdir(exist_ok=True)
    names = [f"{prefix}-{number:03}.txt" for number in range(len(threads))]
    for name, lines in zip(names, threads, strict=True):
        write(folder / name, HEADER + lines)
    listing = "".join(f"#thread file: {name}\n" for name in names)
    return write(folder / f"{prefix}.txt", HEADER + locations + listing)


def read(path):
    with tg.open(path) as trace:
        return trace.query(SPANS).rows(), problems(trace)


@pytest.fixture
def main(tmp_path):
    return trace_files(tmp_path / "run", CALLER, WORKER)


def test_a_workers_region_has_its_parent_on_the_calling_thread(main):
    assert rows(
        main,
        """SELECT t.tid, s.name, s.dur, s.self_dur, p.name FROM spans s JOIN tracks t
           ON t.id = s.track_id LEFT JOIN spans p ON p.id = s.parent_id ORDER BY s.ts""",
    ) == [
        (0, "main", 200, 60, None),
        (0, "parallel_for", 90, 60, "main"),
        (0, "parallel_for_body", 30, 30, "parallel_for"),
        (1, "parallel_for_body", 65, 35, "parallel_for"),
        (1, "IPP:ipp_resize(a, b)", 30, 25, "parallel_for_body"),
        (1, "IPP:ipp_resize(a, b)", 5, 5, "IPP:ipp_resize(a, b)"),
        (0, "cv::resize", 50, 50, "main"),
    ]
    assert read(main)[1] == {}


def test_only_dropped_regions_give_time_by_tag_beside_the_tags(main):
    found = rows(main, "SELECT args::VARCHAR FROM spans WHERE args != '{}' ORDER BY ts")
    assert [json.loads(args) for (args,) in found] == [
        {"tag": "IPP"},
        {"tag": "IPP"},
        {"skipped": 3, "tag_ns": {"IPP": 20, "OpenCL": 7, "OpenVX": 2}},
    ]


NAMES = [
    ("cv::Mat& cv::Mat::setTo(cv::InputArray) const", 1, "cv::Mat::setTo"),
    ("cv::Mat &cv::Mat::setTo(cv::InputArray)", 1, "cv::Mat::setTo"),
    ("void __cdecl cv::blur(const class cv::_InputArray &,int)", 1, "cv::blur"),
    ("std::map<int, int> f(std::function<void(int)>)", 3, "f"),
    ("void A<T, U>::operator()(const R&) const [with T = int; U = f(x)]", 1, "A<T, U>::operator()"),
    ("bool cv::operator<(A, B)", 1, "cv::operator<"),
    ("A::operator bool() const", 1, "A::operator bool"),
    ("int operators(int)", 1, "operators"),
    ("run(int)::<lambda(const cv::Range&)>", 3, "run::<lambda>"),
    ("void cv::(anonymous namespace)::f(int)", 1, "cv::(anonymous namespace)::f"),
    ("void (* chooser(int))(int)", 1, "chooser"),
    ('blur, then "rows"', 0, 'blur, then "rows"'),
    ('a",7,"b",0x1 (label)', 0, 'a",7,"b",0x1 (label)'),
]


def test_signatures_are_shortened_and_labels_are_kept(tmp_path):
    numbered = list(enumerate(NAMES, 1))
    locations = "".join(f'l,{i},"a, "b".cpp",{i},"{n}",0x{f}\n' for i, (n, f, _) in numbered)
    lines = "".join(f"b,0,{i}0,{i},{i}\ne,0,{i}5,{i},{i},5\n" for i, _ in numbered)
    main = trace_files(tmp_path, lines, locations=locations)
    assert rows(main, "SELECT name, file, line FROM spans ORDER BY ts") == [
        (name, 'a, "b".cpp', i) for i, (_, _, name) in numbered
    ]
    assert rows(main, "SELECT signature, flags FROM opencv_locations ORDER BY line") == [
        (signature, flags) for signature, flags, _ in NAMES
    ]


def test_a_folder_an_archive_and_a_glob_give_what_the_main_file_gives(main, tmp_path):
    expected = read(main)
    assert read(main.parent) == expected
    for kind in ("zip", "gztar"):
        assert read(shutil.make_archive(tmp_path / kind, kind, tmp_path, "run")) == expected
    with tg.open(*sorted(main.parent.iterdir())) as trace:
        assert trace.query(SPANS).rows() == expected[0]
    joined = b"".join(path.read_bytes() for path in sorted(main.parent.iterdir()))
    assert read(write(tmp_path / "joined", joined))[0] == expected[0]


@pytest.mark.parametrize(
    ("suffix", "change"),
    [
        ("", lambda data: data.replace(b"\n", b"\r\n")),
        ("", lambda data: data.replace(b"\n", b"\r")),
        ("", lambda data: data.decode().encode("utf-16")),
        ("", lambda data: b"\xef\xbb\xbf" + data.rstrip()),
        ("", lambda data: data.replace(b"file: ", b"file: C:\\traces\\")),
        (".gz", gzip.compress),
    ],
)
def test_files_as_people_save_them(main, suffix, change):
    expected = read(main)
    for path in list(main.parent.iterdir()):
        content = change(path.read_bytes())
        path.unlink()
        write(path.with_name(path.name + suffix), content)
    assert read(f"{main}{suffix}") == read(main.parent) == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_long_file_with_numbers_of_every_length(tmp_path, newline):
    count = 60_000  # three of the pieces in which it is read
    starts = [10 ** (18 * i // count) + 2 * i for i in range(count)]
    lines = [f"b,1,{ts},3,{i}\ne,1,{ts + 1},3,{i},1\n" for i, ts in enumerate(starts, 1)]
    lines[count // 2] = lines[count // 2].replace("\n", ",parentThread=0,parent=2,new=-1\n", 1)
    lines.append("damage\n")
    main = trace_files(tmp_path, CALLER, "".join(lines).replace("\n", newline))
    with tg.open(main) as trace:
        sql = """SELECT count(*), sum(ts), sum(dur), count(parent_id) FROM spans
                 WHERE name = 'parallel_for_body' AND dur != 30"""
        assert trace.query(sql).rows() == [(count, sum(starts), count, 1)]
        [damage] = trace.diagnostics
        assert f"line {2 * count + 3} of OpenCVTrace-001.txt" in damage.message


def test_each_process_in_a_folder_is_a_source_and_old_files_are_left_out(tmp_path):
    trace_files(tmp_path, CALLER, WORKER, prefix="run")
    trace_files(tmp_path, CALLER, prefix="run")
    trace_files(tmp_path, CALLER, WORKER, prefix="run-123")
    with tg.open(tmp_path) as trace:
        sql = """SELECT p.name, count(*) FROM spans s JOIN tracks t ON t.id = s.track_id
                 JOIN tracks p ON p.id = t.parent_id GROUP BY ALL"""
        assert dict(trace.query(sql).rows()) == {"run": 4, "run-123": 7}
        assert "unlisted_thread_file" in [each.code for each in trace.diagnostics]


def test_a_changed_thread_file_is_imported_again(main):
    assert len(read(main)[0]) == 7
    write(main.with_name("OpenCVTrace-000.txt"), HEADER + CALLER + "b,0,400,5,5\ne,0,410,5,5,10\n")
    assert len(read(main)[0]) == 8


def test_a_thread_file_alone_takes_its_names_from_the_main_file(main):
    caller = main.with_name("OpenCVTrace-000.txt")
    assert [span[0] for span in read(caller)[0]][:2] == ["main", "parallel_for"]
    spans, found = read(shutil.copy(caller, main.parent.parent))
    assert (spans[0][0], found) == ("location 1", {"unknown_location": 4})


def test_an_aborted_run(tmp_path):
    cut = CALLER[: CALLER.index("e,0,200")] + "e,0,200,2,2,9"
    main = trace_files(tmp_path, cut, "", "")
    main.with_name("OpenCVTrace-002.txt").unlink()
    spans, found = read(main)
    assert [span[:3] for span in spans] == [
        ("main", 100, None),
        ("parallel_for", 110, None),
        ("parallel_for_body", 120, 30),
    ]
    assert found == {
        "aborted_run": 2,
        "cut_off": 1,
        "empty_thread_file": 1,
        "missing_thread_file": 1,
    }


def test_lost_lines(tmp_path):
    lines = CALLER.replace("b,0,110,2,2\n", "hello\n").replace("e,0,260,5,4,50", "e,0,2x0,5,4,50")
    spans, found = read(trace_files(tmp_path, lines))
    assert [span[:3] for span in spans] == [
        ("main", 100, 200),
        ("parallel_for", 110, 90),
        ("parallel_for_body", 120, 30),
        ("cv::resize", 210, 0),
    ]
    assert found == {"bad_line": 2, "missing_regions": 1, "end_lost": 1}


def test_processes_that_shared_a_file_get_a_track_each(tmp_path):
    first, rest = CALLER[: CALLER.index("b,0,210")], CALLER[CALLER.index("b,0,210") :]
    other = "b,0,10,5,1\ne,0,15,5,1,5\n"
    with tg.open(trace_files(tmp_path, first + "\0" * 100_000 + other + rest)) as trace:
        sql = "SELECT count(*), sum(self_dur) FROM spans GROUP BY track_id ORDER BY 1"
        assert trace.query(sql).rows() == [(1, 5), (4, 200)]
        assert list(problems(trace)) == ["mixed_processes"]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 2)), min_size=1, max_size=40))
def test_nesting_follows_the_lines_even_at_equal_times(tmp_path_factory, steps):
    lines, stack, expected, now = [], [], [], 0
    for is_begin, delay in [*steps, *[(False, 0)] * len(steps)]:
        now += delay
        if is_begin:
            expected.append([len(expected) + 1, now, None, len(stack)])
            stack.append(expected[-1])
            lines.append(f"b,0,{now},{len(expected)},{len(expected)}\n")
        elif stack:
            region = stack.pop()
            region[2] = now - region[1]
            lines.append(f"e,0,{now},{region[0]},{region[0]},{region[2]}\n")
    locations = "".join(f'l,{i},"a.cpp",{i},"r",0x0\n' for i in range(1, 41))
    main = trace_files(tmp_path_factory.mktemp("nest"), "".join(lines), locations=locations)
    found = rows(main, "SELECT line, ts, dur, depth FROM spans ORDER BY line")
    assert found == list(map(tuple, expected))


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, len(CALLER) - 1), st.sampled_from("0,9\n\0be="))))
def test_damage_never_costs_the_other_threads(tmp_path_factory, changes):
    damaged = list(CALLER)
    for place, letter in changes:
        damaged[place] = letter
    worker = WORKER.replace(",1,1", ",77777,1")
    main = trace_files(tmp_path_factory.mktemp("damage"), "".join(damaged), worker)
    sql = "SELECT s.dur FROM spans s JOIN tracks t ON t.id = track_id WHERE tid = 77777 ORDER BY ts"
    assert rows(main, sql) == [(65,), (30,), (5,)]


def test_the_guides_query_finds_the_flaw_in_the_demo(tmp_path):
    guide = (Path(__file__).parents[2] / "docs" / "opencv.md").read_text()
    with tg.open(make_demo("opencv", tmp_path)) as trace:
        loops = trace.query(guide.split("```sql")[1].split("```")[0]).rows()
        assert problems(trace) == {}
    assert [(name, round(amplification)) for name, _, amplification in loops] == [
        ("match_features", 1),
        ("cv::resize", 4),
        ("cv::cvtColor", 3),
    ]
