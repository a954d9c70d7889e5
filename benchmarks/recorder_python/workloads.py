"""One measurement in a fresh process: workloads.py CONTENDER WORKLOAD COUNT OUTPUT.

It prints one JSON object. VizTracer's buffer is made just large enough to lose nothing.
"""

import json
import re
import sys
import time
from contextlib import nullcontext
from pathlib import Path


def leaf(value):
    return value + 1


def branch(value):
    return leaf(value) + leaf(value) + leaf(value)


def python_calls(count, _):
    for value in range(count // 4):
        branch(value)


def measure(items):
    return len(items)


def mixed_calls(count, _):
    """Every other call is of a built-in function."""
    items = []
    for _ in range(count // 2):
        measure(items)


def spans(count, span):
    for _ in range(count):
        with span("work"):
            pass


def peak_mb():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def main(contender, workload, count, output):
    run = globals()[workload]
    traces_calls = run is not spans
    span, recording, save = None, nullcontext(), None
    if contender == "viztracer":
        from viztracer import VizTracer

        tracer = VizTracer(tracer_entries=count + 1000, verbose=0, output_file=output)
        span, save = tracer.log_event, tracer.save
        if traces_calls:
            tracer.start()
    elif contender != "bare":
        import traceglass as tg

        span = tg.span
        if contender == "traceglass":
            recording = tg.record(output, calls=traces_calls)

    with recording:
        start = time.monotonic_ns()
        run(count, span)
        end = time.monotonic_ns()
    if save and traces_calls:
        tracer.stop()
    if save and output:
        save()
    result = {"ns": (end - start) / count, "ended": end, "saved": time.monotonic_ns()}
    print(json.dumps(result | {"peak_mb": peak_mb()}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4])
