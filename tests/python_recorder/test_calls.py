import random
import subprocess
from pathlib import Path

import pytest
from support import run

from python_recorder.programs import save, traced, traced_app

LIBRARY = """
    import json, time
    class Codec:
        def decode(self, callback):
            json.loads("1")
            callback()
"""
PROGRAM = """
    import time
    from lib.codec import Codec
    def quick(): pass
    def slow():
        quick()
        time.sleep(0.25)
    def main():
        Codec().decode(quick)
        slow()
    main()
"""


@pytest.mark.parametrize(
    ("flags", "outline"),
    [
        (
            "--include app --include lib",
            "<module>(<module>(Codec) main(Codec.decode(quick) slow(quick)))",
        ),
        ("--include main,Codec.decode", "main(Codec.decode)"),
        ("--include lib.codec.Codec.*", "Codec.decode"),
        ("--include ./lib --exclude <module>", "Codec Codec.decode"),
        ("--include app.py --exclude s*w,<module>", "main(quick quick)"),
        ("--include slow,time", "slow(time.sleep)"),
        ("--include slow,time --no-builtins", "slow"),
        ("--include app --depth 2", "<module>(main)"),
        ("--exclude <module>,stdlib --include main,slow,json", "main(slow)"),
        ("--include app,time --min-duration 200ms", "<module>(main(slow(time.sleep)))"),
    ],
)
def test_filters(flags, outline, tmp_path):
    save(tmp_path, LIBRARY, "lib/codec.py")
    recorded = traced(tmp_path, PROGRAM, *flags.split())
    assert recorded.outlines() == {"MainThread": outline}
    assert recorded.problems == {}


def test_with_no_filter_every_call_is_there_with_its_place(tmp_path):
    save(tmp_path, LIBRARY, "lib/codec.py")
    recorded = traced(tmp_path, PROGRAM)
    assert recorded.rows(
        "SELECT s.name, s.category, s.line, p.name FROM spans s JOIN spans p ON p.id = s.parent_id "
        "WHERE s.name IN ('slow', 'time.sleep') OR s.file LIKE '%codec.py' AND s.line = 3 "
        "ORDER BY s.ts"
    ) == [
        ("Codec.decode", "python", 3, "main"),
        ("slow", "python", 4, "main"),
        ("time.sleep", "builtin", None, "slow"),
    ]
    assert "JSONDecoder.decode" in recorded.column("SELECT name FROM spans")
    assert recorded.column("SELECT count(*) FROM spans WHERE dur IS NULL") == [0]
    assert recorded.problems == {}


def test_no_calls_leaves_the_marks(tmp_path):
    source = "import traceglass as tg\ndef f():\n  with tg.span('marked'): pass\nf()"
    assert traced(tmp_path, source, "--no-calls").outlines() == {"MainThread": "marked"}


def test_exceptions_and_generators_stay_balanced(tmp_path):
    source = """
        import traceglass as tg
        def fail(): raise KeyError
        def inner():
            try: yield
            except KeyError: yield
        def outer(): yield from inner()
        @tg.span
        def decorated(): sorted([1], key=after)
        def after(*_): pass
        def main():
            try: fail()
            except KeyError: pass
            try: [].pop()
            except IndexError: pass
            g = inner(); next(g); g.throw(KeyError()); list(g)
            list(outer())
            decorated()
        main()
    """
    recorded = traced_app(tmp_path, source, "--include", "list.pop,sorted")
    assert recorded.outlines() == {
        "MainThread": "main(fail list.pop inner inner inner outer(inner) outer(inner) "
        "decorated(sorted(after)))"
    }
    assert recorded.problems == {}


def test_random_call_trees_come_back_as_they_ran(tmp_path):
    rng = random.Random(3)
    kinds = ["returns", "raises", "yields", "marks"]

    def tree(depth):
        return [(rng.choice(kinds), tree(depth - 1)) for _ in range(rng.randint(0, depth))]

    def outline(nodes):
        def one(kind, children):
            text = f"{kind}({outline(children)})" if children else kind
            return f"yields {text}" if kind == "yields" else text

        return " ".join(one(*node) for node in nodes)

    nodes = [node for _ in range(20) for node in tree(5)]
    source = f"""
        import traceglass as tg
        def returns(children): walk(children)
        def raises(children):
            walk(children)
            raise KeyError
        def yields(children):
            yield
            walk(children)
        def walk(nodes):
            for kind, children in nodes:
                if kind == "marks":
                    with tg.span(kind): walk(children)
                else:
                    try: list(globals()[kind](children) or ())
                    except KeyError: pass
        walk({nodes})
    """
    recorded = traced_app(tmp_path, source, "--exclude", "walk")
    assert recorded.outlines() == {"MainThread": outline(nodes)}


