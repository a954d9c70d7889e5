from python_recorder.programs import Recorded, marked, run_python, save, traced, traced_app


def test_each_task_has_a_track_on_which_spans_last_across_awaits(tmp_path):
    recorded = marked(
        tmp_path,
        """
        import asyncio, contextlib, inspect, traceglass as tg

        @contextlib.asynccontextmanager
        async def session():
            with tg.span("session"): yield

        @tg.span
        async def fetch():
            async with session():
                await asyncio.sleep(0.02)
                parse()
            return 4

        def parse():
            with tg.span("parse"): tg.instant("parsed")

        async def main():
            tasks = [asyncio.create_task(fetch(), name=name) for name in "ab"]
            assert await asyncio.gather(*tasks) == [4, 4]

        assert inspect.iscoroutinefunction(fetch)
        with tg.span("loop"): asyncio.run(main())
        """,
    )
    task = "fetch(session(parse))"
    assert recorded.outlines() == {"MainThread": "loop", "a": task, "b": task}
    assert recorded.column("SELECT min(dur) FROM spans WHERE name = 'session'")[0] > 19_000_000
    assert recorded.rows(
        "SELECT t.name, t.kind FROM events JOIN tracks t ON t.id = track_id ORDER BY ts"
    ) == [("a", "async"), ("b", "async")]
    assert recorded.problems == {}


def test_a_decorated_async_generator_has_a_span_for_each_item(tmp_path):
    recorded = marked(
        tmp_path,
        """
        import asyncio, inspect, traceglass as tg

        @tg.span
        async def items():
            try:
                try: yield (yield 1)
                except KeyError: yield "caught"
            finally:
                await asyncio.sleep(0)
                print("closed")

        async def main():
            global abandoned
            g = items()
            assert [await anext(g), await g.asend(7)] == [1, 7]
            assert await g.athrow(KeyError()) == "caught"
            with tg.span("closing"): await g.aclose()
            await anext(abandoned := items())

        assert inspect.isasyncgenfunction(items)
        asyncio.run(main())
        """,
    )
    assert recorded.done.stdout == "closed\nclosed\n"
    assert recorded.outlines()["Task-1"] == "items items items closing(items) items"
    assert recorded.problems == {}


def test_coroutines_outside_asyncio_leave_the_thread_alone(tmp_path):
    recorded = marked(
        tmp_path,
        """
        import types, traceglass as tg

        @types.coroutine
        def pause(): yield

        async def job(name):
            with tg.span("quick"): pass
            with tg.span(name): await pause()

        jobs = [job("x"), job("y")]
        for each in jobs * 2:
            with tg.span("step"):
                try: each.send(None)
                except StopIteration: pass
        """,
    )
    assert recorded.outlines() == {
        "MainThread": "step(quick) step(quick) step step",
        "Suspended spans 1": "x",
        "Suspended spans 2": "y",
    }
    assert recorded.problems == {}


TASKS = """
    import asyncio, traceglass as tg
    def plain(): pass
    async def items():
        await asyncio.sleep(0)
        yield
    async def nested(depth):
        if depth: await nested(depth - 1)
        await asyncio.sleep(0)
    async def worker():
        with tg.span("marked"):
            await nested(1)
        async for _ in items(): plain()
        await slow()
    async def slow(): await asyncio.sleep(0.25)
    async def forever():
        try: await asyncio.Event().wait()
        finally: await nested(0)
    async def cancelled(): await forever()
    async def main():
        doomed = asyncio.create_task(cancelled(), name="doomed")
        asyncio.get_running_loop().call_soon(plain)
        await asyncio.gather(*[asyncio.create_task(worker(), name=name) for name in "ab"])
        doomed.cancel()
        await asyncio.wait([doomed])
    asyncio.run(main())
"""


def test_a_traced_coroutine_is_one_span_on_its_tasks_track(tmp_path):
    recorded = traced_app(tmp_path, TASKS, "--exclude", "<listcomp>")
    worker = "worker(marked(nested(nested)) items plain items slow)"
    assert recorded.outlines() == {
        "MainThread": "plain",
        "Task-1": "main",
        "a": worker,
        "b": worker,
        "doomed": "cancelled(forever(nested))",
    }
    assert recorded.problems == {}


def test_filters_apply_in_tasks(tmp_path):
    timed = traced_app(tmp_path, TASKS, "--min-duration", "200ms", "--exclude", "nested")
    assert timed.outlines()["a"] == "worker(marked slow)"
    assert traced_app(tmp_path, TASKS, "--depth", "1").outlines()["a"] == "worker(marked)"


def test_tracing_asyncio_itself_leaves_nothing_open(tmp_path):
    recorded = traced(tmp_path, TASKS)
    assert recorded.column("SELECT name FROM spans WHERE dur IS NULL") == []
    assert recorded.rows(
        "SELECT t.name, depth FROM spans s JOIN tracks t ON t.id = track_id "
        "WHERE s.name = 'worker' ORDER BY ts"
    ) == [("a", 0), ("b", 0)]
    assert recorded.problems == {}


def test_a_kill_shows_where_each_task_was_waiting(tmp_path):
    source = """
        import asyncio, os
        async def wait(): await asyncio.Event().wait()
        async def main():
            task = asyncio.create_task(wait(), name="waiter")
            await asyncio.sleep(0)
            os.kill(os.getpid(), 9)
        asyncio.run(main())
    """
    assert traced_app(tmp_path, source, status=137).outlines() == {
        "Task-1": "main!",
        "waiter": "wait!",
    }


def test_tracing_can_start_inside_a_task(tmp_path):
    source = """
        import asyncio, traceglass as tg
        async def child(): await asyncio.sleep(0)
        async def main():
            with tg.record("run.tgr", include="app"):
                await child()
                await asyncio.sleep(0)
                await child()
        asyncio.run(main())
    """
    save(tmp_path, source)
    run_python(tmp_path, "app.py")
    assert Recorded(tmp_path / "run.tgr").outlines() == {"Task-1": "child child"}
