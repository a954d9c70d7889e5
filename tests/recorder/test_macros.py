import json
import os
import subprocess
import sysconfig

import pytest

from recorder.expected import check_features
from recorder.toolchain import RECORDER, ROOT, Recording, compile_to, need, run


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("gcc", ["-std=c99", "-O0"]),
        ("g++", ["-std=c++11", "-xc++", "-O2"]),
        ("clang", ["-std=c11", "-O2"]),
        ("clang++", ["-std=c++20", "-xc++", "-O0"]),
        ("gcc", ["-static", "-flto", "-O2", "-D_FORTIFY_SOURCE=2"]),
    ],
)
def test_every_macro(build, record, compiler, flags):
    check_features(record(build("features.c", *flags, compiler=compiler)))


def test_the_example_of_the_guide_works_as_written(tmp_path):
    guide = (ROOT / "docs" / "recording-cpp.md").read_text()
    source, after = guide.split("```c\n")[1].split("```\n\n")
    (tmp_path / "app.c").write_text(source)
    *commands, view = after.partition("\n\n")[0].splitlines()
    assert view.split() == ["traceglass", "view", "run.tgr"]
    search_path = f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"
    assert run("sh", "-ec", "\n".join(commands), cwd=tmp_path, PATH=search_path).stderr == ""
    recording = Recording(tmp_path / "run.tgr")
    assert (recording.counts, recording.diagnostics) == ({"main": 1, "decode": 100}, {})
    assert recording.value("SELECT sum(value) FROM counters WHERE name = 'queue depth'") == 150


def test_aarch64(build, record):
    def program(name):
        return need("qemu-aarch64"), build(name, "-static", compiler="aarch64-linux-gnu-gcc")

    check_features(record(*program("features.c")))
    killed = record(*program("hazards.c"), "die", "_exit", status=3)
    assert killed.outline == "stuck .step ..inner .last"
    many = record(*program("hazards.c"), "steps", 50_000)
    assert (many.counts, many.diagnostics) == ({"all": 1, "step": 50_000, "inner": 50_000}, {})


def test_off_cpu_time_is_sampled_where_perf_is_missing(build, record):
    program = build("control.c", "-static", compiler="aarch64-linux-gnu-gcc")
    recording = record(need("qemu-aarch64"), program, "waits", off_cpu="thread")
    assert set(recording.diagnostics) == {"off_cpu_sampled"}
    assert recording.value("SELECT sum(dur) FROM context_switches WHERE reason = 'sampled'") > 25e6


def test_classes_exceptions_and_containers(build, path):
    run(build("classes.cpp", "-std=c++11"), path)
    recording = Recording(path)
    assert recording.outline == "throws request .lambda twice abab"
    assert recording.value("SELECT count(dur) FROM spans") == 5
    args = recording.column("SELECT args::VARCHAR FROM spans WHERE args != '{}' ORDER BY ts")
    assert list(map(json.loads, args)) == [
        {"ok": True},
        {"sizes": [1, 2], "weights": [0.25], "mode": 1, "empty": ""},
    ]


@pytest.mark.parametrize("name", ["features.c", "classes.cpp"])
def test_compiled_out_programs_build_cleanly_and_record_nothing(build, path, name):
    run(build(name, "-DTRACEGLASS_DISABLE"), path, record=path)
    assert not path.exists()


@pytest.mark.parametrize("language", ["c", "c++"])
@pytest.mark.parametrize("switch", ["-DTRACEGLASS_DISABLE", "-DTRACEGLASS_MAX_LEVEL=TG_MAJOR"])
def test_compiled_out_macros_leave_no_code(tmp_path, language, switch):
    def assembly(body):
        source = tmp_path / "source.c"
        source.write_text(f"#include <traceglass.h>\nint g(void);\nvoid f(void) {{ {body} }}\n")
        flags = ["-x", language, "-O1", "-S", "-DTRACEGLASS_EXTERN_RUNTIME", switch]
        lines = compile_to(tmp_path / "out.s", *flags, source).read_text().splitlines()
        return [line for line in lines if not line.startswith(".L")]

    marked = """TG_SPAN("a", TG_ARG("n", g())); TG_SPAN_AS(s, "b"); TG_NEXT(s, "c");
        TG_ANNOTATE(s, TG_ARG("n", g())); TG_COUNTER("d", g()); TG_FLOW_END("e", g());"""
    assert assembly(marked) == assembly("")


@pytest.mark.parametrize("mistake", ["TG_SPAN(name)", 'TG_SPAN("a", 0xff0000)'])
def test_misuse_does_not_compile(tmp_path, mistake):
    source = tmp_path / "source.c"
    source.write_text(f"#include <traceglass.h>\nvoid f(const char* name) {{ {mistake}; }}\n")
    run("cc", "-fsyntax-only", f"-I{RECORDER}/include", source, status=1)


def test_the_header_leaks_no_names(tmp_path):
    def macros(text):
        command = ["cc", "-E", "-dM", f"-I{RECORDER}/include", "-"]
        lines = subprocess.check_output(command, input=text, text=True).splitlines()
        return {line.split()[1] for line in lines}

    added = macros("#include <traceglass.h>") - macros("#include <stddef.h>\n#include <stdint.h>")
    assert [name for name in added if not name.startswith(("TG_", "TRACEGLASS_"))] == []
    source = tmp_path / "source.c"
    source.write_text("#include <traceglass.h>\nint read, link, pause, FILE, errno, time_t;\n")
    compile_to(tmp_path / "out.o", "-fsyntax-only", source)


def test_tracks_json_and_unknown_records(build, record):
    recording = record(build("tracer.c"), "tracks")
    assert recording.rows(
        """SELECT t.kind, t.name, s.name, dur, depth, args::VARCHAR
        FROM spans s JOIN tracks t ON t.id = track_id ORDER BY ts"""
    ) == [
        ("async", "task", "await", 100, 0, '{"good":[1,{"a":2}],"bad":"1,\\"x\\":2"}'),
        ("async", "task", "inside", 5, 1, "{}"),
    ]
    assert set(recording.diagnostics) == {"mine", "unknown_record"}
    assert recording.value("SELECT value FROM metadata WHERE key = 'python'") == "3.13"


@pytest.mark.parametrize("sanitizer", ["thread", "address,undefined"])
def test_sanitizers_find_nothing(build, path, sanitizer):
    program = build("stress.cpp", f"-fsanitize={sanitizer}", "-g")
    # Older sanitizers cannot cope with the widest address randomisation.
    assert run("setarch", "-R", program, path).stderr == ""
    assert Recording(path).counts == {"outer": 6000, "inner": 6000, "switched": 6000}
