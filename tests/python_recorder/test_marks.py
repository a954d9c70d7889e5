import json

import pytest

import traceglass as tg
from python_recorder.programs import Recorded, marked, run_python, save, traced_app


def test_marks_have_their_places_and_values(tmp_path):
    recorded = marked(
        tmp_path,
        """
        import traceglass as tg
        with tg.span("outer", frame=7):
            with tg.span("inner"):
                tg.instant("hit", name="x")
                tg.counter("depth", 3)
                tg.counter("depth", value=0.5)
            tg.frame()
        """,
    )
    app = str(tmp_path / "app.py")
    assert recorded.outlines() == {"MainThread": "outer(inner)"}
    assert recorded.rows("SELECT name, file, line, args->>'frame' FROM spans ORDER BY ts") == [
        ("outer", app, 2, "7"),
        ("inner", app, 3, None),
    ]
    assert recorded.rows("SELECT name, args->>'name' FROM events ORDER BY ts") == [
        ("hit", "x"),
        ("frame", None),
    ]
    assert recorded.column("SELECT value FROM counters WHERE name = 'depth' ORDER BY ts") == [
        3,
        0.5,
    ]
    assert recorded.problems == {}


def test_any_value_can_be_an_argument(tmp_path):
    import numpy as np

    class Unprintable:
        def __str__(self):
            raise RuntimeError

    loop = []
    loop.append(loop)
    given = {
        "none": (None, None),
        "flag": (True, True),
        "negative": (-(2**63), -(2**63)),
        "huge": (2**70, 2**70),
        "real": (0.25, 0.25),
        "text": ("é\udc80", "é\\udc80"),
        "nested": ({1: (2, float("inf"))}, {"1": [2, "inf"]}),
        "scalar": (np.int32(5), 5),
        "array": (np.arange(2), [0, 1]),
        "path": (tmp_path, str(tmp_path)),
        "broken": (Unprintable(), "<Unprintable>"),
        "loop": (loop, [[[[[[[[["..."]]]]]]]]]),
        "long": (list(range(5000)), [*range(999), "..."]),
    }
    with tg.record(tmp_path / "run.tgr"), tg.span("all", **{k: v[0] for k, v in given.items()}):
        pass
    [args] = Recorded(tmp_path / "run.tgr").column("SELECT args::VARCHAR FROM spans")
    assert json.loads(args) == {key: value[1] for key, value in given.items()}


def test_names_made_at_run_time_are_all_kept(tmp_path):
    names = [f"job {number % 100}" for number in range(200)]
    with tg.record(tmp_path / "run.tgr"):
        for name in names:
            with tg.span(name):
                tg.counter(name, 1)
                tg.instant(name)
    recorded = Recorded(tmp_path / "run.tgr")
    for table in ("spans", "counters", "events"):
        assert recorded.column(f"SELECT name FROM {table} ORDER BY ts") == names


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: tg.span(3),
        lambda: tg.span("a", "b"),
        lambda: tg.span("a")(int),
        lambda: tg.span("a")(),
        lambda: tg.instant(),
        lambda: tg.instant(b"bytes"),
        lambda: tg.counter("a"),
        lambda: tg.counter("a", "many"),
        lambda: tg.frame(1),
        lambda: type(tg.span()).__enter__(3),
    ],
)
def test_a_mistake_is_an_error_whether_or_not_anything_records(mistake, tmp_path):
    with pytest.raises(TypeError):
        mistake()
    with tg.record(tmp_path / "run.tgr"), pytest.raises(TypeError):
        mistake()


def test_marks_are_silent_when_nothing_records_and_recording_loads_no_reader(tmp_path):
    source = """
        import sys, traceglass as tg
        with tg.span("a", big=[1]):
            tg.instant("b"), tg.counter("c", 1), tg.frame()
        assert tg.snapshot() is None
        if sys.argv[1:]:
            with tg.record("run.tgr", min_duration="1us"), tg.span("a", big=[1]):
                pass
        print({"duckdb", "pyarrow", "numpy", "traceglass._native"} & set(sys.modules))
    """
    save(tmp_path, source)
    done = run_python(tmp_path, "app.py")
    assert (done.stdout, done.stderr) == ("set()\n", "")
    assert [path.name for path in tmp_path.iterdir()] == ["app.py"]
    assert run_python(tmp_path, "app.py", "record").stdout == "set()\n"


