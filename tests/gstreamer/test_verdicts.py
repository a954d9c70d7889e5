"""Real pipelines with planted faults, traced by our tracer.

They mostly sleep, so they all run at once. Rates are low and faults gross, so that the delays of a
busy machine change no verdict.
"""

import signal
from contextlib import ExitStack

import pytest
from support import problems

import traceglass as tg
from gstreamer.hosting import camera, wait_until

QUEUE = "queue name=q_in max-size-buffers=3"
DETECT = f"{QUEUE} ! identity name=detect ! queue name=q_out ! fakesink name=out"
TEE = "tee name=split ! queue name=q_a max-size-buffers=3 ! identity name=a ! fakesink split. ! "
TEE += "queue name=q_b max-size-buffers=3 ! identity name=b ! fakesink"
SLOW = ",250,0,1"
HANGS = ",-1,8,0"

# name: the pipeline, its faults, and the kinds and subjects of the findings that are not `info`
ENDING = {
    "healthy": (f"{camera(30)} ! {DETECT} sync=true", ["hold,detect,5,0,1"], []),
    "playback": (f"{camera(30, live=False)} ! {DETECT} sync=true", [], []),
    "flat out": (f"fakesrc num-buffers=3000 ! {DETECT}", [], []),
    "tee and mixer": (
        "videotestsrc is-live=true num-buffers=15 ! video/x-raw,framerate=5/1,width=16,height=16 "
        "! tee name=t ! queue ! compositor name=mix ! fakesink sync=true t. ! queue ! mix.",
        [],
        [],
    ),
    "paced": (f"{camera(25, live=False)} ! identity sync=true ! clocksync ! fakesink", [], []),
    "decoded": (  # the decoder reports its three header packets as dropped
        "videotestsrc num-buffers=15 ! video/x-raw,framerate=5/1,width=16,height=16 ! theoraenc "
        "! theoradec ! fakesink sync=true",
        [],
        [],
    ),
    "paused": (f"{camera(25, live=False)} ! {DETECT} sync=true", ["pause,-,1500,1200,0"], []),
    "idle at the end": (f"{camera(10)} ! {DETECT}", ["idle,-,3000,0,0"], []),
    "busy": (f"{camera(12, fps=2)} ! {DETECT}", ["hold,detect,385,0,1"], []),
    "slow": (f"{camera(18)} ! {DETECT}", ["hold,detect" + SLOW], ["bottleneck detect"]),
    "slow with no queue": (
        f"{camera(16)} ! identity name=detect ! fakesink",
        ["hold,detect" + SLOW],
        ["bottleneck detect"],
    ),
    "two slow": (
        f"{camera(16)} ! {QUEUE} ! identity name=a ! queue ! identity name=b ! fakesink",
        ["hold,a" + SLOW, "hold,b,180,0,1"],
        ["bottleneck a", "bottleneck b"],
    ),
    "victim": (
        f"{camera(22)} ! queue name=victim max-size-buffers=2 ! identity ! {DETECT}",
        ["hold,detect" + SLOW],
        ["bottleneck detect"],
    ),
    "slow sink": (f"{camera(16)} ! fakesink name=out", ["hold,out" + SLOW], ["bottleneck out"]),
    "slow source": (f"{camera(16)} ! {DETECT}", ["hold,cam" + SLOW], ["slow_source cam"]),
    "slow branch": (f"{camera(18)} ! {TEE}", ["hold,b" + SLOW], ["bottleneck b"]),
    "slow lane": (
        f"multiqueue name=mq {camera(16)} ! mq.sink_0 {camera(16, name='mic')} ! mq.sink_1 "
        "mq.src_0 ! identity name=a ! fakesink mq.src_1 ! identity name=b ! fakesink",
        ["hold,b" + SLOW],
        ["bottleneck b"],
    ),
    "slow probe": (f"{camera(16)} ! {DETECT}", ["probe,detect.src" + SLOW], ["bottleneck detect"]),
    "slow probe before a queue": (
        f"{camera(16)} ! {DETECT}",
        ["probe,q_out.sink" + SLOW],
        ["bottleneck q_out"],
    ),
    "slow callback": (
        f"{camera(16)} ! {QUEUE} ! appsink name=out",
        ["sample,out" + SLOW],
        ["bottleneck out"],
    ),
    "stall": (f"{camera(40)} ! {DETECT}", ["hold,detect,1500,12,0"], ["stall detect"]),
    "source stalls": (f"{camera(40)} ! {DETECT}", ["hold,cam,1500,12,0"], ["stall cam"]),
    "jitter": (f"{camera(50)} ! {DETECT}", ["hold,detect,330,4,8"], ["jitter detect"]),
    "leaky": (
        f"{camera(40)} ! {DETECT.replace(QUEUE, QUEUE + ' leaky=downstream')}",
        ["hold,detect" + SLOW],
        ["bottleneck detect", "dropped_buffers q_in"],
    ),
    "late": (
        f"{camera(30)} ! queue ! identity name=detect ! fakesink name=out sync=true qos=true "
        "max-lateness=300000000",
        ["hold,detect,1500,8,0"],
        ["dropped_buffers out", "stall detect"],
    ),
    "error": (
        f"{camera(20)} ! identity name=bad error-after=10 ! fakesink",
        [],
        ["pipeline_error bad"],
    ),
}
KILLED = {
    "slow, killed": (f"{camera(-1)} ! {DETECT}", ["hold,detect" + SLOW], ["bottleneck detect"]),
    "healthy, killed": (f"{camera(-1)} ! {DETECT} sync=true", [], []),
    "stuck": (f"{camera(-1)} ! {DETECT}", ["hold,detect" + HANGS], ["stall detect"]),
    "stuck sink": (f"{camera(-1)} ! {DETECT}", ["hold,out" + HANGS], ["stall out"]),
    "stuck lane": (
        f"{camera(-1)} ! multiqueue max-size-buffers=2 ! identity name=detect ! fakesink",
        ["hold,detect" + HANGS],
        ["stall detect"],
    ),
    "sparse": (  # its second buffer is due in 100 s
        "fakesrc sizetype=fixed sizemax=100 format=time datarate=1 ! fakesink sync=true",
        [],
        ["too_little_data pipeline"],
    ),
    "waiting its turn": (
        f"concat name=c ! fakesink sync=true {camera(-1, live=False)} ! c. "
        f"{camera(-1, name='next', live=False)} ! c.",
        [],
        [],
    ),
    "stuck source": (f"{camera(-1)} ! {DETECT}", ["hold,cam" + HANGS], ["stall cam"]),
    "stuck branch": (f"{camera(-1)} ! {TEE}", ["hold,a" + HANGS], ["stall a"]),
    "stuck probe": (f"{camera(-1)} ! {DETECT}", ["probe,detect.sink" + HANGS], ["stall detect"]),
    "never starts": (
        f"{camera(-1, live=False)} ! tee name=t ! fakesink name=a t. ! fakesink name=b",
        [],
        ["stall a"],
    ),
}
CRASHING = {"crash": (f"{camera(-1)} ! {DETECT}", ["hold,detect,-2,12,0"], [])}
SCENES = ENDING | KILLED | CRASHING


