"""Code written for easy_profiler, built with nothing but our include path."""

import json
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest
from live.hosts import DONE, HELLO, START, STOP, Client, Host
from recorder.toolchain import STRICT, Recording, compile_to, run
from support import write

SCENES = Path(__file__).with_name("programs") / "scenes.cpp"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @cache
    def build(*flags, compiler="c++"):
        output = tmp_path_factory.mktemp("easy") / "scenes"
        return compile_to(output, "-std=c++11", *STRICT, *flags, SCENES, compiler=compiler)

    return build


@pytest.fixture
def dumps(tmp_path):
    return tmp_path / "first.prof", tmp_path / "second.prof"


@pytest.fixture
def scene(build, dumps):
    """Gives the first dump, with the numbers that the scene printed."""

    def scene(name, program=None, **settings):
        done = run(program or build(), name, *dumps, **settings)
        assert done.stderr == ""
        recording = Recording(dumps[0])
        recording.printed = list(map(int, done.stdout.split()))
        return recording

    return scene


def test_names_colours_and_places(scene):
    dump = scene("names")
    assert dump.outline == "function ann made ann .ann bob made bob .ann red .argb"
    assert dump.column("SELECT name FROM events ORDER BY ts") == ["nn", "ob"]
    colours = dict(dump.rows("SELECT name, color FROM spans"))
    assert [colours[name] for name in ("function", "red", "argb")] == [
        0xFFFFECB3,
        0xFFF44336,
        0x80102030,
    ]
    ((file, line),) = dump.rows("SELECT file, line FROM spans WHERE name = 'function'")
    assert "EASY_FUNCTION" in Path(file).read_text().splitlines()[line - 1]
    assert dump.printed == [11]


def test_end_block_ends_the_innermost(scene):
    dump = scene("ends")
    assert dump.outline.startswith(
        "outer .early .next .loose ..inside .short ..outliving .last level"
    )
    assert dump.rows("SELECT max(depth), count(dur) FROM spans WHERE name = 'level'") == [
        (299, 300)
    ]


def test_statuses(scene):
    assert (
        scene("statuses").outline == "child forced s1 .child .forced forced s5 .forced s7 .forced"
    )


def test_values(scene):
    dump = scene("values")
    assert dict(dump.rows("SELECT name, list(value ORDER BY ts) FROM counters GROUP BY name")) == {
        "health": [10, 10],
        "health #2": [20, 20],
        "own": [1],
        "own #2": [2],
        "shared": [1.5, 200],
    }
    others = dump.rows("SELECT name, args->'value' FROM events")
    assert {name: json.loads(value) for name, value in others} == {
        "fixed": [10, 20],
        "some": [0.5, 1.5],
        "literal": "hello",
        "string": "there",
        "cut": "abc",
        "raw": [10, 20],
    }


def test_a_dump_keeps_open_blocks_stops_and_clears(scene, dumps):
    first = scene("dumps")
    assert first.outline == "game loop .first .second"
    assert first.column("SELECT name FROM spans WHERE dur IS NULL") == ["game loop"]
    assert first.printed == [3, 0, 1]
    assert Recording(dumps[1]).rows("SELECT name, dur FROM spans") == [("timed", 1234)]


def test_the_variable_records_from_the_start_and_through_dumps(scene, tmp_path):
    first = scene("dumps", record=tmp_path / "run.tgr")
    assert first.outline == "unrecorded game loop .first .second"
    assert Recording(tmp_path / "run.tgr").outline == f"{first.outline} .between .timed"


def test_a_dump_of_nothing_says_why(scene):
    dump = scene("nothing")
    assert dump.printed == [0]
    assert any("paused" in each.message for each in dump.diagnostics.values())


def test_a_failed_dump_says_so_and_keeps_the_records(build, dumps, tmp_path):
    done = run(build(), "dumps", tmp_path, dumps[1])
    assert "Is a directory" in done.stderr
    assert Recording(dumps[1]).outline == "game loop .first .second .timed"


@pytest.mark.parametrize("flags", [(), ("-fsanitize=thread",), ("-fsanitize=address,undefined",)])
def test_threads_and_frame_times(scene, build, flags):
    dump = scene("frames", build(*flags))
    last, mean, longest, last_ticks, was_reset, has_log, count = dump.printed
    assert longest >= 30_000
    assert last == last_ticks // 1000 >= 1000
    assert min(last, longest) <= mean <= longest
    assert (was_reset, has_log, count) == (1, 1, 40_104)
    threads = "SELECT name, count(*) FROM tracks WHERE kind = 'thread' GROUP BY name"
    assert dict(dump.rows(threads)) == {"Main": 1, "worker": 4}
    assert dump.column("SELECT name FROM events") == ["ThreadFinished"] * 4
    assert dump.value("SELECT count(DISTINCT name) FROM counters") == 2


def test_event_tracing_gives_context_switches(scene):
    assert scene("switches").value("SELECT count(*) FROM context_switches") > 0


def test_captures_and_dumps_share_the_recording(build, dumps, tmp_path):
    host = Host(build(), "listens", *dumps)
    try:
        with closing(Client(host.await_listener().port)) as client:
            assert client.ask(HELLO, 1, host.token.encode())[0] == DONE
            client.ask(START)
            assert host.tell("captured") == host.tell("enable") == 1
            client.ask(STOP)
            host.tell("afterwards")
            host.tell("dump")
            assert host.tell("unlisten") == 0
    finally:
        host.kill()
    assert Recording(write(tmp_path / "c.tgr", client.data)).outline == "captured enable"
    assert Recording(dumps[0]).outline == "captured enable afterwards"


def test_with_clang_and_the_usual_switch(scene, build):
    program = build("-std=c++20", "-O2", "-DBUILD_WITH_EASY_PROFILER", compiler="clang++")
    assert scene("names", program).printed == [11]


def test_compiled_out(build, dumps, tmp_path):
    program = build("-DDISABLE_EASY_PROFILER", "-Wno-unused")
    assert run(program, "dumps", *dumps, record=tmp_path / "run.tgr").stdout.split() == ["0"] * 3
    assert list(tmp_path.iterdir()) == []


def test_files_share_blocks_with_one_runtime_and_one_file_switched_off(tmp_path):
    sources = {
        "runtime.cpp": "#define TRACEGLASS_IMPLEMENTATION\n#include <traceglass.h>\n",
        "off.cpp": """#define DISABLE_EASY_PROFILER
            #include <easy/profiler.h>
            void off() { EASY_BLOCK("off"); profiler::endBlock(); }""",
        "end.cpp": "#include <easy/profiler.h>\nvoid end() { EASY_END_BLOCK }",
        "main.cpp": """#include <easy/profiler.h>
            void off(), end();
            int main() { EASY_BLOCK("a"); off(); { EASY_BLOCK("b"); } end(); TG_SPAN("c"); }""",
    }
    files = [write(tmp_path / name, text) for name, text in sources.items()]
    program = compile_to(tmp_path / "a", "-DTRACEGLASS_EXTERN_RUNTIME", *files, compiler="c++")
    run(program, record=tmp_path / "run.tgr")
    assert Recording(tmp_path / "run.tgr").outline == "a .b c"
