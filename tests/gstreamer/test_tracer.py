"""What our tracer measures, on real pipelines."""

import random
import signal
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from support import problems, rows, write

import traceglass as tg
from gstreamer.hosting import camera, wait_until

FIXTURE = Path(__file__).parents[1] / "fixtures/recording-v1/gstreamer.tgr"
LINKS = "SELECT from_element, to_element FROM gst_links ORDER BY ALL"
COUNTS = "SELECT pad, count(*) FROM gst_buffer GROUP BY pad"


def ask(path, *queries):
    with tg.open(path) as trace:
        assert problems(trace) == {}
        return [trace.query(sql).rows() for sql in queries]


@pytest.fixture(scope="module")
def chain(host):
    path = host.record(
        f"{camera(12, fps=50)} ! queue name=q max-size-buffers=2 ! identity name=sleeper "
        "! tee name=split ! identity name=spinner ! fakesink name=out async=false",
        "hold,sleeper,60,0,1",
        "spin,spinner,10,0,1",
        "probe,out.sink,5,0,1",
    )
    with tg.open(path) as trace:
        assert problems(trace) == {}
        yield lambda sql: trace.query(sql).rows()


def test_time_is_exclusive_and_every_element_has_it(chain):
    least = dict(chain("SELECT element, min(time_ns) / 1e6 FROM gst_proctime GROUP BY element"))
    assert set(least) == {"cam", "q", "sleeper", "split", "spinner", "out"}
    assert 60 <= least["sleeper"] < 70 and least["spinner"] >= 10
    assert max(least[name] for name in ("cam", "q", "split", "out")) < 4
    assert chain(
        "SELECT element, callback, count(*), min(time_ns) >= 5e6 FROM gst_callback GROUP BY ALL"
    ) == [("out", "probe on out:sink", 12, True)]


def test_spans_nest_as_the_pushes_do(chain):
    pairs = chain("""
        SELECT DISTINCT p.name, s.name FROM spans s JOIN spans p ON p.id = s.parent_id
        WHERE s.category != 'gst.wait'""")
    names = ["cam", "q", "sleeper", "split", "spinner", "out", "probe on out:sink"]
    assert set(pairs) == set(pairwise(names))


def test_flows_lead_one_buffer_from_the_source_to_the_sink(chain):
    assert chain("""
        WITH RECURSIVE way(id, step) AS (
            SELECT id, 0 FROM spans WHERE name = 'cam' AND args->>'buffer' = '7'
            UNION ALL SELECT to_id, step + 1 FROM way JOIN flows ON from_id = id)
        SELECT list(name ORDER BY step), list(DISTINCT args->>'buffer')
        FROM way JOIN spans USING (id)""") == [
        (["cam", "q", "q", "sleeper", "split", "spinner", "out"], ["7"])
    ]


def test_cpu_time_goes_to_the_element_that_computes(chain):
    used = dict(
        chain("""
        SELECT element, sum(load / 100 * length) / 1e6 FROM gst_cpuusage JOIN (
            SELECT ts, coalesce(ts - lag(ts) OVER (ORDER BY ts), 1e8) AS length FROM gst_rusage)
            USING (ts)
        WHERE element IS NOT NULL GROUP BY element""")
    )
    assert 90 < used["spinner"] < 150 and used["sleeper"] < 30
    assert chain("SELECT count(*) > 0 FROM gst_cpuusage WHERE cpu = 0") == [(True,)]


def test_a_full_queue_shows_its_limit_its_wait_and_whom_it_blocks(chain):
    assert chain("SELECT max(buffers), max(max_buffers) FROM gst_queuelevel") == [(2, 2)]
    assert chain("SELECT DISTINCT element, from_pad FROM gst_blocked WHERE reason = 'full'") == [
        ("q", "cam:src")
    ]
    assert chain("""
        SELECT count(*), count(*) FILTER (l.time_ns = o.ts - i.ts), max(l.time_ns) > 1e8
        FROM gst_buffer i JOIN gst_buffer o USING (pts) JOIN gst_element_latency l ON l.ts = o.ts
        WHERE i.pad = 'cam:src' AND o.pad = 'q:src'""") == [(12, 12, True)]
    assert chain("SELECT DISTINCT from_pad, to_pad, time_ns >= 7e7 FROM gst_latency") == [
        ("cam:src", "out:sink", True)
    ]
    assert chain("SELECT count(*) FROM gst_scheduletime WHERE pad = 'q:src'") == [(11,)]


