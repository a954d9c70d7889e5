import json
import random

import pytest

from analyses.traces import Region, dicts, outline, parallel_loop, write_opencv


def resize(ts, dur, bodies, **options):
    return Region("resize", ts, dur + 2, [parallel_loop(ts + 1, dur, bodies, **options)])


def test_bodies_on_workers_hang_under_their_loop(opened, tmp_path):
    trace = opened(write_opencv(tmp_path, [resize(0, 100, [60, 90, 30])]))
    assert outline(trace.tree(), "count", "total", "self") == [
        ("resize", 1, 102, 2),
        (".parallel_for", 1, 100, 40),
        ("..body", 3, 180, 180),
    ]
    assert outline(trace.tree(tracks="1"), "total") == [("body", 90)]


def test_regions_within_regions_on_other_threads(opened, tmp_path):
    def spawn(depth):
        return Region(
            f"r{depth}", depth, 20 - 2 * depth, [spawn(depth + 1)] if depth < 3 else [], 3 - depth
        )

    trace = opened(write_opencv(tmp_path, [spawn(0)]))
    assert outline(trace.tree()) == [("r0",), (".r1",), ("..r2",), ("...r3",)]


@pytest.mark.parametrize("seed", range(4))
def test_the_figures_of_random_loops(opened, tmp_path, seed):
    rng = random.Random(seed)
    loops = [[12 * rng.randrange(1, 80) for _ in range(rng.randint(1, 4))] for _ in range(30)]
    path = write_opencv(tmp_path, [resize(2000 * i, 1000, each) for i, each in enumerate(loops)])
    trace = opened(path)
    # The range cuts into two loops: they count whole, with all their bodies, or not at all.
    for scope, chosen in (
        ({}, loops),
        ({"start": 10_900, "end": 40_100}, loops[5:21]),
        ({"start": 10_900, "end": 40_100, "strict": True}, loops[6:20]),
    ):
        (row,) = dicts(trace.parallel(**scope))
        shared = [each for each in chosen if len(each) > 1]
        work, workers = sum(map(sum, chosen)), max(map(len, shared))
        assert (row["path"], row["workers"]) == ("resize > parallel_for", workers)
        assert (row["calls"], row["serial_calls"]) == (len(chosen), len(chosen) - len(shared))
        assert row["amplification"] == pytest.approx(work / (1000 * len(chosen)))
        assert row["efficiency"] == pytest.approx(row["amplification"] / workers)
        means = sum(sum(each) / len(each) for each in shared)
        assert row["imbalance"] == pytest.approx(sum(map(max, shared)) / means)


def test_accelerated_time_is_scaled_to_wall_time(opened, tmp_path, printed):
    def half_in_ipp(ts, dur, thread):
        return [Region("ipp", ts, dur // 2, thread=thread, is_ipp=True)]

    regions = [
        resize(0, 100, [100] * 4, inside=half_in_ipp),
        resize(200, 100, [40, 20], inside=half_in_ipp),
    ]
    path = write_opencv(tmp_path, regions)
    assert outline(opened(path).tree(), "tag:IPP") == [
        ("resize", 50 + 30),
        (".parallel_for", 50 + 30),
        ("..body", 200 + 30),
        ("...ipp", 200 + 30),
    ]
    (row,) = json.loads(printed("parallel", path, "--format", "json"))
    assert (row["tag_work:IPP"], row["tag:IPP"], row["worst_ts"]) == (230, 80, 201)
    assert "parallel_for < resize" in printed("parallel", path)


def test_a_task_that_outlives_its_parent_is_no_parallel_region(opened, tmp_path):
    trace = opened(
        write_opencv(tmp_path, [Region("post", 0, 5, [Region("task", 2, 50, thread=1)])])
    )
    assert outline(trace.tree()) == [("post",), (".task",)]
    assert len(trace.parallel()) == 0