def test_decorators_keep_what_they_wrap(tmp_path):
    recorded = marked(
        tmp_path,
        """
        import inspect, pickle, traceglass as tg

        @tg.span
        def bare(x, y=2):
            "Adds."
            return x + y

        class Thing:
            @tg.span("named", size=3)
            def method(self): return bare(1)
            @tg.span()
            @classmethod
            def make(cls): return cls()
            @tg.span(name="countdown")
            def recurse(self, n):
                if n == 0: raise KeyError
                self.recurse(n - 1)

        assert (bare.__doc__, str(inspect.signature(bare))) == ("Adds.", "(x, y=2)")
        assert pickle.loads(pickle.dumps(bare)) is bare
        assert Thing.make().method() == 3
        try: Thing().recurse(1)
        except KeyError: pass
        """,
    )
    assert recorded.outlines() == {"MainThread": "Thing.make named(bare) countdown(countdown)"}
    assert recorded.rows("SELECT line, args->>'size' FROM spans WHERE name = 'named'") == [(9, "3")]


def test_a_decorated_generator_has_a_span_for_each_stretch(tmp_path):
    recorded = marked(
        tmp_path,
        """
        import inspect, traceglass as tg

        @tg.span
        def echo():
            try:
                yield (yield "first")
            except KeyError:
                with tg.span("caught"): pass
                yield "again"
            return "done"

        assert inspect.isgeneratorfunction(echo)
        g = echo()
        with tg.span("a"): assert next(g) == "first"
        with tg.span("b"): assert g.send(5) == 5
        assert g.throw(KeyError()) == "again"
        try: next(g)
        except StopIteration as end: print(end.value)
        """,
    )
    assert recorded.done.stdout == "done\n"
    assert recorded.outlines() == {"MainThread": "a(echo) b(echo) echo(caught) echo"}


def test_one_span_object_can_be_entered_by_several_threads_at_once(tmp_path):
    recorded = marked(
        tmp_path,
        """
        import threading, traceglass as tg
        shared, entered, may_leave = tg.span("shared"), threading.Event(), threading.Event()
        def other():
            with shared:
                entered.set()
                may_leave.wait()
                with shared: pass
        thread = threading.Thread(target=other, name="other")
        with shared:
            thread.start()
            entered.wait()
        with tg.span("after"): pass
        may_leave.set()
        thread.join()
        """,
    )
    assert recorded.outlines() == {"MainThread": "shared after", "other": "shared(shared)"}
    assert recorded.problems == {}


SUSPENDING = """
    import contextlib, traceglass as tg

    def lines():
        with tg.span("open"): pass
        with tg.span("file"):
            try:
                yield
            finally:
                pass

    @contextlib.contextmanager
    def phase():
        with tg.span("phase"):
            yield

    g = lines()
    with tg.span("a"): next(g)
    with tg.span("b"): list(g)
    with phase(), tg.span("c"): pass
    with contextlib.ExitStack() as stack:
        stack.enter_context(tg.span("stacked"))
        with tg.span("d"): pass
"""


def test_a_span_around_a_yield_leaves_the_threads_nesting_alone(tmp_path):
    recorded = marked(tmp_path, SUSPENDING)
    assert recorded.outlines() == {
        "MainThread": "a(open) b phase(c) stacked(d)",
        "Suspended spans 1": "file",
    }
    assert recorded.problems == {}


def test_spans_that_outlast_their_function_stay_whole_when_calls_are_traced(tmp_path):
    recorded = traced_app(tmp_path, SUSPENDING)
    assert recorded.outlines() == {
        "MainThread": "a(lines(open)) b(lines) phase c phase d",
        "Suspended spans 1": "file phase stacked",
    }
    assert recorded.problems == {}
