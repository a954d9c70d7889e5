"""Cores take shares of a large trace. The tree must be the one that a single core makes."""

import gc
import random
import weakref
from functools import partial

import pytest
from easy_profiler.prof import Prof
from support import event, write

from analyses.traces import Region, dicts, random_calls, write_opencv
from traceglass.model.cancelling import side_by_side

ENOUGH_FOR_THREE = 150_000


def assert_same_on_any_cores(opened, path, *questions):
    one, three = (opened(path, threads=threads) for threads in (1, 3))
    assert one.query("SELECT count(*) FROM spans").rows()[0][0] >= ENOUGH_FOR_THREE
    for question in questions:
        expected = dicts(one.tree(**question))
        assert len(expected) > 1
        assert dicts(three.tree(**question)) == expected, question
    return one.tree()


def test_every_view_is_the_same(opened, tmp_path):
    events = random_calls(random.Random(1), threads=7, roots=1900)
    events += [event("X", "hours", 10**7, dur=10**10 + tid, tid=tid) for tid in (8, 9)]
    path = write(tmp_path / "run.json", events)
    window = {"start": "20ms", "end": "90ms"}
    assert_same_on_any_cores(
        opened,
        path,
        *({"mode": mode} for mode in ("top-down", "bottom-up", "flat")),
        {"per_thread": True},
        {"focus": "b"},
        window | {"clip": True},
        window | {"strict": True},
    )


def test_tags_are_the_same(opened, tmp_path):
    fields = [",tOCL=3", ",skip=2", ",tOVX=1,tOCL=2"]
    regions = [
        Region("blur", ts, 9, [Region("ipp", ts, 4, [], thread, thread > 0)], thread, False, more)
        for thread, more in enumerate(fields)
        for ts in range(0, 250_000, 10)
    ]
    tree = assert_same_on_any_cores(opened, write_opencv(tmp_path, regions), {}, {"mode": "flat"})
    assert {"tag:IPP", "tag:OpenCL", "skipped"} <= set(tree.columns)


@pytest.mark.parametrize("switched", [0, 2])
def test_threads_without_switches_were_on_the_cpu(opened, tmp_path, switched):
    prof = Prof()
    for number in range(3):
        thread = prof.thread(number + 1)
        for ts in range(0, 500_000, 10):
            thread.block(f"work {number}", ts, ts + 8)
        if number == switched:
            thread.switch(2, 5, 9, "other")
    tree = assert_same_on_any_cores(opened, write(tmp_path / "run.prof", bytes(prof)), {})
    assert sum(row["on_cpu"] for row in dicts(tree)) == ENOUGH_FOR_THREE * 8 - 3


def test_shares_that_failed_are_freed_before_the_whole_is_tried():
    class Share:
        def feed(self):
            raise OverflowError

    shares = weakref.WeakSet()

    def job():
        shares.add(share := Share())
        return partial(Share.feed, share)

    gc.disable()
    try:
        side_by_side([job(), job()])
    except OverflowError:
        assert shares
    else:
        pytest.fail("the error was lost")
    finally:
        gc.enable()
    assert not shares