def test_threads_have_their_names(tmp_path):
    source = """
        import _thread, threading
        def work(): pass
        def rename():
            for _ in range(100): work()
            threading.current_thread().name = "renamed"
        def spawn():
            inner = threading.Thread(target=work, name="inner")
            inner.start(); inner.join()
        for target in (spawn, rename):
            thread = threading.Thread(target=target, name="outer")
            thread.start(); thread.join()
        done = _thread.allocate_lock()
        def bare(): done.release()
        done.acquire(); _thread.start_new_thread(bare, ()); done.acquire()
    """
    recorded = traced(tmp_path, source)
    owners = dict(
        recorded.rows(
            "SELECT DISTINCT t.name, s.name FROM spans s JOIN tracks t ON t.id = s.track_id "
            "WHERE s.file LIKE '%app.py' AND (s.name != 'work' OR t.name = 'inner')"
        )
    )
    named = {"MainThread": "<module>", "outer": "spawn", "inner": "work", "renamed": "rename"}
    assert named.items() <= owners.items()
    assert "bare" in owners.values()


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_processes_share_one_timeline(method, tmp_path):
    source = f"""
        import multiprocessing, subprocess, sys
        def work(): pass
        def main():
            child = multiprocessing.get_context("{method}").Process(target=work, name="helper")
            child.start(); child.join()
            subprocess.run(f"{{sys.executable}} app.py again", shell=True, check=True)
        if __name__ == "__main__":
            work() if sys.argv[1:] else main()
    """
    recorded = traced_app(tmp_path, source)
    main, *children = recorded.rows(
        "SELECT p.name, s.name, t.pid, s.ts, s.ts + s.dur FROM spans s JOIN tracks t "
        "ON t.id = s.track_id JOIN tracks p ON p.id = t.parent_id ORDER BY s.ts"
    )
    assert [row[:2] for row in (main, *children)] == [
        ("app.py", "main"),
        ("helper", "work"),
        ("app.py", "work"),
    ]
    assert len({row[2] for row in (main, *children)}) == 3
    assert all(main[3] < child[3] <= child[4] < main[4] for child in children)
    assert recorded.problems == {}


@pytest.mark.parametrize("flags", [[], ["--min-duration", "1ns"]])
def test_all_survives_sigkill(flags, tmp_path):
    source = """
        import os, traceglass as tg
        def step(): pass
        def stuck():
            with tg.span("marked"): deeper()
        def deeper(): os.kill(os.getpid(), 9)
        for _ in range(20_000): step()
        stuck()
    """
    recorded = traced_app(tmp_path, source, *flags, status=137)
    assert recorded.outlines() == {"MainThread": "step " * 20_000 + "stuck!(marked!(deeper!))"}
    assert "ended by signal 9" in recorded.done.stderr


def test_spans_of_a_cpp_library_nest_with_pythons(tmp_path):
    library = """
        #include <traceglass.h>
        extern "C" void work(void (*callback)()) { TG_SPAN("native"); callback(); }
    """
    include = Path(run("--include-dir").stdout.strip())
    build = ["c++", "-shared", "-fPIC", f"-I{include}", save(tmp_path, library, "lib.cpp")]
    subprocess.run([*build, "-o", tmp_path / "lib.so"], check=True)
    source = """
        import ctypes
        def callback(): pass
        def main(): ctypes.CDLL("./lib.so").work(ctypes.CFUNCTYPE(None)(callback))
        main()
    """
    assert traced_app(tmp_path, source).outlines() == {"MainThread": "main(native(callback))"}


def test_the_program_can_run_a_profiler_of_its_own(tmp_path):
    source = """
        import cProfile, pstats, sys
        def work(): pass
        with cProfile.Profile() as profile: work()
        functions = pstats.Stats(profile).get_stats_profile().func_profiles
        print("work" in functions, sys.version_info[1])
    """
    recorded = traced_app(tmp_path, source)
    was_profiled, version = recorded.done.stdout.split()
    assert was_profiled == "True"
    if int(version) >= 12:
        assert recorded.outlines() == {"MainThread": "work"}
    else:
        assert "call_tracing_displaced" in recorded.problems