def test_rates_are_divided_by_the_time_that_passed(host):
    path = host.record(f"{camera(40, fps=100)} ! fakesink", options="period=30")
    [(fps,)], [(bps,)], [(true,)] = ask(
        path,
        "SELECT fps FROM gst_framerate",
        "SELECT bps FROM gst_bitrate",
        "SELECT 39e9 / ((SELECT ts FROM events WHERE name = 'eos') - min(ts)) FROM gst_buffer",
    )
    assert fps == pytest.approx(true, rel=0.1) and bps == pytest.approx(800 * true, rel=0.1)


@pytest.mark.parametrize("leak", ["upstream", "downstream"])
@pytest.mark.parametrize("source", ["fakesrc num-buffers=3000", camera(3000, live=False)])
def test_every_dropped_buffer_is_counted(host, source, leak):
    path = host.record(
        f"{source} ! queue name=q leaky={leak} max-size-buffers=4 ! identity sleep-time=100 "
        "! fakesink async=false"
    )
    [(left,)], [(dropped,)] = ask(
        path,
        "SELECT count(*) FROM gst_buffer WHERE element = 'q'",
        "SELECT sum(count) FROM gst_dropped WHERE element = 'q' AND reason = 'full'",
    )
    assert dropped == 3000 - left


@pytest.mark.parametrize("queue", ["queue", "queue2", "multiqueue"])
def test_buffer_lists_through_each_kind_of_queue(host, queue):
    path = host.record(f"appsrc name=in ! {queue} name=q ! fakesink", "lists,in,20,0,0")
    sizes, waits, levels = ask(
        path,
        "SELECT element, count(*), sum(size) FROM gst_buffer GROUP BY ALL ORDER BY ALL",
        "SELECT count(*) >= 20 FROM gst_element_latency WHERE element = 'q'",
        "SELECT max(buffers) >= 5, arg_max(buffers, ts) FROM gst_queuelevel",
    )
    assert sizes == [("in", 100, 300), ("q", 100, 300)]
    assert (waits, levels) == ([(True,)], [(True, 0)])


def test_ghost_pads_and_equal_names(host):
    inner = "identity name=work ! queue name=q{0}"
    path = host.record(
        f"fakesrc name=in num-buffers=5 ! bin.( name=a bin.( name=deep {inner.format(1)} ) ) "
        f"! bin.( name=b {inner.format(2)} ) ! fakesink name=out"
    )
    links, counts, parents = ask(
        path, LINKS, COUNTS, "SELECT parent FROM gst_elements WHERE element = 'deep'"
    )
    way = ["in", "deep/work", "q1", "b/work", "q2", "out"]
    assert links == sorted(pairwise(way))
    assert dict(counts) == {f"{name}:src": 5 for name in way[:-1]}
    assert parents == [("a",)]


def test_pull_mode(host):
    path = host.record(
        "fakesrc name=in num-buffers=9 can-activate-pull=true can-activate-push=false "
        "sizetype=fixed ! fakesink name=out can-activate-pull=true can-activate-push=false"
    )
    counts, pairs, timed = ask(
        path,
        COUNTS,
        "SELECT DISTINCT p.name, s.name FROM spans s JOIN spans p ON p.id = s.parent_id",
        "SELECT DISTINCT element FROM gst_proctime ORDER BY ALL",
    )
    assert (counts, pairs, timed) == ([("in:src", 9)], [("out", "in")], [("in",), ("out",)])


def test_pads_without_a_parent(host):
    assert ask(host.record("pads"), COUNTS) == [[("from:from", 400 * 6)]]


def test_a_release_that_lacks_a_hook(host, tmp_path):
    """Before 1.22 there is none for a chain function. Here GStreamer gets them by another name."""
    source = """
        #include <string.h>
        unsigned g_quark_from_string(const char*);
        unsigned g_quark_from_static_string(const char* name) {
            return g_quark_from_string(name + (strncmp(name, "pad-chain", 9) == 0));
        }"""
    command = ["cc", "-shared", "-fPIC", write(tmp_path / "old.c", source), "-o", tmp_path / "so"]
    subprocess.run(command, check=True)
    path = host.record("fakesrc name=in num-buffers=5 ! fakesink", LD_PRELOAD=str(tmp_path / "so"))
    assert ask(path, COUNTS) == [[("in:src", 5)]]


def test_a_forked_child_gets_rates_too(host):
    with host.running("fork") as (_, path):
        wait_until(path, "SELECT count(*) > 0 FROM gst_framerate WHERE element = 'child'")


