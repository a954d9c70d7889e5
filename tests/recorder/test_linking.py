import sys

import pytest

from recorder.expected import check_features
from recorder.toolchain import PROGRAMS, RECORDER, ROOT, Recording, compile_to, need, run

PLUGIN = ("-shared", "-fPIC", "-fvisibility=hidden")


def test_plugins_share_one_runtime_across_unloading(build, record):
    outer = build("plugin.c", *PLUGIN, '-DNAME="outer"')
    inner = build("plugin.c", "-shared", "-fPIC", '-DNAME="inner"', "-xc++", compiler="c++")
    recording = record(build("host.c"), outer, inner)
    assert recording.outline == "outer .inner inner outer .inner inner"
    assert recording.value("SELECT count(DISTINCT track_id) FROM spans") == 3
    assert recording.diagnostics == {}


def test_a_runtime_of_another_abi_joins_as_its_own_writer(build, record):
    outer = build("plugin.c", *PLUGIN, '-DNAME="outer"')
    other = build("plugin.c", *PLUGIN, '-DNAME="inner"', '-DTG_RT_ABI_NAME="traceglass-abi2."')
    recording = record(build("host.c"), outer, other)
    assert (recording.counts, recording.diagnostics) == ({"outer": 2, "inner": 4}, {})


@pytest.mark.parametrize("flags", [[], ["-DTRACEGLASS_EXTERN_RUNTIME"]])
def test_c_and_cxx_files_in_one_program(tmp_path, record, flags):
    (tmp_path / "main.cpp").write_text(
        """#include <traceglass.hpp>
        extern "C" void enter(void (*)());
        int main() { TG_FUNCTION(); enter([] { TG_SPAN("back"); }); }"""
    )
    library = compile_to(tmp_path / "c.o", "-c", *flags, '-DNAME="c"', PROGRAMS / "plugin.c")
    program = compile_to(
        tmp_path / "app",
        *(["-DTRACEGLASS_IMPLEMENTATION"] if flags else []),
        tmp_path / "main.cpp",
        library,
        compiler="c++",
    )
    assert record(program).outline == "main .c ..back"


def cmake_build(folder, language, source, finding, *options):
    (folder / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.14)
        project(app LANGUAGES {language})
        {finding}
        add_executable(app {PROGRAMS / source})
        target_link_libraries(app PRIVATE traceglass::recorder)"""
    )
    run(need("cmake"), "-S", folder, "-B", folder / "build", *options)
    run("cmake", "--build", folder / "build")
    return folder / "build" / "app"


def test_find_package_in_a_cxx_only_project(tmp_path, path):
    finding = "find_package(traceglass 0.1 REQUIRED)\nfind_package(traceglass REQUIRED)"
    run(
        cmake_build(tmp_path, "CXX", "classes.cpp", finding, f"-DCMAKE_PREFIX_PATH={RECORDER}"),
        path,
    )
    assert Recording(path).counts["request"] == 1


def test_fetch_content(tmp_path, record):
    finding = f"""include(FetchContent)
        FetchContent_Declare(traceglass SOURCE_DIR {ROOT})
        FetchContent_MakeAvailable(traceglass)"""
    check_features(record(cmake_build(tmp_path, "C", "features.c", finding)))


def installed(flag):
    return run(sys.executable, "-m", "traceglass", flag).stdout.strip()


def test_the_installed_package_serves_cc_and_cmake(tmp_path, record):
    run("cc", f"-I{installed('--include-dir')}", PROGRAMS / "features.c", "-o", tmp_path / "app")
    check_features(record(tmp_path / "app"))
    finding = "find_package(traceglass REQUIRED)"
    location = f"-Dtraceglass_DIR={installed('--cmake-dir')}"
    check_features(record(cmake_build(tmp_path, "C", "features.c", finding, location)))


def test_pkg_config(tmp_path, record):
    query = [need("pkg-config"), "--cflags", "--libs", "traceglass"]
    flags = run(*query, PKG_CONFIG_PATH=installed("--pkgconfig-dir")).stdout.split()
    run("cc", PROGRAMS / "features.c", *flags, "-o", tmp_path / "app")
    check_features(record(tmp_path / "app"))