@pytest.fixture(scope="module")
def findings(host):
    with ExitStack() as stack:
        runs = {
            name: stack.enter_context(host.running(description, *faults))
            for name, (description, faults, _) in SCENES.items()
        }
        for name in ENDING:
            assert runs[name][0].wait(120) == (name == "error")
        for name in KILLED:
            wait_until(runs[name][1], "SELECT max(ts) - min(ts) > 4.5e9 FROM gst_rusage")
            runs[name][0].kill()
        assert runs["crash"][0].wait(120) == -signal.SIGSEGV

    def of(name):
        with tg.open(runs[name][1]) as trace:
            assert problems(trace) == {}
            return trace.diagnose()

    return of


def one(findings, kind, subject):
    (found,) = [each for each in findings if (each.kind, each.subject) == (kind, subject)]
    return found


def check_details(name, found):
    if name == "slow":
        worst = found[0]
        assert 250e6 <= worst.evidence["time_ns"] < 400e6
        assert worst.evidence["needed_fps"] == 10
        assert "of 10 fps; `q_in` before it is full. It mostly waits" in worst.message
    elif name == "victim":
        assert one(found, "back_pressure", "victim").evidence["cause"] == "detect"
    elif name == "busy":
        assert one(found, "busy", "detect").evidence["busy_share"] > 0.75
    elif name == "slow source":
        assert found[0].evidence["starved_queues"] == ["q_in", "q_out"]
    elif name == "slow branch":
        assert "blocks `split`" in found[0].message
    elif name == "slow probe":
        assert found[0].evidence["callback"] == "probe on detect:src"
    elif name == "slow callback":
        assert found[0].evidence["callback"] == "appsink callback"
        assert "`out` may have dropped are not counted" in found[-1].advice
    elif name == "stall":
        assert found[0].evidence["resumed"] and found[0].evidence["pause_ns"] >= 1.5e9
    elif name.startswith("stuck"):
        assert found[0].severity == "error" and not found[0].evidence["resumed"]
        assert ("probe on detect:sink" in found[0].message) == (name == "stuck probe")
    elif name == "never starts":
        assert "`b` got none" in found[0].message
    elif name == "crash":
        assert one(found, "last_holder", "detect")
    elif name in ("healthy", "paced"):
        assert "busy" not in [each.kind for each in found]
        assert one(found, "ranking", "pipeline").message.startswith("Nothing holds")


# One test, so that the pipelines run once however the tests are shared out.
def test_each_fault_gets_its_verdict(findings):
    found = {name: findings(name) for name in SCENES}
    verdicts = {
        name: sorted(f"{each.kind} {each.subject}" for each in its if each.severity != "info")
        for name, its in found.items()
    }
    assert verdicts == {name: scene[2] for name, scene in SCENES.items()}
    for name, its in found.items():
        check_details(name, its)