def test_a_snapshot_is_not_taken_for_a_crash(host):
    playback = f"{camera(-1, live=False)} ! fakesink sync=true"
    with host.running(playback, TRACEGLASS_SNAPSHOT_SIGNAL="USR2") as (process, path):
        wait_until(path, enough := "SELECT count(*) > 8 FROM gst_buffer")
        process.send_signal(signal.SIGUSR2)
        wait_until(copy := path.with_suffix(".snapshot-1.tgr"), enough)
    with tg.open(copy) as trace:
        assert trace.query("FROM metadata WHERE key = 'snapshot'").rows()
        assert [each.kind for each in trace.diagnose()] == ["ranking"]


def test_branches_that_come_and_go_while_it_plays(host):
    path = host.record(
        "fakesrc ! identity sleep-time=200 ! tee name=t allow-not-linked=true ! fakesink",
        "branch,t,100,0,0",
    )
    assert ask(path, "SELECT count(*) > 10 FROM gst_buffer WHERE element LIKE '%visitor'") == [
        [(True,)]
    ]


def test_filters_keep_times_exclusive(host):
    path = host.record(
        "fakesrc num-buffers=5 ! identity name=enc1 ! identity sleep-time=20000 ! identity "
        "! identity name=mux ! fakesink",
        options="filter=^enc,filter=^mux$",
    )
    with tg.open(path) as trace:
        sql = "SELECT element, count(*), min(time_ns) < 1e7 FROM gst_proctime GROUP BY ALL"
        assert sorted(trace.query(sql).rows()) == [("enc1", 5, True), ("mux", 5, True)]
        sql = "SELECT min(time_ns) > 2e7 FROM gst_interlatency WHERE element = 'mux'"
        assert trace.query(sql).rows() == [(True,)]
        assert [each.kind for each in trace.diagnose()] == ["ranking"]


def test_measures_are_selected_and_bad_settings_are_reported(host, capfd):
    options = "measures=framerate+buffer+speed,period=soon,filter=[,colour=red"
    path = host.record("fakesrc num-buffers=50 ! queue ! fakesink", options=options)
    with tg.open(path) as trace:
        assert problems(trace) == {"bad_tracer_setting": 4}
        tables = ["gst_framerate", "gst_buffer", "gst_bitrate", "gst_queuelevel", "spans"]
        filled = [name for name in tables if trace.query(f"FROM {name}").rows()]
    assert filled == tables[:2]
    assert "'speed' is no measure; there are proctime" in capfd.readouterr().err


def test_it_needs_no_setting_but_its_name(host, capfd):
    with host.running("fakesrc num-buffers=3 ! fakesink", GST_TRACERS="traceglass") as (process, _):
        assert process.wait(60) == 0
    name = f"host-{process.pid}.tgr"
    assert f"recording to {name}" in capfd.readouterr().err
    assert rows(host.folder / name, COUNTS) == [("fakesrc0:src", 3)]


def test_a_ring_keeps_the_end_of_a_long_run(host):
    path = host.record(
        "fakesrc num-buffers=20000 ! identity ! identity name=last ! fakesink",
        TRACEGLASS_RING="256KB",
        TRACEGLASS_RECORD=str(host.folder / "ring.tgr"),
    ).with_name("ring.tgr")
    with tg.open(path) as trace:
        assert set(problems(trace)) <= {"end_lost"}
        sql = "SELECT count(*) FROM gst_buffer WHERE element = 'last'"
        assert 100 < trace.query(sql).rows()[0][0] < 20000
        sql = "SELECT max(depth), count(*) FILTER (dur IS NULL) FROM spans"
        assert trace.query(sql).rows() == [(3, 0)]


def test_a_recording_of_the_first_release_still_reads():
    counts, links, others = ask(
        FIXTURE,
        COUNTS,
        LINKS,
        """SELECT (SELECT sum(count) FROM gst_dropped), (SELECT count(*) FROM gst_callback),
            (SELECT count(*) FROM gst_latency), (SELECT count(*) FROM flows)""",
    )
    assert dict(counts) == {"cam:src": 6, "q:src": 3, "detect:src": 3}
    assert links == [("cam", "q"), ("detect", "out"), ("q", "detect")]
    assert others == [(3, 3, 3, 15)]


@pytest.mark.parametrize("seed", range(4))
def test_damaged_records_break_neither_reading_nor_diagnosing(tmp_path, seed):
    content, chance = bytearray(FIXTURE.read_bytes()), random.Random(seed)
    used = [at for at in range(64, len(content)) if content[at]]
    for at in chance.sample(used, 40):
        content[at] = chance.randrange(256)
    with tg.open(write(tmp_path / "damaged.tgr", bytes(content))) as trace:
        assert problems(trace) and trace.diagnose()
